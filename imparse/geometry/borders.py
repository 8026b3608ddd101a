"""The borders of a label image as smooth polylines, and the rings that they form.

A border runs between two labels from junction to junction and is simplified once, so neighbours share it exactly. It always
passes between the same pixel centres as the label image's own steps, so filling the rings gives the labels back.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from imparse.geometry.polylines import smoothed
from imparse.runtime.kernel import kernel, lean_kernel

OUTSIDE = -1
_SLACK = 0.44  # how far a border may lie from the midpoint between two pixel centres
_TOLERANCE = 0.25  # how far simplifying may move it from its smoothed course


@dataclass(frozen=True)
class Border:
    """`left` and `right` are the labels on each side as seen on screen; beyond the frame is `OUTSIDE`."""

    left: int
    right: int
    points: np.ndarray
    """(n, 2) of x and y. Borders that meet have equal end points, and a loop ends where it starts."""


def find_borders(labels: np.ndarray) -> list[Border]:
    padded = np.full(np.add(labels.shape, 2), OUTSIDE, np.int32)
    padded[1:-1, 1:-1] = labels
    steps = int(np.count_nonzero(padded[1:] != padded[:-1]) + np.count_nonzero(padded[:, 1:] != padded[:, :-1]))
    corners, chains = _follow(padded, steps)
    return [
        Border(left, right, _simplified(corners[start:end], min(left, right) == OUTSIDE))
        for start, end, left, right in chains.tolist()
    ]


def rings_of(borders: Iterable[Border]) -> dict[int, list[np.ndarray]]:
    """The rings around each positive label, largest first. The label lies to the right of each; none repeats its first point."""
    leaving: dict[int, dict[bytes, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for border in borders:
        for label, points in ((border.right, border.points), (border.left, border.points[::-1])):
            if label > 0:
                leaving[label][points[0].tobytes()].append(points)
    return {label: sorted(_joined(parts), key=signed_area, reverse=True) for label, parts in sorted(leaving.items())}


def outlines(labels: np.ndarray) -> dict[int, list[np.ndarray]]:
    """The rings around each positive label of a label image or mask."""
    return rings_of(find_borders(labels))


def signed_area(ring: np.ndarray) -> float:
    """Positive for a ring that runs clockwise on screen, as an outer ring does; negative for a hole."""
    x, y = ring.T
    return float(x[:-1] @ y[1:] - y[:-1] @ x[1:] + x[-1] * y[0] - y[-1] * x[0]) / 2


def _joined(leaving: dict[bytes, list[np.ndarray]]) -> list[np.ndarray]:
    rings = []
    for start, choices in leaving.items():
        while choices:
            parts = [choices.pop()]
            while (end := parts[-1][-1].tobytes()) != start:
                parts.append(leaving[end].pop())
            rings.append(np.concatenate([part[:-1] for part in parts]))
    return rings


@lean_kernel
def _sides(padded: np.ndarray, x: int, y: int, way: int) -> tuple[int, int]:
    """The labels left and right of the step from the corner (x, y) to the east, south, west or north."""
    left = padded[y + (way == 1 or way == 2), x + (way < 2)]
    return left, padded[y + (way < 2), x + (way == 0 or way == 3)]


@kernel
def _follow(padded: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray]:
    """Chains of pixel corners, and for each its first and last index + 1 and its two labels."""
    rows, columns = padded.shape[0] - 1, padded.shape[1] - 1
    ways, degree = np.zeros((rows, columns), np.uint8), np.zeros((rows, columns), np.uint8)
    for y in range(rows):
        for x in range(columns):
            if padded[y, x] == padded[y, x + 1] == padded[y + 1, x] == padded[y + 1, x + 1]:
                continue
            for way in range(4):
                left, right = _sides(padded, x, y, way)
                ways[y, x] |= (left != right) << way
                degree[y, x] += left != right
    corners, chains = np.empty((2 * steps, 2)), np.empty((steps, 4), np.int64)
    size = count = 0
    for loops in range(2):
        for top in range(rows):
            for start in range(columns):
                while ways[top, start] and (loops or degree[top, start] > 2):
                    x, y, first = start, top, size
                    while True:
                        corners[size, 0], corners[size, 1] = x - 0.5, y - 0.5
                        size += 1
                        if size > first + 1 and (degree[y, x] > 2 or ways[y, x] == 0):
                            break
                        way = 0
                        while not ways[y, x] >> way & 1:
                            way += 1
                        chains[count, 2], chains[count, 3] = _sides(padded, x, y, way)
                        ways[y, x] ^= 1 << way
                        x, y = x + (way == 0) - (way == 2), y + (way == 1) - (way == 3)
                        ways[y, x] ^= 1 << (way ^ 2)
                    chains[count, 0], chains[count, 1] = first, size
                    count += 1
    return corners[:size], chains[:count]


@kernel
def _is_corner(corners: np.ndarray, i: int, arm: int) -> bool:
    """Whether two straight runs of at least `arm` steps meet at a right angle at corner i."""
    if i < arm or i + arm >= len(corners):
        return False
    x0, y0 = abs(corners[i, 0] - corners[i - arm, 0]), abs(corners[i, 1] - corners[i - arm, 1])
    x1, y1 = abs(corners[i, 0] - corners[i + arm, 0]), abs(corners[i, 1] - corners[i + arm, 1])
    return (x0 == arm and y1 == arm) or (y0 == arm and x1 == arm)


@kernel
def _simplified(corners: np.ndarray, exact: bool) -> np.ndarray:
    """Few points whose line crosses the gate of every step: the gap between the two pixel centres that the step parts."""
    gates, sliding = np.empty((2 * len(corners), 2)), np.empty(2 * len(corners), np.int64)
    size = 0
    for i in range(len(corners)):
        if i == 0 or i == len(corners) - 1 or _is_corner(corners, i, 1 if exact else 3):
            gates[size, 0], gates[size, 1], sliding[size] = corners[i, 0], corners[i, 1], -1
            size += 1
        if i < len(corners) - 1 and not exact:
            gates[size, 0], gates[size, 1] = (corners[i, 0] + corners[i + 1, 0]) / 2, (corners[i, 1] + corners[i + 1, 1]) / 2
            sliding[size] = corners[i, 1] == corners[i + 1, 1]
            size += 1
    course, first = gates[:size].copy(), 0
    for last in range(1, size):
        if sliding[last] < 0:
            soft = smoothed(gates[first : last + 1], 8)
            for i in range(first + 1, last):
                course[i, sliding[i]] += min(max(soft[i - first, sliding[i]] - gates[i, sliding[i]], -0.35), 0.35)
            first = last
    result, count, first = course.copy(), 1, 0
    while first < size - 1:
        last = first + 1
        while sliding[last] >= 0 and _clears(course, gates, sliding, first, last + 1):
            last += 1
        result[count, 0], result[count, 1] = course[last, 0], course[last, 1]
        count, first = count + 1, last
    return result[:count]


@lean_kernel
def _clears(course: np.ndarray, gates: np.ndarray, sliding: np.ndarray, first: int, last: int) -> bool:
    for i in range(first + 1, last):
        slide, fixed = sliding[i], 1 - sliding[i]
        share = (gates[i, fixed] - course[first, fixed]) / (course[last, fixed] - course[first, fixed])
        at = course[first, slide] + share * (course[last, slide] - course[first, slide])
        if not (0 < share < 1 and abs(at - gates[i, slide]) <= _SLACK and abs(at - course[i, slide]) <= _TOLERANCE):
            return False
    return True
