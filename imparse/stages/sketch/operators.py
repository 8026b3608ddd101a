"""Phase 3: graph operators. Each is applied, best first, wherever it lowers the energy."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from imparse.geometry.polylines import join_cost
from imparse.geometry.rasters import bilinear
from imparse.kernel import kernel

from .chains import norms
from .costs import Costs
from .graph import Graph, energy, heading, link, longest_gap, paths, unlink, wrapped
from .profiles import RIDGE
from .proposals import read

_CLOSE = 5.0  # nodes nearer than this along a stroke may be one node
_TRACED = 0.3  # of the cost of length is paid by a bridge along which the stroke still shows
_SAME_WAY = 0.5  # radians; arms that turn less than this make no corner


class Editor:
    """Applies the operators to a graph, in place."""

    def __init__(self, graph: Graph, traces: np.ndarray, costs: Costs) -> None:
        self.graph, self.traces, self.costs = graph, traces, costs
        self.used = int(np.count_nonzero(graph.degree))

    def run(self) -> list[float]:
        """The energy before the first sweep and after each."""
        energies = [energy(self.graph, self.costs)]
        joining = (self.split, self.leave, self.connect, self.delete, self.extend)
        for sweep in (*joining, self.merge, self.delete, self.merge, self.cross, self.delete, self.grow):
            sweep()
            energies.append(energy(self.graph, self.costs))
        return energies

    def split(self) -> None:
        """Put a corner where a stroke's turn costs more than one."""
        self.graph.corner[self.graph.bend > self.costs.nodes[2]] = True

    def leave(self) -> None:
        """Carry a free end that points at the frame nearby on to it."""
        graph, limit = self.graph, np.array(self.traces.shape[:0:-1]) - 0.5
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

    def grow(self) -> None:
        """Move a ridge's free end out to where the line fades, which the filters stop short of. The energy stays as it is."""
        graph = self.graph
        ends = np.flatnonzero((graph.degree == 1) & (graph.kind == RIDGE) & (graph.width > 0))
        angles = [heading(graph.points, graph.links, graph.degree, end, graph.links[end, 0]) for end in ends]
        ways, steps = np.stack([np.cos(angles), np.sin(angles)], 1), np.arange(0, 8, 0.5)
        shown = read(self.traces[1], graph.points[ends, None] + steps[:, None] * ways[:, None])
        reach = steps[(shown > 0.55 * shown[:, :1]).argmin(1)] - graph.width[ends] / 2
        graph.points[ends] += reach.clip(0)[:, None] * ways

    def connect(self) -> None:
        """Bridge the gap between two free ends, smoothly or with a corner."""
        self._bridge(False)

    def extend(self) -> None:
        """Carry a free end on to the stroke or junction ahead of it, which gains an arm."""
        self._bridge(True)

    def _bridge(self, branching: bool) -> None:
        graph, costs = self.graph, self.costs
        ends = np.flatnonzero((graph.degree == 1) & ~graph.leaves)
        raster = np.full(self.traces.shape[1:], -1, np.int32)
        for vertices in (np.flatnonzero(graph.degree > 1), ends):
            x, y = np.rint(graph.points[vertices]).astype(int).clip(0, np.array(raster.shape[::-1]) - 1).T
            raster[y, x] = vertices
        prices = np.array([_TRACED * costs.length, costs.gap, costs.bend, longest_gap(costs)])
        changes, _ = _bridges(graph, raster, self.traces, ends, costs.nodes, prices, branching, -1)
        ends = ends[np.argsort(changes, kind="stable")[: np.count_nonzero(changes < 0)]]
        _, self.used = _bridges(graph, raster, self.traces, ends, costs.nodes, prices, branching, self.used)

    def merge(self) -> None:
        """Shrink a very short stroke between two nodes to a point: two junctions become a cross."""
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
            if degree > 4 or touched & {a, b} or {a, *graph.links[a, : graph.degree[a]].tolist()} & set(arms):
                continue
            if prior[degree] < prior[graph.degree[a]] + prior[graph.degree[b]] + graph.bend[path[1:-1]].sum():
                touched |= {a, b, *arms}
                for before, here in pairwise(path):
                    unlink(graph.links, graph.degree, before, here)
                self._contract(path, arms)

    def _contract(self, path: list[int], arms: list[int]) -> None:
        """Hand the last vertex's arms to the first, which then explains the pixels of the whole path."""
        graph, a, b = self.graph, path[0], path[-1]
        graph.points[a], graph.gain[a], graph.corner[a] = (graph.points[a] + graph.points[b]) / 2, graph.gain[path].sum(), True
        for arm in arms:
            unlink(graph.links, graph.degree, b, arm)
            link(graph.links, graph.degree, a, arm)

    def cross(self) -> None:
        """Fuse two corners that all but touch into a cross."""
        graph = self.graph
        if self.costs.nodes[4] >= 2 * self.costs.nodes[2]:
            return
        corners = np.flatnonzero(graph.corner & (graph.degree == 2))
        corners = corners[np.argsort(graph.points[corners, 0], kind="stable")]
        places = graph.points[corners]
        for apart in range(1, len(corners)):
            gaps = places[apart:] - places[:-apart]
            if gaps[:, 0].min() > _CLOSE:
                break
            for i in np.flatnonzero(norms(gaps) < _CLOSE):
                a, b = int(corners[i]), int(corners[i + apart])
                if graph.degree[a] == graph.degree[b] == 2 and not self._near(a) & self._near(b):
                    self._contract([a, b], graph.links[b, :2].tolist())

    def _near(self, vertex: int) -> set[int]:
        """The vertices within a few links."""
        found = {vertex}
        for _ in range(4):
            found |= {other for here in found for other in self.graph.links[here, : self.graph.degree[here]].tolist()}
        return found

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
    traces: np.ndarray,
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
        end, target, bits, cornered = ends[i], -1, 0.0, False
        if degree[end] != 1:
            continue
        x, y, ahead = points[end, 0], points[end, 1], heading(points, links, degree, end, links[end, 0])
        forward, downward = math.cos(ahead), math.sin(ahead)
        for row in range(max(int(y) - reach, 0), min(int(y) + reach + 1, raster.shape[0])):
            for column in range(max(int(x) - reach, 0), min(int(x) + reach + 1, raster.shape[1])):
                other = np.int64(raster[row, column])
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
                    cost = prices[2] * turn**2 * min(gap / 4, 1.0)
                    change = cost + prior[degree[other] + 1] - prior[1]
                    change -= prior[degree[other]] if degree[other] > 2 or graph.corner[other] else graph.bend[other]
                else:
                    cost = _join_cost(gap, turn, onward, kind[end] != kind[other], prior[2], prices[2])
                    change = abs(cost) - 2 * prior[1]
                if change + gap * prices[0] < changes[i]:
                    missing = _missing(raster, traces[min(kind[end], 1)], points, graph.bridge, degree, end, other)
                    length = gap * prices[0] + (gap + 0.01) * prices[1] * missing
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
        raster[
            min(max(int(points[new, 1] + 0.5), 0), len(raster) - 1), min(max(int(points[new, 0] + 0.5), 0), raster.shape[1] - 1)
        ] = new
        link(graph.links, graph.degree, before, new)
        before = new
    link(graph.links, graph.degree, before, target)
    middle = used + steps // 2 - 1
    graph.corner[middle], graph.gain[middle] = cornered, -bits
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
                graph.bend[node] = turns[side] * (degree[node] == 2)
                corner[node] = graph.bend[node] > prior[2]
