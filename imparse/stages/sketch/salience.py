"""How likely a person would draw each stroke as a boundary."""

from __future__ import annotations

import numpy as np

from .chains import Chains
from .graph import Graph, paths

_SHORTEST = 8  # points on each side of a joint
_CHANGE = 0.6  # the squared error in support that a joint must remove


def add_joints(graph: Graph, zoom: float) -> None:
    """Cut strokes where the boundary cue along them changes much, since a stroke has one salience."""
    for _ in range(2):
        chains, vertices = paths(graph)
        if not len(chains):
            return
        support = graph.support[vertices]
        excess = np.cumsum(support - chains.spread(chains.means(support)))
        removed = excess**2 * (1 / (chains.place + 1) + 1 / np.maximum(chains.remaining, 1))
        removed *= np.minimum(chains.place, chains.remaining) >= _SHORTEST * zoom
        best = removed == chains.spread(np.maximum.reduceat(removed, chains.starts[:-1]))
        graph.corner[vertices[best & (removed > _CHANGE * zoom)]] = True


def saliences(graph: Graph, chains: Chains, vertices: np.ndarray) -> np.ndarray:
    """The cue is blurred over the pixels where people might put the line, so its crest understates the chance of the whole."""
    return 1 - (1 - chains.means(graph.support[vertices]).clip(0, 1)) ** 2
