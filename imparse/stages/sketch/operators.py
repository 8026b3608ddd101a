"""Phase 3: graph operators. Each is applied, best first, wherever it lowers the energy."""

from __future__ import annotations

import math
from itertools import pairwise

import numpy as np

from imparse.geometry.rasters import at_points
from imparse.runtime.kernel import kernel

from .bridges import build_bridges
from .chains import norms
from .energy import Costs, energy
from .graph import Graph, heading, link, paths, unlink, wrapped
from .profiles import RIDGE

_CLOSE = 5.0  # nodes nearer than this along a stroke may be one node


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
        angles = [heading(graph.points, graph.links, graph.degree, end, graph.links[end, 0]) for end in ends.tolist()]
        ways, steps = np.stack([np.cos(angles), np.sin(angles)], 1), np.arange(0, 8, 0.5)
        shown = at_points(self.traces[1], graph.points[ends, None] + steps[:, None] * ways[:, None])
        reach = steps[(shown > 0.55 * shown[:, :1]).argmin(1)] - graph.width[ends] / 2
        graph.points[ends] += reach.clip(0)[:, None] * ways

    def connect(self) -> None:
        """Bridge the gap between two free ends, smoothly or with a corner."""
        self.used = build_bridges(self.graph, self.traces, self.costs, self.used, branching=False)

    def extend(self) -> None:
        """Carry a free end on to the stroke or junction ahead of it, which gains an arm."""
        self.used = build_bridges(self.graph, self.traces, self.costs, self.used, branching=True)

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
