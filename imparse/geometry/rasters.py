"""Between rings and pixels: exact filling, connected pieces, and reading between pixels."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from imparse.runtime.kernel import kernel, lean_kernel

from .graphs import find_root


@lean_kernel
def bilinear(values: np.ndarray, x: float, y: float) -> float:
    """A 2D map read between its pixels, and continued flat beyond its frame."""
    x, y = min(max(x, 0.0), values.shape[1] - 1.0), min(max(y, 0.0), values.shape[0] - 1.0)
    left, top = int(x), int(y)
    right, bottom = min(left + 1, values.shape[1] - 1), min(top + 1, values.shape[0] - 1)
    u, v = x - left, y - top
    return (1 - v) * ((1 - u) * values[top, left] + u * values[top, right]) + v * (
        (1 - u) * values[bottom, left] + u * values[bottom, right]
    )


def at_points(values: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The nearest pixels of an image or map to (..., 2) points."""
    x, y = (
        np.minimum(np.maximum(np.rint(points[..., axis]).astype(np.intp), 0), values.shape[1 - axis] - 1) for axis in range(2)
    )
    return values.reshape(-1, *values.shape[2:]).take(y * values.shape[1] + x, 0)


def deepest_points(labels: np.ndarray) -> dict[int, tuple[float, float, float]]:
    """For each label that is not tiny: x and y of a point about as far as any from its borders, and that distance."""
    stride = max(round(labels.size**0.5 / 200), 1)
    grid = labels[::stride, ::stride]
    inner = cv2.morphologyEx(grid.astype(np.float32), cv2.MORPH_GRADIENT, None) == 0
    room = cv2.distanceTransform(np.pad(inner, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1].ravel()
    order, best = np.argsort(room, kind="stable"), np.full(int(labels.max()) + 1, -1)
    best[grid.ravel()[order]] = order
    found = ((label, place, *divmod(place, grid.shape[1])) for label, place in enumerate(best.tolist()) if place >= 0)
    return {label: (x * stride, y * stride, float(room[place] + 1) * stride) for label, place, y, x in found}


def paint_labels(shape: tuple[int, int], outlines: Iterable[tuple[int, Sequence[np.ndarray]]]) -> np.ndarray:
    """An int32 label image from (label, rings) pairs that do not overlap, under the even-odd rule at pixel centres.

    Shapes that share a border leave no gap and no overlap. Pixels in no shape are 0.
    """
    flips = np.zeros(shape, np.int32)
    for label, rings in outlines:
        for ring in rings:
            _flip(flips, np.ascontiguousarray(ring, np.float64), int(label))
    return np.bitwise_xor.accumulate(flips, axis=1, out=flips)


def fill(shape: tuple[int, int], rings: Sequence[np.ndarray]) -> np.ndarray:
    """The mask of the pixels whose centres lie inside the rings."""
    return paint_labels(shape, [(1, rings)]) > 0


@kernel
def _flip(flips: np.ndarray, ring: np.ndarray, label: int) -> None:
    """Toggle `label` at the first pixel to the right of each place where the ring crosses a row."""
    for i in range(len(ring)):
        # Always from the upper end, so that both sides of a shared border round alike.
        upper, lower = (i - 1, i) if ring[i - 1, 1] < ring[i, 1] else (i, i - 1)
        x0, y0, x1, y1 = ring[upper, 0], ring[upper, 1], ring[lower, 0], ring[lower, 1]
        for y in range(max(math.ceil(y0), 0), min(math.ceil(y1), flips.shape[0])):
            x = max(math.ceil(x0 + (y - y0) * (x1 - x0) / (y1 - y0)), 0)
            if x < flips.shape[1]:
                flips[y, x] ^= label


def pieces(labels: np.ndarray) -> np.ndarray:
    """The 4-connected pieces of a label image as int32, numbered from 1 in reading order. Label 0 stays 0."""
    return _pieces(np.ascontiguousarray(labels, np.int32).ravel(), labels.shape[1]).reshape(labels.shape)


@kernel
def _pieces(labels: np.ndarray, columns: int) -> np.ndarray:
    parents, result, count = np.empty(len(labels), np.int64), np.zeros(len(labels), np.int32), 0
    for i in range(len(labels)):
        parents[i] = parents[i - 1] if i % columns and labels[i - 1] == labels[i] else i
        if i >= columns and labels[i - columns] == labels[i]:
            a, b = find_root(parents, i), find_root(parents, i - columns)
            parents[max(a, b)] = min(a, b)
    for i in range(len(labels)):
        if labels[i]:
            count += parents[i] == i
            result[i] = count if parents[i] == i else result[parents[i]]
    return result


def census(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each label from 0 up, its number of pixels, and the flat index of its last one."""
    return _census(np.ascontiguousarray(labels, np.int32).ravel(), int(labels.max()) + 1)


@kernel
def _census(labels: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    areas, last = np.zeros(count, np.int64), np.zeros(count, np.int64)
    for pixel, label in enumerate(labels):
        areas[label] += 1
        last[label] = pixel
    return areas, last
