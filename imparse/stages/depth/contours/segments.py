"""Strokes cut into short segments, the junctions where these meet, and the planes of their two wings."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.document.sketch import Sketch
from imparse.geometry.polylines import resampled

# How these were set is not recorded.
POINTS = 7  # on each segment, both ends included
_SPACING = 1.7  # pixels between them
_PIXELS_PER_SEGMENT = 50  # at least, so that a picture full of strokes costs no more than a few photos
ACROSS = np.array([2.0, 3.5, 5.0, 6.5])  # how far from the stroke a wing is read
_STEEPEST_ALONG = 2  # a wing's slope along its stroke, in disparity from point to point
_STEEPEST_OUTWARD = 1  # and away from it, in disparity a pixel
_OPPOSITE = -0.8  # the cosine under which two arms of a junction continue each other

SIDES = np.array([1, -1])  # left and right


class Segments(NamedTuple):
    """Those of one stroke follow each other in its direction."""

    strokes: np.ndarray
    """(n,) ids."""
    points: np.ndarray
    """(n, POINTS, 2)."""
    normals: np.ndarray
    """(n, POINTS, 2) unit vectors to the left."""
    salience: np.ndarray
    thin: np.ndarray
    """(n,) whether the stroke is a ridge, which alone may be a wire."""

    def wings(self) -> np.ndarray:
        """(n, side, POINTS, ACROSS, 2): where each wing is read."""
        return self.points[:, None, :, None] + self.normals[:, None, :, None] * np.outer(SIDES, ACROSS)[:, None, :, None]


def cut(sketch: Sketch, zoom: np.ndarray, area: int) -> Segments:
    """The most salient strokes, scaled by `zoom`, in segments of about ten pixels."""
    strokes = []
    pieces = [np.empty((0, POINTS, 2))]
    room = area // _PIXELS_PER_SEGMENT
    for stroke in sorted(sketch.strokes, key=lambda stroke: -stroke.salience):
        line = np.ascontiguousarray((stroke.points + 0.5) * zoom - 0.5, np.float64)
        steps = line[1:] - line[:-1]
        length = float(np.hypot(steps[:, 0], steps[:, 1]).sum())
        count = round(length / (_SPACING * (POINTS - 1)) + 0.1)
        if 0 < count <= room:
            even = resampled(line, length / (count * (POINTS - 1)))
            pieces.append(even[np.arange(0, len(even) - 1, POINTS - 1)[:, None] + np.arange(POINTS)])
            strokes += [stroke] * count
            room -= count
    points = np.concatenate(pieces)
    along = np.gradient(points, axis=1)
    normals = along[..., ::-1] * SIDES / (np.hypot(along[..., :1], along[..., 1:]) + 1e-9)
    return Segments(
        np.array([stroke.id for stroke in strokes], int),
        points,
        normals,
        np.array([stroke.salience for stroke in strokes], float),
        np.array([stroke.kind != "edge" for stroke in strokes], bool),
    )


def pixels(places: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The index of the nearest pixel to each (x, y)."""
    x, y = np.moveaxis((places + 0.5).astype(np.intp), -1, 0)
    return y.clip(0, shape[0] - 1), x.clip(0, shape[1] - 1)


def wing_planes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Robust planes through (n, side, POINTS, ACROSS) values: their level along the stroke, and their outward slope."""
    half = POINTS // 2
    along = _median(values[:, :, -half:] - values[:, :, :half]) / (POINTS - half)
    outward = (_median(values[..., 2:] - values[..., :2]) / (ACROSS[2] - ACROSS[0])).clip(-_STEEPEST_OUTWARD, _STEEPEST_OUTWARD)
    rise = along.clip(-_STEEPEST_ALONG, _STEEPEST_ALONG)[..., None] * (np.arange(POINTS) - half)
    return _median(values - rise[..., None] - outward[..., None, None] * ACROSS)[..., None] + rise, outward


def _median(values: np.ndarray) -> np.ndarray:
    """Over the last two axes. It is one of the values, and so never lies between two surfaces."""
    count = values.shape[-2] * values.shape[-1]
    return np.sort(values.reshape(*values.shape[:-2], count))[..., count // 2]


class Sectors(NamedTuple):
    """The wedges between neighbouring segments at a junction. One surface fills each, and two wings face into it."""

    segments: np.ndarray
    """(m, 2), like `ends` (0 is the start) and `sides` (0 is the left)."""
    ends: np.ndarray
    sides: np.ndarray
    straight: np.ndarray
    """(m,) whether the two segments continue each other: along a stroke, at a corner, or as the bar of a T."""


def sectors(segments: Segments) -> Sectors:
    tips = segments.points[:, [0, -1]].reshape(-1, 2)
    arms = segments.points[:, [2, -3]].reshape(-1, 2) - tips
    junction, angle = np.rint(tips * 4) @ [1, 1e6], np.arctan2(arms[:, 1], arms[:, 0])
    order = np.lexsort((angle, junction))
    _, first, group, degree = np.unique(junction[order], return_index=True, return_inverse=True, return_counts=True)
    first = first[group]
    degree = degree[group]
    places = np.arange(order.size, dtype=np.intp)
    following = order[np.where(places + 1 < first + degree, places + 1, first)]
    distinct = order // 2 != following // 2
    pairs = np.stack([order, following], 1)[distinct]
    straight = (degree == 2) | (np.cos(angle[following] - angle[order]) < _OPPOSITE)
    # Angles grow clockwise on the screen, so the wedge lies on the first arm's right as it leaves, and on the second's left.
    return Sectors(pairs // 2, pairs % 2, (pairs % 2) ^ [1, 0], straight[distinct])
