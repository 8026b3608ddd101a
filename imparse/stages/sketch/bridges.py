"""Bridges from a free end to another end, or to a stroke ahead: the operators that add to the graph."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from imparse.geometry.polylines import join_cost
from imparse.geometry.rasters import bilinear
from imparse.runtime.kernel import kernel

from .energy import Costs
from .graph import Graph, heading, link, longest_gap, wrapped

_TRACED = 0.3  # of the cost of length is paid by a bridge along which the stroke still shows
_SAME_WAY = 0.5  # radians; arms that turn less than this make no corner


class _Prices(NamedTuple):
    traced: float
    """Bits for each pixel of any bridge."""
    blank: float
    """Further bits for each pixel where the stroke does not show."""
    bend: float
    longest: int


def build_bridges(graph: Graph, traces: np.ndarray, costs: Costs, used: int, branching: bool) -> int:
    """Build the bridges that lower the energy, best first, from the vertices after `used`. Returns how many are then in use."""
    ends = np.flatnonzero((graph.degree == 1) & ~graph.leaves)
    raster = np.full(traces.shape[1:], -1, np.int64)
    for vertices in (np.flatnonzero(graph.degree > 1), ends):
        x, y = np.rint(graph.points[vertices]).astype(int).clip(0, np.array(raster.shape[::-1]) - 1).T
        raster[y, x] = vertices
    prices = _Prices(_TRACED * costs.length, float(costs.gap), float(costs.bend), longest_gap(costs))
    changes, _ = _bridges(graph, raster, traces, ends, costs.nodes, prices, branching, -1)
    ends = ends[np.argsort(changes, kind="stable")[: np.count_nonzero(changes < 0)]]
    return _bridges(graph, raster, traces, ends, costs.nodes, prices, branching, used)[1]


@kernel
def _bridges(
    graph: Graph,
    raster: np.ndarray,
    traces: np.ndarray,
    ends: np.ndarray,
    prior: np.ndarray,
    prices: _Prices,
    branching: bool,
    used: int,
) -> tuple[np.ndarray, int]:
    """The change of energy by the best bridge from each end. With `used` vertices in use, not -1, the bridges are built too."""
    points, links, degree, kind = graph.points, graph.links, graph.degree, graph.kind
    changes, reach = np.zeros(len(ends)), prices.longest
    for i in range(len(ends)):
        end, target, bits, cornered = ends[i], -1, 0.0, False
        if degree[end] != 1 or used + reach >= len(points):
            continue
        x, y, ahead = points[end, 0], points[end, 1], heading(points, links, degree, end, links[end, 0])
        forward, downward = math.cos(ahead), math.sin(ahead)
        for row in range(max(int(y) - reach, 0), min(int(y) + reach + 1, raster.shape[0])):
            for column in range(max(int(x) - reach, 0), min(int(x) + reach + 1, raster.shape[1])):
                other = raster[row, column]
                if other < 0 or other == end or other == links[end, 0] or degree[other] == 4 or (degree[other] > 1) != branching:
                    continue
                u, v = points[other, 0] - x, points[other, 1] - y
                gap = math.sqrt(u * u + v * v)
                touching = gap < 2.5 and abs(other - end) > 4
                if gap > reach or (u * forward + v * downward < (0.7 * gap if branching else -1.5) and not touching):
                    continue
                # Across a tiny gap the chord says little, so it is drawn towards the way that the strokes run.
                onward = ahead if branching else heading(points, links, degree, other, links[other, 0]) + math.pi
                chord = math.atan2(v + downward + math.sin(onward), u + forward + math.cos(onward))
                turn, onward = wrapped(ahead - chord), wrapped(onward - chord)
                if branching:
                    cost = prices.bend * turn**2 * min(gap / 4, 1.0)
                    change = cost + prior[degree[other] + 1] - prior[1]
                    change -= prior[degree[other]] if degree[other] > 2 or graph.corner[other] else graph.bend[other]
                else:
                    cost = _join_cost(gap, turn, onward, kind[end] != kind[other], prior[2], prices.bend)
                    change = abs(cost) - 2 * prior[1]
                if change + gap * prices.traced < changes[i]:
                    missing = _missing(raster, traces[min(kind[end], 1)], points, graph.bridge, degree, end, other)
                    length = gap * prices.traced + (gap + 0.01) * prices.blank * missing
                    if change + length < changes[i]:
                        changes[i], target, bits, cornered = change + length, other, length + abs(cost), cost < 0
        if used >= 0 and target >= 0:
            used = _build(graph, raster, end, target, used, bits - prior[2] * cornered, cornered)
    return changes, used


@kernel
def _join_cost(gap: float, turn: float, onward: float, unlike: bool, corner: float, bend: float) -> float:
    """The bits for joining two ends by an elastica, or, as a negative number, for a node between them if that is cheaper."""
    smooth = join_cost(4.0, turn, onward, bend) - 4.0 + 1.5 * bend * (turn - onward) ** 2 / (1 + (gap / 5) ** 2)
    if abs(turn - onward) > _SAME_WAY:
        skew = max(turn * onward, 0.0) + max(abs(turn) - 1.3, 0.0) ** 2 + max(abs(onward) - 1.3, 0.0) ** 2
        cornered = corner + 4 * bend * skew + 0.06 * bend * gap * abs(turn - onward)
        return -cornered if unlike or cornered < smooth else smooth
    return -corner - smooth if unlike else smooth


@kernel
def _missing(
    raster: np.ndarray, trace: np.ndarray, points: np.ndarray, bridge: np.ndarray, degree: np.ndarray, a: int, b: int
) -> float:
    """The share of a's trace that is missing on the way to b, or a huge number if a stroke lies in the way."""
    u, v = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    steps, own, shown = max(int(math.hypot(u, v) + 0.5), 2), bilinear(trace, points[a, 0], points[a, 1]) + 1e-3, 0.0
    for step in range(steps + 1):
        x, y = points[a, 0] + u * step / steps, points[a, 1] + v * step / steps
        left, top = min(max(int(x), 0), raster.shape[1] - 2), min(max(int(y), 0), raster.shape[0] - 2)
        for k in range(4):
            other = raster[top + k // 2, left + k % 2]
            if other < 0:
                continue
            foreign = bridge[other] or (0 < step < steps and degree[other] > 1 and min(abs(other - a), abs(other - b)) > 4)
            if 1 < step < steps - 2 or (foreign and degree[b] == 1):
                return 1e12
        if 0 < step < steps:
            shown += min(1.2 * bilinear(trace, x, y) / own, 1.0) ** 2
    return 1 - shown / (steps - 1)


@kernel
def _build(graph: Graph, raster: np.ndarray, end: int, target: int, used: int, bits: float, cornered: bool) -> int:
    """A straight run of new vertices. The middle one bears the bridge's cost, and may be a corner."""
    points = graph.points
    u, v = points[target, 0] - points[end, 0], points[target, 1] - points[end, 1]
    gap, before = math.hypot(u, v), end
    steps = max(int(gap + 0.5), 2)
    for step in range(1, steps):
        new = used + step - 1
        points[new, 0], points[new, 1] = points[end, 0] + u * step / steps, points[end, 1] + v * step / steps
        like = target if graph.degree[target] == 1 and step > steps // 2 else end
        graph.kind[new], graph.support[new], graph.bridge[new] = graph.kind[like], graph.support[like], True
        row, column = int(points[new, 1] + 0.5), int(points[new, 0] + 0.5)
        raster[min(max(row, 0), raster.shape[0] - 1), min(max(column, 0), raster.shape[1] - 1)] = new
        link(graph.links, graph.degree, before, new)
        before = new
    link(graph.links, graph.degree, before, target)
    middle = used + steps // 2 - 1
    graph.corner[middle], graph.gain[middle] = cornered, -bits
    return used + steps - 1
