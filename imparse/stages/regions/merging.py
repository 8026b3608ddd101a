"""Greedy merging across the weakest borders: the chain's start, and the hierarchy that its proposals follow."""

from __future__ import annotations

import numpy as np

from imparse.geometry.graphs import find_root
from imparse.runtime.kernel import kernel

_ROUNDS = 200


def merge_heights(pairs: np.ndarray, lengths: np.ndarray, cues: np.ndarray, areas: np.ndarray, smallest: float) -> np.ndarray:
    """For each edge, the threshold from 0 to 1 at which its two sides become one region.

    As the threshold rises, the smaller of two regions joins the other if their border is its weakest and the border's mean
    cue is below the threshold. A region under the area `smallest` has its borders weakened in proportion to its side.
    """
    return _merge_heights(
        np.array(pairs, np.int64), np.array(lengths, float), np.array(cues, float), np.array(areas, float), float(smallest)
    )


@kernel
def _merge_heights(pairs: np.ndarray, lengths: np.ndarray, cues: np.ndarray, areas: np.ndarray, smallest: float) -> np.ndarray:
    heights, parents = np.full(len(pairs), 1.0), np.arange(len(areas))
    twin, live = np.arange(len(pairs)), np.arange(len(pairs))  # twin: the edge that an edge has been pooled into
    weakest, strength = np.zeros(len(areas), np.int64), np.zeros(len(areas))
    count = len(pairs)
    round_ = 1
    while round_ < _ROUNDS:
        for edge in live[:count]:
            strength[pairs[edge, 0]] = strength[pairs[edge, 1]] = np.inf
        for edge in live[:count]:
            a, b = pairs[edge, 0], pairs[edge, 1]
            mean = cues[edge] / lengths[edge] * min(min(areas[a], areas[b]) / (smallest + 1e-9), 1.0) ** 0.5
            for side in (a, b):
                if mean < strength[side]:
                    strength[side], weakest[side] = mean, edge
        due = _ROUNDS  # the next round in which anything can merge
        for edge in live[:count]:
            a, b = pairs[edge, 0], pairs[edge, 1]
            small, large = (a, b) if areas[a] < areas[b] else (b, a)
            if weakest[small] != edge:
                continue
            due = min(due, int(strength[small] * _ROUNDS))
            if strength[small] < round_ / _ROUNDS and parents[a] == a and parents[b] == b:
                parents[small] = large
                areas[large] += areas[small]
        if due <= round_:
            count = _pool(pairs, lengths, cues, parents, twin, live[:count], heights, round_ / _ROUNDS)
        round_ = max(round_ + 1, due)
    for edge in range(len(pairs)):
        heights[edge] = heights[find_root(twin, edge)]
    return heights


@kernel
def _pool(
    pairs: np.ndarray,
    lengths: np.ndarray,
    cues: np.ndarray,
    parents: np.ndarray,
    twin: np.ndarray,
    live: np.ndarray,
    heights: np.ndarray,
    height: float,
) -> int:
    """Drop the edges inside a region and pool those between the same two. Returns how many remain at the front of `live`."""
    slots, count = np.full(2 * len(live) + 1, -1), 0
    for edge in live:
        a, b = find_root(parents, pairs[edge, 0]), find_root(parents, pairs[edge, 1])
        pairs[edge, 0], pairs[edge, 1] = a, b = min(a, b), max(a, b)
        slot = (a * 1000003 + b * 7919) % len(slots)
        while slots[slot] >= 0 and (pairs[slots[slot], 0] != a or pairs[slots[slot], 1] != b):
            slot = (slot + 1) % len(slots)
        if a == b:
            heights[edge] = height
        elif slots[slot] >= 0:
            twin[edge] = slots[slot]
            lengths[slots[slot]] += lengths[edge]
            cues[slots[slot]] += cues[edge]
        else:
            slots[slot] = live[count] = edge
            count += 1
    return count
