"""Sprites, icons and logos. Their shapes are read off the pixels, however thin or small, and take the place of the watershed.

The thresholds were set on drawn logos and sprites, and so that no photo of 200 passes for a drawing.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from imparse.geometry.graphs import contacts, merged
from imparse.geometry.rasters import pieces
from imparse.image import Image
from imparse.runtime.kernel import lean_kernel
from imparse.stages.rival import Rival

from .flat_art import largest
from .rivals import footprints

_SHADING = 6  # grey levels by which a block of 2 x 2 pixels may vary within a shape
_SMOOTH_SHARE = 0.7  # of a drawing's blocks vary no more than that, and have no noise
_TEXTURE = 0.03  # of the uneven pixels may lie deep among others; the rest are antialiasing
_SOFT = 0.002  # of a drawing may lie on a border which the cue sees and the pixels do not
_MOST_SHAPES = 300  # more are lettering, or a pattern
_INK = 100  # a darker shape is a pen's line unless it is `_PEN` wide somewhere
_PEN = 4
_EXPLAINED = 0.75  # of a shape, for it to be left to a rival
_SPRITE_AREA = 128 * 128
_SPRITE_COLOURS = 32
_SPRITE_SOLID = 0.3  # of a sprite's blocks are of exactly one colour
_CLEAR_STEP = 14  # grey levels between two shapes, from which their border is certain
_NEARLY_PURE = (12, 24, 48)  # the tolerances with which shapes grow, in turn
_MIXED = (96, 160, 255)


class Drawing(NamedTuple):
    labels: np.ndarray
    """The connected shapes, from 1; 0 is transparent."""
    boundary: np.ndarray
    """The cue, raised to 1 where the colour steps from one shape to the next."""
    mixed: np.ndarray
    """The antialiased pixels and the pen's lines, which show no shape's own colour."""


def drawn_shapes(image: Image, boundary: np.ndarray, rivals: Sequence[Rival] = ()) -> Drawing | None:
    """None unless the image is flat or smoothly shaded art. `boundary` is the boundary cue.

    A shape that an accepted wire or text line explains is left to it, and shared out among the shapes behind.
    """
    if min(image.shape) < 2:
        return None
    spread = largest(cv2.morphologyEx(image.rgb, cv2.MORPH_GRADIENT, _square(2)))[1:, 1:]
    whole = cv2.erode(image.opaque.view(np.uint8), _square(2))[1:, 1:] > 0
    if (patches := _sprite(image, (spread == 0)[whole])) is not None:
        return Drawing(patches, np.maximum(boundary, _steps(patches, image.rgb)), ~image.opaque)
    cores = _cores(image, (spread <= _SHADING) & whole, boundary)
    if cores is None:
        return None
    explained = footprints(image.shape, [rival for rival in rivals if rival.explains and rival.gain > 0]) >= 0
    cores *= (np.bincount(cores.ravel(), explained.ravel()) <= _EXPLAINED * np.bincount(cores.ravel()))[cores]
    colours = image.rgb.astype(np.int16)
    labels = _mended(_grown(cores, colours, image.opaque, _NEARLY_PURE), colours)
    labels = _grown(labels, colours, image.opaque & ~explained, _MIXED)
    _fill_from_nearest(labels, colours, explained & image.opaque & (labels == 0))
    labels = pieces(np.where(image.opaque & (labels == 0), labels.max() + 1, labels))
    return Drawing(labels, np.maximum(boundary, _steps(labels, colours)), cores == 0) if labels.max() <= _MOST_SHAPES else None


def _sprite(image: Image, solid: np.ndarray) -> np.ndarray | None:
    """In a small picture of few colours every pixel is meant, so each patch of one colour is a shape."""
    if image.opaque.size > _SPRITE_AREA or solid.sum() <= _SPRITE_SOLID * solid.size:
        return None
    colours, index = np.unique(np.where(image.opaque, image.rgb @ np.array([1 << 16, 1 << 8, 1]), -1), return_inverse=True)
    return pieces((index.reshape(image.shape) + 1) * image.opaque) if len(colours) <= _SPRITE_COLOURS else None


def _cores(image: Image, even: np.ndarray, boundary: np.ndarray) -> np.ndarray | None:
    """The labels of the pixels that lie in `even` blocks, by the connected sets of those."""
    enough = _SMOOTH_SHARE * image.opaque.sum()
    if even.sum() < enough:
        return None
    twist = abs(np.diff(np.diff(image.rgb.astype(np.int16), axis=0), axis=1))
    if (even & (largest(twist) <= 1)).sum() < enough:
        return None
    count, blocks = cv2.connectedComponents(even.view(np.uint8), connectivity=4)
    cores = cv2.dilate(np.pad(blocks, ((0, 1), (0, 1))).astype(np.float32), _square(2)).astype(np.int32)
    uneven = (cores == 0) & image.opaque
    texture = cv2.erode(uneven.view(np.uint8), _square(5))
    soft = cv2.erode(even.view(np.uint8), _square(9)) & (boundary[1:, 1:] > 0.5)
    if texture.sum() > _TEXTURE * uneven.sum() or soft.sum() > _SOFT * image.opaque.sum():
        return None
    broad = cv2.erode(even.view(np.uint8), _square(_PEN - 1)) > 0
    kept = np.bincount(blocks[broad | (largest(image.rgb)[1:, 1:] > _INK)], minlength=count) > 0
    return cores * kept[cores]


def _grown(labels: np.ndarray, colours: np.ndarray, opaque: np.ndarray, tolerances: tuple[int, ...]) -> np.ndarray:
    """The shapes, spread over the pixels beside them. Those pixels take their shape's colour in `colours`."""
    grown, places = labels.copy(), np.ascontiguousarray(np.argwhere((labels == 0) & opaque))
    for tolerance in tolerances:
        _grow(grown, colours, places, tolerance)
    return grown


def _fill_from_nearest(labels: np.ndarray, colours: np.ndarray, hidden: np.ndarray) -> None:
    """Hidden pixels take the nearest shape and its colour. By likeness, a tree would go to the grass, and lengthen its border."""
    if hidden.any() and labels.any():
        nearest = cv2.distanceTransformWithLabels((labels == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
        sources = np.flatnonzero(labels)[nearest[hidden] - 1]
        labels[hidden] = labels.ravel()[sources]
        colours[hidden] = colours.reshape(-1, 3)[sources]


def _mended(labels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """A thin slanting shape has even blocks only here and there. Pieces that have met with one colour become one."""
    pairs, cracks, edge_of = contacts(labels)
    sides = colours.reshape(-1, 3)[cracks]
    alike = np.bincount(edge_of, abs(sides[:, 0] - sides[:, 1]).max(1) <= _SHADING, len(pairs))
    return merged(int(labels.max()) + 1, pairs, alike > np.bincount(edge_of, minlength=len(pairs)) / 2).astype(np.int32)[labels]


def _steps(labels: np.ndarray, colours: np.ndarray) -> np.ndarray:
    """From 0 to 1 at the pixels beside another shape, by how much the two differ there."""
    borders = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, _square(3)) > 0
    step = largest(cv2.morphologyEx(colours, cv2.MORPH_GRADIENT, _square(3)))
    return (borders * np.interp(step, (_SHADING, _CLEAR_STEP), (0, 1))).astype(np.float32)


def _square(side: int) -> np.ndarray:
    return np.ones((side, side), np.uint8)


@lean_kernel
def _grow(labels: np.ndarray, colours: np.ndarray, places: np.ndarray, tolerance: int) -> None:
    """Give each of these pixels the label and the colour of its likest labelled neighbour, if that is within the tolerance."""
    grown, backwards = True, False
    while grown:
        grown, backwards = False, not backwards
        for i in range(len(places)):
            place = len(places) - 1 - i if backwards else i
            y, x = places[place, 0], places[place, 1]
            if labels[y, x]:
                continue
            least, row, column = tolerance + 1, y, x
            for v, u in ((y - 1, x), (y, x - 1), (y, x + 1), (y + 1, x)):
                if 0 <= v < labels.shape[0] and 0 <= u < labels.shape[1] and labels[v, u]:
                    difference = 0
                    for c in range(3):
                        difference = max(difference, abs(colours[v, u, c] - colours[y, x, c]))
                    if difference < least:
                        least, row, column = difference, v, u
            if labels[row, column]:
                labels[y, x], grown = labels[row, column], True
                for c in range(3):
                    colours[y, x, c] = colours[row, column, c]
