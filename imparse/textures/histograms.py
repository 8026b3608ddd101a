"""The statistics of a texture: the histogram of each filter's responses, kept as quantiles.

Responses are (filters, places) float32.
"""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

from imparse.runtime.kernel import vector_kernel

SCORES = np.linspace(-3.3, 3.3, 23)
SHARES = np.array([NormalDist().cdf(score) for score in SCORES])
"""The share of the responses below each quantile. They crowd in the tails, where edges and blades are."""
MASSES = np.gradient(SHARES) / np.gradient(SHARES).sum()
_BINS = 96


def quantiles_of(responses: np.ndarray) -> np.ndarray:
    return np.sort(responses)[:, (SHARES * responses.shape[1]).astype(int)]


def spread(quantiles: np.ndarray) -> np.ndarray:
    """Each histogram's standard deviation."""
    return np.sqrt((quantiles - (quantiles @ MASSES)[:, None]) ** 2 @ MASSES)


def distance(observed: np.ndarray, sampled: np.ndarray) -> np.ndarray:
    """For each filter, how far responses must move to turn one histogram into the other (Wasserstein's distance).

    It is relative to the spread of the two, so no filter counts more for being larger.
    """
    return np.sqrt((observed - sampled) ** 2 @ MASSES) / (np.hypot(spread(observed), spread(sampled)) + 1e-6)


def corrections(responses: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """Overwrite each response with what it lacks to be the target of the same rank."""
    _correct(responses, np.ascontiguousarray(quantiles, np.float32), SHARES)
    return responses


@vector_kernel
def _correct(responses: np.ndarray, quantiles: np.ndarray, shares: np.ndarray) -> None:
    counts = np.empty(_BINS + 1, np.int32)
    moves = np.empty(_BINS + 1, np.float32)
    for k in range(len(responses)):
        row = responses[k]
        low, high = _extremes(row)
        scale = np.float32((_BINS - 0.01) / (high - low + 1e-6))
        counts[:] = 0
        for i in range(len(row)):
            row[i] = (row[i] - low) * scale
        for i in range(len(row)):
            counts[np.uint32(row[i]) + 1] += 1
        below, j = 0, 0
        for edge in range(_BINS + 1):
            below += counts[edge]
            share = min(max((below + 0.5) / (len(row) + 1), shares[0]), shares[-1])
            while j < len(shares) - 2 and shares[j + 1] < share:
                j += 1
            along = (share - shares[j]) / (shares[j + 1] - shares[j])
            moves[edge] = quantiles[k, j] + along * (quantiles[k, j + 1] - quantiles[k, j]) - (low + edge / scale)
        for i in range(len(row)):
            left = np.uint32(row[i])
            row[i] = moves[left] + (row[i] - np.float32(left)) * (moves[left + 1] - moves[left])


@vector_kernel
def _extremes(row: np.ndarray) -> tuple[float, float]:
    low = high = row[0]
    for i in range(len(row)):
        low = row[i] if row[i] < low else low
        high = row[i] if row[i] > high else high
    return low, high
