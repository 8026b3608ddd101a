"""Phase 3: graph operators. Each is applied, best first, wherever it lowers the energy."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from imparse.geometry.polylines import join_cost
from imparse.kernel import kernel

from .chains import norms
from .costs import Costs
from .graph import Graph, energy, heading, link, longest_gap, paths, unlink, wrapped

_CLOSE = 5.0  # nodes nearer than this along a stroke may be one node
_SAME_WAY = 0.6  # radians; arms that turn less than this make no corner


class Editor:
    """Applies the operators to a graph, in place."""

    def __init__(self, graph: Graph, boundary: np.ndarray, costs: Costs) -> None:
        self.graph, self.boundary, self.costs = graph, boundary, costs
        self.used = int(np.count_nonzero(graph.degree))

    def run(self) -> list[float]:
        """The energy before the first sweep and after each."""
        energies = [energy(self.graph, self.costs)]
        for sweep in (self.split, self.leave, self.connect, self.delete, self.extend, self.merge, self.delete, self.delete):
            sweep()
            energies.append(energy(self.graph, self.costs))
        return energies

    def split(self) -> None:
        """Put a corner where a stroke's turn costs more than one."""
        self.graph.corner[self.graph.bend > self.costs.nodes[2]] = True

    def leave(self) -> None:
        """Carry a free end that points at the frame nearby on to it."""
        graph, limit = self.graph, np.array(self.boundary.shape[::-1]) - 0.5
        ends = np.flatnonzero(graph.degree == 1)
        for end in ends[(np.minimum(graph.points[ends] + 0.5, limit - graph.points[ends]) < _CLOSE).any(1)].tolist():
            angle = heading(graph.points, graph.links, graph.degree, end, int(graph.links[end, 0]))
            way = np.array([math.cos(angle), math.sin(angle)]) + 1e-9
            gap = max(((np.where(way > 0, limit, -0.5) - graph.points[end]) / way).min(), 0.01)
            change = gap * self.costs.length + graph.bend[end] - self.costs.nodes[1]
            if gap < 1.5 * _CLOSE and change < 0:
                new, self.used = self.used, self.used + 1
                graph.points[new], graph.gain[new] = graph.points[end] + gap * way, -gap * self.costs.length
                graph.kind[new], graph.support[new], graph.leaves[new] = graph.kind[end], graph.support[end], True
                link(graph.links, graph.degree, end, new)

    def connect(self) -> None:
        """Bridge the gap between two free ends, smoothly or with a corner."""
        self._bridge(False)

    def extend(self) -> None:
        """Carry a free end on to the stroke or junction ahead of it, which gains an arm."""
        self._bridge(True)

    def _bridge(self, branching: bool) -> None:
        graph, costs = self.graph, self.costs
        ends = np.flatnonzero((graph.degree == 1) & ~graph.leaves)
        raster = np.full(self.boundary.shape, -1, np.int32)
        for vertices in (np.flatnonzero(graph.degree > 1), ends):
            x, y = np.rint(graph.points[vertices]).astype(int).clip(0, np.array(raster.shape[::-1]) - 1).T
            raster[y, x] = vertices
        prices = np.array([costs.length, costs.cue_weight, costs.bend, longest_gap(costs)])
        changes, _ = _bridges(graph, raster, self.boundary, ends, costs.nodes, prices, branching, -1)
        ends = ends[np.argsort(changes, kind="stable")[: np.count_nonzero(changes < 0)]]
        _, self.used = _bridges(graph, raster, self.boundary, ends, costs.nodes, prices, branching, self.used)

    def merge(self) -> None:
        """Shrink a very short stroke between a junction and another node to a point: two junctions become a cross."""
        graph, prior = self.graph, self.costs.nodes
        chains, vertices = paths(graph)
        first, last = vertices[chains.starts[:-1]], vertices[chains.starts[1:] - 1]
        close = (chains.counts < 2 * _CLOSE) & (norms(graph.points[first] - graph.points[last]) < _CLOSE) & (first != last)
        touched: set[int] = set()
        for i in np.flatnonzero(close & (np.minimum(graph.degree[first], graph.degree[last]) > 1)):
            path = vertices[chains.starts[i] : chains.starts[i + 1]].tolist()
            a, b = path[0], path[-1]
            arms = [arm for arm in graph.links[b, : graph.degree[b]].tolist() if arm != path[-2]]
            degree = graph.degree[a] - 1 + len(arms)
            if not 2 < degree <= 4 or touched & {a, b} or {a, *graph.links[a, : graph.degree[a]].tolist()} & set(arms):
                continue
            if prior[degree] < prior[graph.degree[a]] + prior[graph.degree[b]] + graph.bend[path[1:-1]].sum():
                touched |= {a, b, *arms}
                self._contract(path, arms)

    def _contract(self, path: list[int], arms: list[int]) -> None:
        """The merged node explains the pixels of the stroke that it replaces."""
        graph, a, b = self.graph, path[0], path[-1]
        graph.points[a], graph.gain[a] = (graph.points[a] + graph.points[b]) / 2, graph.gain[path].sum()
        for before, here in pairwise(path):
            unlink(graph.links, graph.degree, before, here)
        for arm in arms:
            unlink(graph.links, graph.degree, b, arm)
            link(graph.links, graph.degree, a, arm)

    def delete(self) -> None:
        """Remove the strokes that save less than their ends cost, weakest first."""
        chains, vertices = paths(self.graph)
        inner = (chains.place > 0) & (chains.remaining > 0)
        worth = chains.sums((self.graph.gain - self.graph.bend)[vertices] * inner)
        order = np.argsort(worth, kind="stable")
        _delete(self.graph, vertices, chains.starts, order, worth, self.costs.nodes, self.costs.bend)


@kernel
def _bridges(
    graph: Graph,
    raster: np.ndarray,
    cue: np.ndarray,
    ends: np.ndarray,
    prior: np.ndarray,
    prices: np.ndarray,
    branching: bool,
    used: int,
) -> tuple[np.ndarray, int]:
    """The change of energy by the best bridge from each end. With `used` vertices in use, not -1, the bridges are built too."""
    points, links, degree, kind = graph.points, graph.links, graph.degree, graph.kind
    changes, reach = np.zeros(len(ends)), int(prices[3])
    for i in range(len(ends)):
        end, target, bend = ends[i], -1, 0.0
        if degree[end] != 1:
            continue
        x, y, ahead = points[end, 0], points[end, 1], heading(points, links, degree, end, links[end, 0])
        for row in range(max(int(y) - reach, 0), min(int(y) + reach + 1, raster.shape[0])):
            for column in range(max(int(x) - reach, 0), min(int(x) + reach + 1, raster.shape[1])):
                other = np.int64(raster[row, column])
                if other < 0 or other == end or other == links[end, 0] or degree[other] == 4 or (degree[other] > 1) != branching:
                    continue
                u, v = points[other, 0] - x, points[other, 1] - y
                gap = math.sqrt(u * u + v * v)
                if gap > reach or u * math.cos(ahead) + v * math.sin(ahead) < (0.7 * gap if branching else -1.5):
                    continue
                chord = math.atan2(v + math.sin(ahead), u + math.cos(ahead))
                turn = wrapped(ahead - chord)
                if branching:
                    cost = prices[2] * turn**2
                    change = cost + prior[degree[other] + 1] - prior[1]
                    change -= prior[degree[other]] if degree[other] > 2 or graph.corner[other] else graph.bend[other]
                else:
                    onward = wrapped(heading(points, links, degree, other, links[other, 0]) + math.pi - chord)
                    cost = _join_cost(gap, turn, onward, kind[end] != kind[other], prior[2], prices[2])
                    change = abs(cost) - 2 * prior[1]
                if change - gap * prices[1] < changes[i]:
                    change += gap * prices[0] - gap * prices[1] * _along(raster, cue, points, end, other)
                    if change < changes[i]:
                        changes[i], target, bend = change, other, cost
        if used >= 0 and target >= 0:
            used = _build(graph, raster, end, target, used, bend, prior, prices, _along(raster, cue, points, end, target))
    return changes, used


@kernel
def _join_cost(gap: float, turn: float, onward: float, unlike: bool, corner: float, bend: float) -> float:
    """The bits for joining two ends by an elastica, or, as a negative number, for a node between them if that is cheaper."""
    smooth = (join_cost(4.0, turn, onward, bend) - 4.0) * min(0.6 + 0.1 * gap, 1.0)
    if abs(turn - onward) > _SAME_WAY:
        skew = max(turn * onward, 0.0) + max(abs(turn) - 1.3, 0.0) ** 2 + max(abs(onward) - 1.3, 0.0) ** 2
        cornered = corner + 4 * bend * skew + 0.2 * gap * abs(turn - onward)
        return -cornered if unlike or cornered < smooth else smooth
    return -corner - smooth if unlike else smooth


@kernel
def _along(raster: np.ndarray, cue: np.ndarray, points: np.ndarray, a: int, b: int) -> float:
    """Half the least boundary cue between two vertices, or a large negative number if a stroke lies in the way."""
    u, v = points[b, 0] - points[a, 0], points[b, 1] - points[a, 1]
    steps, least = max(int(math.hypot(u, v) + 0.5), 2), 1.0
    for step in range(1, steps):
        x = min(max(int(points[a, 0] + u * step / steps), 0), raster.shape[1] - 2)
        y = min(max(int(points[a, 1] + v * step / steps), 0), raster.shape[0] - 2)
        if 1 < step < steps - 2 and max(raster[y, x], raster[y, x + 1], raster[y + 1, x], raster[y + 1, x + 1]) >= 0:
            return -1e9
        least = min(least, max(cue[y, x], cue[y + 1, x + 1]))
    return 0.15 * least


@kernel
def _build(
    graph: Graph,
    raster: np.ndarray,
    end: int,
    target: int,
    used: int,
    bend: float,
    prior: np.ndarray,
    prices: np.ndarray,
    cue: float,
) -> int:
    """A straight run of new vertices. The middle one bears the bridge's cost, and is a corner if `bend` is negative."""
    points = graph.points
    u, v = points[target, 0] - points[end, 0], points[target, 1] - points[end, 1]
    gap, before = math.hypot(u, v), end
    steps = max(int(gap + 0.5), 2)
    for step in range(1, steps):
        new = used + step - 1
        points[new, 0], points[new, 1] = points[end, 0] + u * step / steps, points[end, 1] + v * step / steps
        like = target if graph.degree[target] == 1 and step > steps // 2 else end
        graph.kind[new], graph.support[new] = graph.kind[like], graph.support[like]
        raster[
            min(max(int(points[new, 1] + 0.5), 0), len(raster) - 1), min(max(int(points[new, 0] + 0.5), 0), raster.shape[1] - 1)
        ] = new
        link(graph.links, graph.degree, before, new)
        before = new
    link(graph.links, graph.degree, before, target)
    middle = used + steps // 2 - 1
    graph.corner[middle] = bend < 0
    graph.gain[middle] = gap * (prices[1] * cue - prices[0]) - abs(bend) + prior[2] * (bend < 0)
    return used + steps - 1


@kernel
def _delete(
    graph: Graph, vertices: np.ndarray, starts: np.ndarray, order: np.ndarray, worth: np.ndarray, prior: np.ndarray, bend: float
) -> None:
    points, links, degree, corner = graph.points, graph.links, graph.degree, graph.corner
    turns = np.zeros(2)
    for stroke in order:
        first, last = starts[stroke], starts[stroke + 1] - 1
        loop, change = vertices[first] == vertices[last], worth[stroke]
        for side in range(1 if loop else 2):
            node, inward = (vertices[last], vertices[last - 1]) if side else (vertices[first], vertices[first + 1])
            left = degree[node] - 1 - loop
            if degree[node] == 2 and not corner[node]:
                change -= graph.bend[node]
            elif not graph.leaves[node]:
                change -= prior[degree[node]]
            turns[side] = prior[2] + 1
            if left == 2 and not loop:
                a = links[node, 1] if links[node, 0] == inward else links[node, 0]
                b = links[node, 0] + links[node, 1] + links[node, 2] - inward - a
                if graph.kind[a] == graph.kind[b]:
                    turn = wrapped(heading(points, links, degree, node, a) + math.pi - heading(points, links, degree, node, b))
                    turns[side] = bend * turn**2
            change += graph.gain[node] if left == 0 else min(turns[side], prior[2]) if left == 2 else prior[left]
        if change < 0:
            for i in range(first, last):
                unlink(links, degree, vertices[i], vertices[i + 1])
            for side in range(1 if loop else 2):
                node = vertices[last] if side else vertices[first]
                corner[node], graph.bend[node] = turns[side] > prior[2], turns[side]
