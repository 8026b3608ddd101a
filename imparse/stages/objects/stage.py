"""Faces and text: detectors propose, and generative models accept or reject (Yuille and Kersten)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from imparse.document.objects import Object
from imparse.image import Image

from .face import find_faces
from .order import in_reading_order
from .patches import bounding_box, distinct
from .settings import ObjectSettings
from .text import find_text


class FoundObjects(NamedTuple):
    proposals: list[Object]
    """Those with a positive gain come first, in reading order, and none repeats another."""
    warnings: list[str]


def find_objects(image: Image, settings: ObjectSettings, has_trunk: bool = False) -> FoundObjects:
    """All proposals, each with its gain. Without the pretrained trunk, nobody is asked about doubtful faces."""
    if min(image.shape) < 8 or np.ptp(image.grey) == 0:
        return FoundObjects([], [])
    lines, warnings = find_text(image, settings) if settings.text else ([], [])
    kept = _best(lines, image)
    if settings.faces:
        kept += _best(find_faces(image, settings, has_trunk), image)
    ordered = in_reading_order([entry for entry in kept if entry.gain > 0]) + [entry for entry in kept if entry.gain <= 0]
    return FoundObjects([replace(entry, id=number) for number, entry in enumerate(ordered, 1)], warnings)


def _shows(entry: Object, image: Image) -> bool:
    """Whether any opaque pixel lies in its box. Lettering on a transparent ground has few."""
    x, y, width, height = entry.box
    return bool(image.opaque[max(round(y), 0) : max(round(y + height), 0), max(round(x), 0) : max(round(x + width), 0)].any())


def _framed(entry: Object, image: Image) -> Object:
    polygon = entry.polygon.clip(-0.5, np.array(image.frame.working) - 0.5)
    return replace(entry, polygon=polygon, box=bounding_box(polygon))


def _best(found: list[Object], image: Image) -> list[Object]:
    """The best of each set of proposals for one thing, by falling gain."""
    found = sorted((_framed(entry, image) for entry in found if _shows(entry, image)), key=lambda entry: -entry.gain)
    return [found[i] for i in distinct([entry.polygon for entry in found])]
