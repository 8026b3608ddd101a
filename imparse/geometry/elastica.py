"""Euler's elastica: the curve of least bending between two points with given directions."""

from __future__ import annotations

import math

import numpy as np

from imparse.geometry.polylines import resampled
from imparse.runtime.kernel import kernel

STEPS = 24


@kernel
def wrapped(angle: float) -> float:
    """The same direction, between -pi and pi."""
    return angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)


@kernel
def _headings(first: float, last: float) -> np.ndarray:
    """The directions, from the chord, that least change from step to step while the curve still ends on the chord.

    Each round solves the Euler-Lagrange equation, heading'' = multiplier * cos(heading), with the right side held.
    """
    headings, cosines, bulge = np.empty(STEPS + 1), np.empty(STEPS + 1), np.zeros(STEPS + 1)
    for i in range(STEPS + 1):
        headings[i] = first + (last - first) * i / STEPS
    for _ in range(5):
        slope, miss, leverage = 0.0, (math.sin(first) + math.sin(last)) / 2, 1e-9
        for i in range(1, STEPS):
            cosines[i] = math.cos(headings[i])
            slope += cosines[i] * (STEPS - i) / STEPS
        for i in range(1, STEPS):
            bulge[i] = bulge[i - 1] + slope
            slope -= cosines[i]
            miss += math.sin(headings[i]) + cosines[i] * (first + (last - first) * i / STEPS - headings[i])
            leverage += cosines[i] * bulge[i]
        for i in range(1, STEPS):
            headings[i] = first + (last - first) * i / STEPS - miss / leverage * bulge[i]
    return headings


@kernel
def elastica(x: float, y: float, leaving: float, to_x: float, to_y: float, arriving: float) -> tuple[np.ndarray, float]:
    """The curve that minimises length times the integral of squared curvature, and that minimum.

    This form of the energy does not depend on scale, and gives a circular arc wherever one fits. Directions are in radians,
    clockwise on screen. If the curve would have to loop, the result is the chord and an infinite energy.
    """
    chord = math.atan2(to_y - y, to_x - x)
    headings = _headings(wrapped(leaving - chord), wrapped(arriving - chord))
    path, energy = np.zeros((STEPS + 1, 2)), 0.0
    for i in range(STEPS):
        middle = (headings[i] + headings[i + 1]) / 2
        path[i + 1, 0], path[i + 1, 1] = path[i, 0] + math.cos(middle), path[i, 1] + math.sin(middle)
        energy += STEPS * (headings[i + 1] - headings[i]) ** 2
    reach, drift = path[STEPS, 0], path[STEPS, 1]
    loops = not (reach > 0.2 * STEPS and abs(drift) < 0.02 * STEPS)
    for i in range(STEPS + 1):
        u, v = (i / STEPS, 0.0) if loops else (path[i, 0] / reach, (path[i, 1] - drift * i / STEPS) / reach)
        path[i, 0], path[i, 1] = x + u * (to_x - x) - v * (to_y - y), y + u * (to_y - y) + v * (to_x - x)
    return path, np.inf if loops else energy


def elastica_along(points: np.ndarray, headings: np.ndarray, tolerance: float) -> np.ndarray:
    """A chain of few elastica that keeps within `tolerance` of a rough line, and has its `headings` wherever two meet."""
    if len(points) < 3:
        return points
    path = elastica(points[0, 0], points[0, 1], headings[0], points[-1, 0], points[-1, 1], headings[-1])[0]
    gaps = np.linalg.norm(points[:, None] - resampled(path, tolerance / 2), axis=2)
    if max(gaps.min(0).max(), gaps.min(1).max()) <= tolerance:
        return path
    knot = 1 + int(gaps.min(1)[1:-1].argmax())
    before = elastica_along(points[: knot + 1], headings[: knot + 1], tolerance)
    return np.vstack([before[:-1], elastica_along(points[knot:], headings[knot:], tolerance)])
