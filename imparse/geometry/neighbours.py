"""Which points lie near which, in time linear in the points and the pairs."""

from __future__ import annotations

import numpy as np


def runs(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For runs of these lengths laid end to end: the run that each item belongs to, and its place within it."""
    run = np.repeat(np.arange(len(counts)), counts)
    return run, np.arange(len(run)) - (np.cumsum(counts) - counts)[run]


def near_pairs(points: np.ndarray, others: np.ndarray, radius: float) -> tuple[np.ndarray, np.ndarray]:
    """Indices into `points` and into `others` of every pair at most `radius` apart."""
    stride = 1 << 24
    cells, other_cells = (np.floor(p / radius).astype(np.int64) @ np.array([1, stride]) for p in (points, others))
    order = np.argsort(other_cells, kind="stable")
    rows = (cells[:, None] + np.array([-stride, 0, stride])).ravel()
    first, last = np.searchsorted(other_cells[order], [rows - 1, rows + 2])
    row, place = runs(last - first)
    a, b = row // 3, order[first[row] + place]
    near = (points[:, 0][a] - others[:, 0][b]) ** 2 + (points[:, 1][a] - others[:, 1][b]) ** 2 <= radius**2
    return a[near], b[near]


def cheapest(keys: np.ndarray, costs: np.ndarray, count: int = 1) -> np.ndarray:
    """Indices of the `count` lowest costs under each key, in the order of the keys."""
    order = np.lexsort((costs, keys))
    return order[np.arange(len(order)) - np.searchsorted(keys[order], keys[order]) < count]
