"""Swendsen-Wang cuts (Barbu and Zhu): relabel a random cluster of a graph's nodes in one move.

Each edge between nodes of one label is switched on with its bond probability, and the cluster is what hangs together with a
seed. The chance of growing it differs between the two states only by the edges that had to stay off, so the Hastings ratio is
`log_cut(new label) - log_cut(old label)`, plus the ratio of choosing the labels.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from imparse.runtime.kernel import lean_kernel


class Adjacency(NamedTuple):
    """An undirected graph: node i has the `neighbours` and `edges` from `starts[i]` up to `starts[i + 1]`."""

    starts: np.ndarray
    neighbours: np.ndarray
    edges: np.ndarray


def adjacency(count: int, pairs: np.ndarray) -> Adjacency:
    """The graph of `count` nodes whose edge e joins `pairs[e]`."""
    pairs = np.asarray(pairs, np.int64).reshape(-1, 2)
    order = np.argsort(pairs.ravel(), kind="stable")
    starts = np.concatenate([[0], np.bincount(pairs.ravel(), minlength=count).cumsum()])
    return Adjacency(starts, pairs[:, ::-1].ravel()[order], order // 2)


@lean_kernel
def grow_cluster(
    rng: np.random.Generator,
    graph: Adjacency,
    bonds: np.ndarray,
    labels: np.ndarray,
    seed: int,
    cluster: np.ndarray,
    member: np.ndarray,
) -> int:
    """Fill `cluster` with the nodes bonded to `seed` and return their number. They stay marked in `member`."""
    cluster[0], member[seed] = seed, True
    done, size = 0, 1
    while done < size:
        node = cluster[done]
        done += 1
        for slot in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.neighbours[slot]
            if labels[other] == labels[seed] and not member[other] and rng.random() < bonds[graph.edges[slot]]:
                cluster[size], member[other] = other, True
                size += 1
    return size


@lean_kernel
def log_cut(
    graph: Adjacency, bonds: np.ndarray, labels: np.ndarray, cluster: np.ndarray, size: int, member: np.ndarray, label: int
) -> float:
    """The log probability that every edge from the cluster to the other nodes of `label` is off."""
    total = 0.0
    for node in cluster[:size]:
        for slot in range(graph.starts[node], graph.starts[node + 1]):
            other = graph.neighbours[slot]
            if labels[other] == label and not member[other]:
                total += math.log1p(-bonds[graph.edges[slot]])
    return total
