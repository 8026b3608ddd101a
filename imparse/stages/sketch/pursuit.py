"""Phase 2: greedy pursuit. Candidates take pixels in the order of the bits that they save, with no spatial prior yet."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.runtime.kernel import kernel

from .blobs import Blob
from .candidates import Candidates, weigh
from .chains import Chains, starts_of
from .energy import Costs
from .proposals import Proposals

_MARGIN = 1.8  # a stroke takes the pixels this far beyond its outer steps
_SCRAP = 10  # points; an edge this short that runs into a ridge, or close beside a stroke, is only what is left of that
_DOUBT = 5  # points without merit are added to each candidate, so that long ones go first
_FREE, _BLOB = -1, -2


def pursue(rgb: np.ndarray, boundary: np.ndarray, proposals: Proposals, blobs: list[Blob], costs: Costs) -> Candidates:
    """The runs of the proposals that pay for themselves on pixels which no better one has taken."""
    candidates, merit = weigh(rgb, boundary, proposals, costs)
    chains, owners = candidates.chains, np.full(rgb.shape[:2], _FREE, np.int32)
    for blob in blobs:
        cv2.circle(owners, (round(blob.x), round(blob.y)), round(blob.shape.width / 2 + _MARGIN), _BLOB, -1)
    order = np.argsort(-(chains.sums(merit) - costs.stroke) / (chains.counts + _DOUBT), kind="stable")
    runs = _take(owners, chains.points, chains.starts, order, candidates.gain, candidates.support, candidates.width, costs.stroke)
    counts = runs[:, 1] - runs[:, 0]
    starts = starts_of(counts)
    kept = np.arange(starts[-1]) + np.repeat(runs[:, 0] - starts[:-1], counts)
    return Candidates(Chains(chains.points[kept], starts), *(values[kept] for values in candidates[1:]))


@kernel
def _take(
    owners: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    gain: np.ndarray,
    support: np.ndarray,
    width: np.ndarray,
    price: float,
) -> np.ndarray:
    """The first and last + 1 point of each accepted run. A point that finds its pixel taken hands its support to the owner."""
    runs, count = np.empty((len(points) // 3 + 1, 2), np.int64), 0
    for chain in order:
        first, last, total, best, before, after_ridge = starts[chain], 0, 0.0, 0.0, count, False
        berth = 5.0 if starts[chain + 1] - first <= _SCRAP and width[first] == 0 else 0.0
        for i in range(starts[chain], starts[chain + 1] + 1):
            owner = _BLOB
            if i < starts[chain + 1]:
                owner = _owner(owners, points, i, i + 1 if i == starts[chain] else i - 1, width[i] + berth)
                total += gain[i]
            if owner >= 0:
                support[owner] = max(support[owner], support[i])
            if owner == _FREE and total > best:
                best, last = total, i + 1
            if owner != _FREE or total < max(best - 4 * price, 0.0):
                at_ridge = owner >= 0 and width[owner] > 0
                if best > price and last - first > (_SCRAP if (at_ridge or after_ridge) and width[first] == 0 else 2):
                    runs[count, 0], runs[count, 1] = first, last
                    count += 1
                first, total, best, after_ridge = i + 1, 0.0, 0.0, at_ridge
        for run in range(before, count):
            for i in range(runs[run, 0], runs[run, 1]):
                _claim(owners, points, i, width[i] / 2 + _MARGIN)
    return runs[:count]


@kernel
def _owner(owners: np.ndarray, points: np.ndarray, i: int, neighbour: int, width: float) -> int:
    """Whoever has taken the pixel under point i, or one under the outer steps of its profile."""
    u, v = (points[neighbour, 1] - points[i, 1]) * width / 2, (points[i, 0] - points[neighbour, 0]) * width / 2
    for side in (0, -1, 1):
        row = min(max(int(points[i, 1] + side * v + 0.5), 0), owners.shape[0] - 1)
        owner = owners[row, min(max(int(points[i, 0] + side * u + 0.5), 0), owners.shape[1] - 1)]
        if owner != _FREE:
            return owner
    return _FREE


@kernel
def _claim(owners: np.ndarray, points: np.ndarray, i: int, reach: float) -> None:
    """Give point i the pixels within reach to which no accepted point is nearer."""
    x, y = points[i, 0], points[i, 1]
    for row in range(max(int(y - reach + 1), 0), min(int(y + reach) + 1, owners.shape[0])):
        for column in range(max(int(x - reach + 1), 0), min(int(x + reach) + 1, owners.shape[1])):
            owner = owners[row, column]
            limit = reach**2 if owner < 0 else min(reach**2, (points[owner, 0] - column) ** 2 + (points[owner, 1] - row) ** 2)
            if (x - column) ** 2 + (y - row) ** 2 < limit:
                owners[row, column] = i
