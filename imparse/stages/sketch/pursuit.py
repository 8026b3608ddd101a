"""Phase 2: greedy pursuit. Candidates take pixels in the order of the bits that they save, with no spatial prior yet."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from imparse.kernel import kernel

from .blobs import Blob
from .chains import Chains, starts_of
from .costs import Costs
from .profiles import EDGE, MULTI_RIDGE, RIDGE, Strips, dictionary
from .proposals import Proposals, read

_PIECE = 7.0  # pixels of stroke in one primitive
_LENGTH_COSTS = np.array([1.0, 1.25, 3.0])  # by kind, relative to an edge
_MARGIN = 1.8  # a stroke takes the pixels this far beyond its outer steps
_OFF_CREST = 0.45  # of the boundary cue counts for a stroke that does not follow its crest
_FREE, _BLOB = -1, -2


class Candidates(NamedTuple):
    """Chains, with values for each of their points."""

    chains: Chains
    kind: np.ndarray
    gain: np.ndarray
    """The bits that the point saves, less those that it costs."""
    support: np.ndarray
    """The boundary cue that the point accounts for."""
    reach: np.ndarray


def pursue(rgb: np.ndarray, boundary: np.ndarray, proposals: Proposals, blobs: list[Blob], costs: Costs) -> Candidates:
    """The runs of the proposals that pay for themselves on pixels which no better one has taken."""
    candidates, merit = _candidates(rgb, boundary, proposals, costs)
    chains, owners = candidates.chains, np.full(rgb.shape[:2], _FREE, np.int32)
    for blob in blobs:
        cv2.circle(owners, (round(blob.x), round(blob.y)), round(blob.shape.width / 2 + _MARGIN), _BLOB, -1)
    price = 0.4 * costs.nodes[1]
    order = np.argsort(-(chains.sums(merit) - price) / (chains.counts + 2), kind="stable")
    runs = _take(owners, chains.points, chains.starts, order, candidates.gain, candidates.support, candidates.reach, price)
    counts = runs[:, 1] - runs[:, 0]
    starts = starts_of(counts)
    kept = np.arange(starts[-1]) + np.repeat(runs[:, 0] - starts[:-1], counts)
    return Candidates(Chains(chains.points[kept], starts), *(values[kept] for values in candidates[1:]))


def _candidates(rgb: np.ndarray, boundary: np.ndarray, proposals: Proposals, costs: Costs) -> tuple[Candidates, np.ndarray]:
    """Also each point's merit, by which rivals for the same pixels are ranked: its gain if it stood for the whole cue nearby."""
    edges, ridges = Chains.joined([proposals.contours, proposals.edges]), proposals.ridges
    fits = [
        _fitted(rgb, edges, [EDGE], proposals.clutter, costs),
        _fitted(rgb, ridges, [RIDGE, MULTI_RIDGE], proposals.clutter, costs),
    ]
    kind, gain, width = (np.concatenate(values) for values in zip(*fits, strict=True))
    chains, count = Chains.joined([edges, ridges]), len(proposals.cue)
    support = (_OFF_CREST * read(boundary, chains.points)).astype(np.float64)
    support[:count] = proposals.cue
    nearby = 0.8 * read(cv2.dilate(boundary, np.ones((5, 5), np.uint8)), chains.points)
    nearby[:count] = proposals.cue + 0.05
    nearby[len(edges.points) :] *= 1.15
    return Candidates(
        chains, kind, gain + costs.cue_weight * support, support, width / 2 + _MARGIN
    ), gain + costs.cue_weight * nearby


def _fitted(rgb: np.ndarray, chains: Chains, kinds: list[int], clutter: np.ndarray, costs: Costs) -> tuple[np.ndarray, ...]:
    """For each point: the kind that suits its chain best, and the net bits and width of the best shape for its primitive."""
    if not len(chains):
        return np.zeros(0, np.int64), np.zeros(0), np.zeros(0)
    strips = Strips.along(rgb, chains, kinds[0], _PIECE)
    floor = costs.texture_floor(read(clutter, chains.points[(strips.bounds[1:] + strips.bounds[:-1]) // 2]))
    gains, widths = [], []
    for kind in kinds:
        savings = dictionary(kind).savings(strips.means, strips.squares, floor) * _two_sided(strips, kind)
        gains.append(costs.fit_weight * savings.max(1) - costs.length * _LENGTH_COSTS[kind])
        widths.append(np.array([shape.width for shape in dictionary(kind).shapes])[savings.argmax(1)])
    choice = np.repeat(np.add.reduceat(gains, strips.starts[:-1], axis=1).argmax(0), np.diff(strips.starts))
    gain, width = (np.choose(choice, values) for values in (gains, widths))
    return tuple(np.repeat(values, np.diff(strips.bounds)) for values in (np.array(kinds)[choice], gain, width))


def _two_sided(strips: Strips, kind: int) -> np.ndarray | float:
    """(pieces, shapes) from 0 to 1: whether the steps alternate and are of like height, so that no simpler profile would do."""
    if kind == EDGE:
        return 1.0
    jumps = np.diff(dictionary(kind).solvers, axis=1).transpose(1, 2, 0)
    steps = [(strips.means.reshape(-1, len(jump)) @ jump).reshape(3, -1, jump.shape[1]) for jump in jumps]
    weakest = np.min([-(a * b).sum(0) for a, b in pairwise(steps)], 0)
    return (2.2 * weakest / (np.max([(step**2).sum(0) for step in steps], 0) + 1) - 0.3).clip(0, 1)


@kernel
def _take(
    owners: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    order: np.ndarray,
    gain: np.ndarray,
    support: np.ndarray,
    reach: np.ndarray,
    price: float,
) -> np.ndarray:
    """The first and last + 1 point of each accepted run. A point that finds its pixel taken hands its support to the owner."""
    rows, columns = owners.shape
    runs, count = np.empty((len(points) // 3 + 1, 2), np.int64), 0
    for chain in order:
        first, last, total, best, before = starts[chain], 0, 0.0, 0.0, count
        for i in range(starts[chain], starts[chain + 1] + 1):
            owner = _BLOB
            if i < starts[chain + 1]:
                owner = owners[min(max(int(points[i, 1] + 0.5), 0), rows - 1), min(max(int(points[i, 0] + 0.5), 0), columns - 1)]
                total += gain[i]
            if owner >= 0:
                support[owner] = max(support[owner], support[i])
            if owner == _FREE and total > best:
                best, last = total, i + 1
            if owner != _FREE or total < max(best - 4 * price, 0.0):
                if best > price and last - first > 2:
                    runs[count, 0], runs[count, 1] = first, last
                    count += 1
                first, total, best = i + 1, 0.0, 0.0
        for run in range(before, count):
            for i in range(runs[run, 0], runs[run, 1]):
                _claim(owners, points, i, reach[i])
    return runs[:count]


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
