"""Polylines as contiguous (n, 2) float64 arrays of x and y. These kernels can be called from other kernels."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from imparse.runtime.kernel import kernel


@kernel
def arc_lengths(points: np.ndarray) -> np.ndarray:
    """The distance along the line to each point."""
    along = np.zeros(len(points))
    for i in range(1, len(points)):
        along[i] = along[i - 1] + math.hypot(points[i, 0] - points[i - 1, 0], points[i, 1] - points[i - 1, 1])
    return along


@kernel
def resampled(points: np.ndarray, spacing: float) -> np.ndarray:
    """Evenly spaced points about `spacing` apart, both ends included. The line has at least two points."""
    along = arc_lengths(points)
    count = max(int(along[-1] / spacing + 0.5), 1)
    result, j = np.empty((count + 1, 2)), 0
    for i in range(count + 1):
        target = along[-1] * i / count
        while j < len(points) - 2 and along[j + 1] < target:
            j += 1
        share = (target - along[j]) / max(along[j + 1] - along[j], 1e-12)
        for axis in range(2):
            result[i, axis] = points[j, axis] + share * (points[j + 1, axis] - points[j, axis])
    return result


@kernel
def smoothed(points: np.ndarray, rounds: int) -> np.ndarray:
    """The line after binomial smoothing with its ends held; the Gaussian's variance is `rounds / 2` points."""
    result = points.copy()
    for _ in range(rounds):
        for axis in range(points.shape[1]):
            before = result[0, axis]
            for i in range(1, len(points) - 1):
                here = result[i, axis]
                result[i, axis] = 0.25 * (before + 2 * here + result[i + 1, axis])
                before = here
    return result


@kernel
def tangents(points: np.ndarray, reach: int) -> np.ndarray:
    """Unit directions, from the point `reach` behind to the point `reach` ahead. On screen, (y, -x) of one points left."""
    result = np.empty((len(points), 2))
    for i in range(len(points)):
        back, ahead = max(i - reach, 0), min(i + reach, len(points) - 1)
        x, y = points[ahead, 0] - points[back, 0], points[ahead, 1] - points[back, 1]
        length = math.hypot(x, y)
        result[i, 0], result[i, 1] = (x / length, y / length) if length > 0 else (1.0, 0.0)
    return result


@kernel
def key_points(points: np.ndarray, tolerance: float) -> np.ndarray:
    """A mask of the points that Douglas and Peucker keep so that the line moves by at most `tolerance`."""
    keep = np.zeros(len(points), np.bool_)
    keep[0] = keep[-1] = True
    first = 0
    while first < len(points) - 1:
        last = first + 1
        while not keep[last]:
            last += 1
        x, y = points[last, 0] - points[first, 0], points[last, 1] - points[first, 1]
        worst, farthest = tolerance, -1
        for i in range(first + 1, last):
            u, v = points[i, 0] - points[first, 0], points[i, 1] - points[first, 1]
            share = min(max((u * x + v * y) / (x * x + y * y + 1e-12), 0.0), 1.0)
            distance = math.hypot(u - share * x, v - share * y)
            if distance > worst:
                worst, farthest = distance, i
        if farthest < 0:
            first = last
        else:
            keep[farthest] = True
    return keep


@kernel
def join_cost(gap: float, turn_a: float, turn_b: float, bending: float) -> float:
    """The elastica energy, length plus `bending` times the integral of squared curvature, of a smooth join across a gap.

    The turns are the angles in radians from the chord to the direction of travel at each end. This is the closed form for
    small turns (Sharon, Brandt and Basri); an arc has `turn_b == -turn_a`.
    """
    stretch = 1 + (2 * turn_a**2 - turn_a * turn_b + 2 * turn_b**2) / 30
    return gap * stretch + bending * 4 * (turn_a**2 + turn_a * turn_b + turn_b**2) / max(gap, 1.0)


def box_around(paths: Sequence[np.ndarray]) -> np.ndarray:
    """x and y of the top left corner, width and height."""
    points = np.vstack(paths)
    return np.r_[points.min(0), np.ptp(points, axis=0)]
