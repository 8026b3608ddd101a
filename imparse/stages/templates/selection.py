"""The M step: one pursuit over all kinds of element, on examples that are aligned (Zhu and Wu, 5.3.4)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.template import Alternative, Element, Thresholds
from imparse.pursuit.projection import pursue

from .candidates import Patches, Strokes, TrunkPatches
from .examples import Example, outline_of
from .poses import placed, rectified
from .responses import ORIENTATIONS, PITCH, Maps, responses, stroke_responses
from .settings import TemplateSettings
from .statistics import unit

_RIM = 3  # sites around the lattice, into which strokes may shift
_CELL = 12  # pixels between patches
_LEAST_GAIN = 0.06  # nats
_PIXELS_A_STROKE = 1.5  # there is at most one stroke for so many pixels of the lattice's size
_PIXELS_A_PART = 14
_OBJECT = 0.35  # the share of the examples' masks from which a place counts as the object
_INSIDE = 0.7  # and from which it is so surely inside that its colour is the object's
_BACKGROUND = 0.2  # how much a pixel outside an example's mask counts towards a prototype


class Aligned(NamedTuple):
    """An example on the lattice."""

    strokes: np.ndarray
    pooled: np.ndarray
    mask: np.ndarray
    patches: np.ndarray
    """(channels, cells)."""
    cover: np.ndarray
    """The mask, at the cells."""
    tokens: np.ndarray | None
    """(cells, features)."""


def _cells(size: np.ndarray) -> np.ndarray:
    counts = np.maximum(np.rint(size / _CELL), 2).astype(int)
    x, y = np.meshgrid(*(((np.arange(count) + 0.5) / count - 0.5) * side for count, side in zip(counts, size, strict=True)))
    return np.column_stack([x.ravel(), y.ravel()])


def _sampled(maps: Maps, points: np.ndarray) -> np.ndarray:
    """(channels, points), interpolated."""
    sites = maps.sites(points)
    across, down = (
        (1 - abs(np.arange(side) - sites[:, axis, None].clip(0, side - 1))).clip(0).astype(np.float32)
        for axis, side in enumerate(maps.values.shape[:0:-1])
    )
    return np.tensordot(maps.values, down[:, :, None] * across[:, None], ((1, 2), (1, 2)))


def align(example: Example, pose: np.ndarray, size: np.ndarray) -> Aligned:
    half = np.ceil(size / 2 / PITCH).astype(int) + _RIM
    shape = 2 * PITCH * int(half[1]) + 1, 2 * PITCH * int(half[0]) + 1
    rgb = rectified(example.rgb, pose, shape)
    mask = rectified(example.mask, pose, shape)[::PITCH, ::PITCH]
    strokes = stroke_responses(rgb)
    maps = Maps(responses(rgb, strokes), -PITCH * half, np.full(2, PITCH))
    cells = _cells(size)
    return Aligned(
        strokes,
        maps.values[:ORIENTATIONS],
        mask,
        patches=_sampled(maps, cells),
        cover=_sampled(maps._replace(values=cv2.blur(mask, (3, 3))[None]), cells)[0],
        tokens=None if example.tokens is None else unit(_sampled(example.tokens, placed(cells, pose)).T),
    )


def _in_parts(elements: list[Element], count: int) -> list[Element]:
    """Neighbours form a part: k-means, from centres that lie far apart."""
    points = np.array([element.at for element in elements])
    centres = points[:1]
    while len(centres) < count:
        centres = np.vstack([centres, points[np.linalg.norm(points[:, None] - centres, axis=2).min(1).argmax()]])
    for _ in range(6):
        parts = np.unique(np.linalg.norm(points[:, None] - centres, axis=2).argmin(1), return_inverse=True)[1]
        centres = np.array([points[parts == part].mean(0) for part in range(parts.max() + 1)])
    return [replace(element, part=part) for element, part in zip(elements, parts.tolist(), strict=True)]


def _pursued(strokes: Strokes, others: list[Patches | TrunkPatches], most_strokes: int) -> list[Element]:
    pools = [strokes, *others]
    starts = np.cumsum([0] + [pool.gains.size for pool in pools])
    elements: list[Element] = []
    for index, _ in pursue(lambda: np.concatenate([pool.gains.ravel() for pool in pools]), starts[-1], _LEAST_GAIN):
        which = int(np.searchsorted(starts, index, "right")) - 1
        elements.append(pools[which].take(index - int(starts[which])))
        most_strokes -= pools[which] is strokes
        if not most_strokes:
            strokes.gains[:] = 0
    return elements


def select(examples: Sequence[Aligned], size: np.ndarray, settings: TemplateSettings) -> Alternative:
    """The alternative that these examples share, without thresholds. It has no elements if they share nothing."""

    def stacked(field: str) -> np.ndarray:
        return np.array([getattr(example, field) for example in examples])

    mask, cover, cells = stacked("mask").mean(0), stacked("cover"), _cells(size)
    shape = mask >= _OBJECT * mask.max()
    within = np.pad(np.ones(np.subtract(shape.shape, 2 * _RIM), np.uint8), _RIM)  # beyond it lies only the examples' margin
    near = cv2.dilate(shape.view(np.uint8), np.ones((5, 5), np.uint8)) & within
    others: list[Patches | TrunkPatches] = [Patches(stacked("patches"), cells, cover.mean(0) >= _INSIDE, settings)]
    if examples[0].tokens is not None:
        others.append(TrunkPatches(stacked("tokens"), cover.clip(_BACKGROUND), cells, cover.mean(0) >= _OBJECT, settings))
    root = size.prod() ** 0.5
    elements = _pursued(Strokes(stacked("strokes"), stacked("pooled"), near, settings), others, round(root / _PIXELS_A_STROKE))
    outline = cv2.approxPolyDP(outline_of(shape, np.r_[-size / 2, size]).astype(np.float32), 0.4, True)[:, 0]
    return Alternative(
        examples=len(examples),
        size=(float(size[0]), float(size[1])),
        outline=[(x, y) for x, y in outline.astype(float).round(1).tolist()],
        threshold=Thresholds(all=0, classical=0),
        elements=elements and _in_parts(elements, round(root / _PIXELS_A_PART)),
    )
