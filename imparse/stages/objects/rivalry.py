"""Faces and text as rivals of the regions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np
from msgspec.structs import replace

from imparse.document.objects import Object, TextObject
from imparse.stages.rival import Rival

_HOPELESS = -3.0  # nats; a proposal that its own stage found this poor does not enter the chain
_EMBLEM = 0.08  # of the picture's side


def entrants(proposals: Sequence[Object], shape: tuple[int, int]) -> dict[str, Rival]:
    """By node name. Text explains its glyphs' outlines. A face explains none: it may be a region too."""
    rivals = {}
    proposals = [item for item in proposals if item.kind != "template"]  # those compete as things
    for item in proposals:
        if not _is_emblem(item, shape) and (item.gain > 0 or (item.gain > _HOPELESS and not _overlaps(item, proposals))):
            rings, explains = (item.lettering and item.lettering.glyphs) or [item.polygon], float(isinstance(item, TextObject))
            rivals[f"{item.kind}/{item.id}"] = Rival(
                item.gain, rings, has_body=True, explains=explains, explains_slivers=explains
            )
    return rivals


def occupied(proposals: Sequence[Object], shape: tuple[int, int]) -> list[np.ndarray]:
    """The polygons within which an accepted object explains any line."""
    proposals = [item for item in proposals if item.kind != "template"]
    return [item.polygon.astype(np.float32) for item in proposals if item.gain > 0 and not _is_emblem(item, shape)]


def judged(proposals: Sequence[Object], gains: Mapping[str, float]) -> list[Object]:
    """Each entrant with its gain against the final regions, at most the size of its own."""
    return [replace(item, gain=min(gains.get(f"{item.kind}/{item.id}", item.gain), abs(item.gain))) for item in proposals]


def _is_emblem(item: Object, shape: tuple[int, int]) -> bool:
    """Whether it is a large letter or two, which is as much a shape as it is text, and so is no rival of the regions."""
    is_large = item.box[2:].min() > _EMBLEM * (shape[0] * shape[1]) ** 0.5
    return isinstance(item, TextObject) and len(item.text or "") <= 2 and is_large


def _overlaps(item: Object, objects: Sequence[Object]) -> bool:
    """Whether a better proposal claims its centre, in which case it is a second guess at the same thing."""
    centre = item.box[:2] + item.box[2:] / 2
    return any(
        other.gain > item.gain and (abs(centre - other.box[:2] - other.box[2:] / 2) < other.box[2:] / 2).all()
        for other in objects
    )
