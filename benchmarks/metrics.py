"""The field's standard quality measures, on plain arrays."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import maximum_flow
from scipy.spatial import cKDTree


def f_measure(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return 2 * precision * recall / np.maximum(precision + recall, 1e-12)


def _match(found: cKDTree, truth: cKDTree, radius: float) -> np.ndarray:
    """Indices of the found pixels in a largest one-to-one matching within `radius`."""
    pairs = found.sparse_distance_matrix(truth, radius, output_type="ndarray")
    n, m = found.n, truth.n
    source, sink = n + m, n + m + 1
    tails = np.concatenate([pairs["i"], np.full(n, source), n + np.arange(m)])
    heads = np.concatenate([n + pairs["j"], np.arange(n), np.full(m, sink)])
    network = csr_matrix((np.ones(len(tails), np.int32), (tails, heads)), shape=(sink + 1, sink + 1))
    flow = maximum_flow(network, source, sink).flow
    row = slice(flow.indptr[source], flow.indptr[source + 1])
    return flow.indices[row][flow.data[row] > 0]


def boundary_counts(found: np.ndarray, truths: list[cKDTree], radius: float) -> np.ndarray:
    """BSDS counts for a thin boundary map: matched found, found, matched truth, truth."""
    total = sum(truth.n for truth in truths)
    points = np.argwhere(found)
    if len(points) == 0:
        return np.array([0, 0, 0, total])
    tree = cKDTree(points)
    matches = [_match(tree, truth, radius) for truth in truths]
    return np.array([len(np.unique(np.concatenate(matches))), len(points), sum(map(len, matches)), total])


def best_f(counts: np.ndarray) -> float:
    """The best F along a curve of `boundary_counts` rows, interpolating between thresholds."""
    counts = counts[counts[:, 1] > 0]
    if len(counts) == 0:
        return 0.0
    steps = np.linspace(0, len(counts) - 1, 20 * len(counts))
    precision = np.interp(steps, np.arange(len(counts)), counts[:, 0] / counts[:, 1])
    recall = np.interp(steps, np.arange(len(counts)), counts[:, 2] / counts[:, 3])
    return float(f_measure(precision, recall).max())


def contingency(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Pixel counts for each pair of labels that occur in `a` (rows) and `b` (columns)."""
    rows, columns = (np.unique(labels.ravel(), return_inverse=True)[1] for labels in (a, b))
    shape = rows.max() + 1, columns.max() + 1
    return np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape).astype(float)


def partition_scores(found: np.ndarray, truth: np.ndarray) -> tuple[float, float, float]:
    """Covering of `truth`, Rand index, and variation of information in bits."""
    return table_scores(contingency(truth, found))


def table_scores(joint: np.ndarray) -> tuple[float, float, float]:
    """`partition_scores` from the pixel counts of each true (row) and found (column) label."""
    n, rows, columns = joint.sum(), joint.sum(1), joint.sum(0)
    overlap = joint / (rows[:, None] + columns[None] - joint)
    covering = (rows * overlap.max(1)).sum() / n
    rand = 1 - ((rows**2).sum() + (columns**2).sum() - 2 * (joint**2).sum()) / (n * (n - 1))
    variation = 2 * _entropy(joint / n) - _entropy(rows / n) - _entropy(columns / n)
    return float(covering), float(rand), float(variation)


def _entropy(p: np.ndarray) -> float:
    p = p[p > 0]
    return float(-(p * np.log2(p)).sum())


def iou(a: np.ndarray, b: np.ndarray) -> float:
    return float((a & b).sum() / max((a | b).sum(), 1))


def angle_degrees(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The angle between two arrays of 3-vectors; 90 where either has no direction."""
    lengths = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    cosine = np.nan_to_num((a * b).sum(-1) / np.maximum(lengths, 1e-12))
    return np.degrees(np.arccos(cosine.clip(-1, 1)))
