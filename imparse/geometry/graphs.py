"""Graphs over labels: which touch, and which hang together."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.runtime.kernel import kernel, lean_kernel


class Contacts(NamedTuple):
    pairs: np.ndarray
    """(edges, 2): the positive labels that touch, the smaller first."""
    cracks: np.ndarray
    """(n, 2): the flat indices of the two pixels at each step of a border."""
    edge_of: np.ndarray
    """(n,): the edge that each crack belongs to."""


def contacts(labels: np.ndarray) -> Contacts:
    flat, columns, count = labels.ravel(), labels.shape[1], int(labels.max()) + 1
    across, down = np.flatnonzero(flat[:-1] != flat[1:]), np.flatnonzero(flat[:-columns] != flat[columns:])
    across = across[across % columns != columns - 1]
    cracks = np.stack([np.r_[across, down], np.r_[across + 1, down + columns]], 1)
    a, b = flat[cracks].T.astype(np.int64)
    opaque = (a > 0) & (b > 0)
    codes, edge_of = np.unique((np.minimum(a, b) * count + np.maximum(a, b))[opaque], return_inverse=True)
    return Contacts(np.stack([codes // count, codes % count], 1), cracks[opaque], edge_of)


@lean_kernel
def find_root(parents: np.ndarray, node: int) -> int:
    """The root of `node` in a union-find forest, shortening the path on the way."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


@kernel
def merged(count: int, pairs: np.ndarray, joined: np.ndarray) -> np.ndarray:
    """Labels from 0, in order of first appearance, for the nodes that the `joined` edges connect."""
    parents, labels, used = np.arange(count), np.empty(count, np.int64), 0
    for edge in range(len(pairs)):
        if joined[edge]:
            a, b = find_root(parents, pairs[edge, 0]), find_root(parents, pairs[edge, 1])
            parents[max(a, b)] = min(a, b)
    for node in range(count):
        labels[node] = used if parents[node] == node else labels[parents[node]]
        used += parents[node] == node
    return labels
