"""The regions' outlines, cut into sides at the junctions, with the direction and curvature at each end of a side."""

from __future__ import annotations

import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from imparse.geometry.borders import find_borders
from imparse.geometry.polylines import resampled
from imparse.runtime.kernel import kernel
from imparse.stages.cues.stage import OBJECT_AREA

X, Y, HEADING, CURVATURE, RUN, STRAIGHT = range(6)
"""The columns of an end. RUN counts the points over which a line or an arc fits; a convex contour has positive curvature."""

_SKIP = 3  # points next to a junction, where borders are pulled out of shape
_LONGEST_LINE, _LONGEST_ARC = 90, 36  # an arc is kept short because curvature drifts along a real contour
_TOLERANCE = 1.1
_SHORTEST_BOW = 20  # points; over fewer, a rounded corner would pass for an arc
_BOW = 0.8  # units: a line that bows more is a gentle arc. The steps of a straight border's pixels make up to half of this


@dataclass(frozen=True)
class Contours:
    """A side is a border as one of its two regions sees it, walked with that region on the right."""

    nodes: np.ndarray
    """(rows, columns) int32: the regions numbered from 0, and -1 where there is none."""
    unit: float
    """Pixels between points. Lengths in this stage are in these units, so that they do not depend on the working size."""
    courses: tuple[np.ndarray, ...]
    """Each side's polyline, from junction to junction."""
    points: np.ndarray
    """All sides again, at even steps."""
    starts: np.ndarray
    """Side s has the points from `starts[s]` up to `starts[s + 1]`, and ends where `following[s]` starts."""
    region: np.ndarray
    across: np.ndarray
    """The region on each side's left, or -1 at the frame."""
    following: np.ndarray
    ahead: np.ndarray
    """For each point, the next one round its ring."""
    heads: np.ndarray
    """The end at which each side starts."""
    tails: np.ndarray
    """The end at which it stops."""

    @property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts)

    @property
    def framed(self) -> np.ndarray:
        """The share of each region's outline that lies on the frame."""
        return np.bincount(self.region, self.lengths * (self.across < 0)) / np.bincount(self.region, self.lengths)

    @property
    def preceding(self) -> np.ndarray:
        return np.argsort(self.following)

    @property
    def turns(self) -> np.ndarray:
        """The angle by which the outline turns right after each side: 0 along the top of a T."""
        return (self.heads[self.following, HEADING] - self.tails[:, HEADING] + np.pi) % (2 * np.pi) - np.pi


def unit_of(labels: np.ndarray) -> float:
    """The length in pixels that matches one pixel of a small photo."""
    return max((labels.size / OBJECT_AREA) ** 0.5, 1.0)


def trace_contours(nodes: np.ndarray) -> Contours:
    unit = unit_of(nodes)
    region, across, courses, following = zip(*_sides(nodes), strict=True)
    even = [resampled(course, unit)[:-1] for course in courses]
    points, starts, after = np.concatenate(even), np.cumsum([0, *map(len, even)]), np.array(following)
    ahead = np.arange(1, len(points) + 1)
    ahead[starts[1:] - 1] = starts[after]
    heads = _fit_ends(points, ahead, starts[:-1], unit)
    tails = _fit_ends(points, np.argsort(ahead), starts[after], unit)
    tails[:, HEADING] += np.pi
    tails[:, CURVATURE] *= -1
    return Contours(nodes, unit, courses, points, starts, np.array(region), np.array(across), after, ahead, heads, tails)


def _sides(nodes: np.ndarray) -> list[tuple[int, int, np.ndarray, int]]:
    """Each side's region, neighbour, points and successor, ring by ring."""
    leaving = defaultdict(list)
    for border in find_borders(nodes):
        forth, back = border.points, border.points[::-1].copy()
        for region, across, points in ((border.right, border.left, forth), (border.left, border.right, back)):
            if region >= 0:
                leaving[region, points[0].tobytes()].append((across, points))
    sides: list[tuple[int, int, np.ndarray, int]] = []
    for (region, start), choices in leaving.items():
        while choices:
            first, ring = len(sides), [choices.pop()]
            while (end := ring[-1][1][-1].tobytes()) != start:
                ring.append(leaving[region, end].pop())
            sides += [(region, across, points, first + (i + 1) % len(ring)) for i, (across, points) in enumerate(ring)]
    return sides


@kernel
def _fit(sums: np.ndarray, count: int, curved: bool) -> tuple[float, float, float]:
    """The least-squares circle v = a + b u + c r, where r = u * u + v * v, through the first points; or the line, with c = 0."""
    u, v, r = sums[count, 0] / count, sums[count, 1] / count, sums[count, 2] / count
    uu, ur, rr = sums[count, 3] / count - u * u + 1e-9, sums[count, 4] / count - u * r, sums[count, 5] / count - r * r
    uv, rv = sums[count, 6] / count - u * v, sums[count, 7] / count - r * v
    c = (rv * uu - uv * ur) / (abs(rr * uu - ur * ur) + 1e-6) if curved else 0.0
    b = (uv - c * ur) / uu
    return v - b * u - c * r, b, c


@kernel
def _run(local: np.ndarray, sums: np.ndarray, size: int, curved: bool) -> int:
    """How many points a line or an arc explains before it fails to foresee the next."""
    for count in range(8 if curved else 4, size):
        a, b, c = _fit(sums, count, curved)
        u, v = local[count, 0], local[count, 1]
        if (a + b * u + c * (u * u + v * v) - v) ** 2 > _TOLERANCE**2 * (1 + b * b - 4 * a * c):
            return count - 2
    return size


@kernel
def _fit_ends(points: np.ndarray, steps: np.ndarray, origins: np.ndarray, unit: float) -> np.ndarray:
    """Walk from each origin by `steps`, fit a line or an arc, and carry it back to the origin."""
    ends, local, sums = np.zeros((len(origins), 6)), np.empty((_LONGEST_LINE, 2)), np.zeros((_LONGEST_LINE + 1, 8))
    for end in range(len(origins)):
        origin = first = far = origins[end]
        for i in range(_SKIP + 4):
            far = steps[far]
            first = far if i < _SKIP else first
        axis = math.atan2(points[far, 1] - points[first, 1], points[far, 0] - points[first, 0])
        cos, sin, size, at = math.cos(axis), math.sin(axis), 0, first
        while size < _LONGEST_LINE and (size < 2 or at != origin):
            x, y = (points[at, 0] - points[origin, 0]) / unit, (points[at, 1] - points[origin, 1]) / unit
            u, v, r = x * cos + y * sin, y * cos - x * sin, x * x + y * y
            local[size, 0], local[size, 1] = u, v
            terms = (u, v, r, u * u, u * r, r * r, u * v, r * v)
            for k in range(8):
                sums[size + 1, k] = sums[size, k] + terms[k]
            size, at = size + 1, steps[at]
        line, arc = _run(local, sums, size, size < 0), _run(local, sums, size, size > 0)
        curved = arc > 1.25 * line + 4
        run = arc if curved else line
        curved |= line > _SHORTEST_BOW and arc >= line and abs(_fit(sums, line, size > 0)[2]) * line**2 / 4 > _BOW
        a, b, c = _fit(sums, min(run, _LONGEST_ARC) if curved else run, curved)
        shift = min(max(a / (1 + b * b), -2.0), 2.0) * unit
        ends[end, X], ends[end, Y] = points[origin, 0] - shift * (b * cos + sin), points[origin, 1] + shift * (cos - b * sin)
        ends[end, HEADING], ends[end, CURVATURE] = axis + math.atan(b), 2 * c / math.sqrt(max(1 + b * b - 4 * a * c, 0.1))
        ends[end, RUN], ends[end, STRAIGHT] = run, not curved
    return ends
