"""The sketch graph.

Every point of a stroke is a vertex with up to four links, so joining, branching and cutting change only a few entries. Nodes
are the vertices that do not simply carry a stroke on, and strokes are the paths between them.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from imparse.runtime.kernel import kernel

from .candidates import Candidates
from .chains import Chains
from .energy import Costs

ARM = 6  # links over which the direction of an arm is measured


class Graph(NamedTuple):
    """Values for each vertex. Those without links are no part of the sketch."""

    points: np.ndarray
    links: np.ndarray
    """(vertices, 4), of which the first `degree` count."""
    degree: np.ndarray
    kind: np.ndarray
    gain: np.ndarray
    support: np.ndarray
    width: np.ndarray
    bend: np.ndarray
    """The bits for the turn here, unless this is a node."""
    corner: np.ndarray
    """Whether strokes end here even with two arms."""
    leaves: np.ndarray
    """Whether this lies on the frame, where a stroke may end free of charge."""
    bridge: np.ndarray
    """Whether this is part of a bridge, which no other bridge may touch without a node."""


def graph_of(accepted: Candidates, costs: Costs) -> Graph:
    """One path for each accepted run, and spare vertices for the bridges that the operators build."""
    chains = accepted.chains
    used, spare = len(chains.points), 2 * len(chains) * (longest_gap(costs) + 1)
    index, links = np.arange(used), np.zeros((used + spare, 4), np.int64)
    links[:used, 0], links[:used, 1] = np.where(chains.place > 0, index - 1, index + 1), index + 1
    degree = 2 - (chains.place == 0) - (chains.remaining == 0)
    values = (chains.points, degree, *accepted[1:], costs.bend * _sudden_turns(chains) ** 2)
    points, *rest = (np.concatenate([value, np.zeros((spare, *value.shape[1:]), value.dtype)]) for value in values)
    return Graph(points, links, *rest, *np.zeros((3, len(links)), bool))


def longest_gap(costs: Costs) -> int:
    return round(7 + 4 * costs.zoom)


def _sudden_turns(chains: Chains) -> np.ndarray:
    """At each peak of curvature, the turn that an arc does not account for: an arc turns twice as far over twice the reach."""
    near, far = chains.turns(4), chains.turns(8)
    sharpness = abs(chains.turns(2) + near) + 1e-9 * chains.place
    peak = np.minimum(chains.place, chains.remaining) >= 3
    for reach in range(1, ARM):
        peak &= sharpness >= np.maximum(*chains.neighbours(sharpness, reach))
    return peak * np.minimum(1.35 * abs(near), 1.7 * np.maximum(2 * abs(near) - abs(far), abs(near) - 0.7)).clip(0)


def paths(graph: Graph) -> tuple[Chains, np.ndarray]:
    """The strokes from node to node, and the vertex of each of their points."""
    vertices, starts = _walk(graph.links, graph.degree, graph.corner)
    return Chains(graph.points.take(vertices, 0), starts), vertices


@kernel
def _walk(links: np.ndarray, degree: np.ndarray, corner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    vertices, starts = np.empty(4 * len(links), np.int64), np.zeros(2 * len(links) + 1, np.int64)
    done, size, count = np.zeros(len(links), np.bool_), 0, 0
    for loops in range(2):
        for start in range(len(links)):
            if done[start] or (degree[start] == 2 and not corner[start] and not loops):
                continue
            for arm in range(degree[start]):
                before, here = start, links[start, arm]
                if done[here]:
                    continue
                vertices[size], vertices[size + 1] = start, here
                size += 2
                while here != start and degree[here] == 2 and not corner[here]:
                    done[here] = True
                    before, here = here, links[here, 0] + links[here, 1] - before
                    vertices[size] = here
                    size += 1
                count += 1
                starts[count] = size
            done[start] = True
    return vertices[:size], starts[: count + 1]


@kernel
def heading(points: np.ndarray, links: np.ndarray, degree: np.ndarray, vertex: int, towards: int) -> float:
    """The angle at which the arm through the neighbour `towards` arrives at a vertex."""
    before, here = vertex, towards
    for _ in range(ARM - 1):
        if degree[here] == 2:
            before, here = here, links[here, 0] + links[here, 1] - before
    return math.atan2(points[vertex, 1] - points[here, 1], points[vertex, 0] - points[here, 0])


@kernel
def wrapped(angle: float) -> float:
    return angle - 2 * math.pi * math.floor(angle / (2 * math.pi) + 0.5)


@kernel
def link(links: np.ndarray, degree: np.ndarray, a: int, b: int) -> None:
    links[a, degree[a]], links[b, degree[b]] = b, a
    degree[a] += 1
    degree[b] += 1


@kernel
def unlink(links: np.ndarray, degree: np.ndarray, a: int, b: int) -> None:
    for _ in range(2):
        degree[a] -= 1
        for arm in range(degree[a]):
            if links[a, arm] == b:
                links[a, arm] = links[a, degree[a]]
        a, b = b, a
