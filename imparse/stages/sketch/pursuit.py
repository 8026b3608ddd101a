"""Phase 2: greedy pursuit. Candidates take pixels in the order of the bits that they save, with no spatial prior yet."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.kernel import kernel

from .blobs import Blob
from .chains import Chains, starts_of
from .costs import Costs
from .profiles import EDGE, MULTI_RIDGE, RIDGE, Strips, dictionary
from .proposals import Proposals, read, typical

_PIECE = 5.0  # pixels of stroke in one primitive
_LENGTH_COSTS = np.array([1.0, 1.0, 2.0])  # by kind, relative to an edge
_MARGIN = 1.8  # a stroke takes the pixels this far beyond its outer steps
_OFF_CREST = 0.7  # of the boundary cue counts for a stroke that does not follow its crest
_SCRAP = 10  # points; an edge this short that runs into a ridge, or close beside a stroke, is only what is left of that
_LUMA = np.array([0.299, 0.587, 0.114])
_RIVAL_CUE = 3.0  # the cue counts this much more between rivals, since a contour that loses pixels is broken
_PEN_LINE = (14.0, 22.0)  # the bits that a pixel of ridge saves, from an ordinary one to a clean one
_CHANCE_LENGTH = 16
_WIGGLE = 0.5  # of the cost of a sudden turn is paid at each point of a winding stroke, as it needs more points
_CLEAR_LINE, _LINE_PREFERENCE = 14.0, 1.8  # a ridge that saves this many bits stands for two edges, and ranks nearly so
_RIM = 4.0
_FREE, _BLOB = -1, -2


class Candidates(NamedTuple):
    """Chains, with values for each of their points."""

    chains: Chains
    kind: np.ndarray
    gain: np.ndarray
    """The bits that the point saves, less those that it costs."""
    support: np.ndarray
    """The boundary cue that the point accounts for."""
    width: np.ndarray


def pursue(rgb: np.ndarray, boundary: np.ndarray, proposals: Proposals, blobs: list[Blob], costs: Costs) -> Candidates:
    """The runs of the proposals that pay for themselves on pixels which no better one has taken."""
    candidates, merit = _candidates(rgb, boundary, proposals, costs)
    chains, owners = candidates.chains, np.full(rgb.shape[:2], _FREE, np.int32)
    for blob in blobs:
        cv2.circle(owners, (round(blob.x), round(blob.y)), round(blob.shape.width / 2 + _MARGIN), _BLOB, -1)
    price = costs.stroke
    order = np.argsort(-(chains.sums(merit) - price) / (chains.counts + _PIECE), kind="stable")
    runs = _take(owners, chains.points, chains.starts, order, candidates.gain, candidates.support, candidates.width, price)
    counts = runs[:, 1] - runs[:, 0]
    starts = starts_of(counts)
    kept = np.arange(starts[-1]) + np.repeat(runs[:, 0] - starts[:-1], counts)
    return Candidates(Chains(chains.points[kept], starts), *(values[kept] for values in candidates[1:]))


def _candidates(rgb: np.ndarray, boundary: np.ndarray, proposals: Proposals, costs: Costs) -> tuple[Candidates, np.ndarray]:
    """Also each point's merit, which ranks rivals for the same pixels."""
    edges, ridges = Chains.joined([proposals.contours, proposals.edges]), proposals.ridges
    fits = [_fitted(rgb, edges, [EDGE], proposals, costs), _fitted(rgb, ridges, [RIDGE, MULTI_RIDGE], proposals, costs)]
    kind, saving, width = (np.concatenate(values) for values in zip(*fits, strict=True))
    chains, count = Chains.joined([edges, ridges]), len(proposals.cue)
    normals = np.concatenate([edges.normals, ridges.normals])
    gain = costs.fit_weight * saving - costs.length * _LENGTH_COSTS[kind]
    gain[count:] -= _WIGGLE * costs.bend * chains.turns(3)[count:].clip(-0.8, 0.8) ** 2
    gain[_along_frame(chains.points, normals, boundary.shape)] = -1e6
    fitting = (gain / (costs.length + 1e-9)).clip(0, 1)
    gain -= costs.cue_weight * read(typical(255 * boundary), chains.points) / 255  # what a texture raises by chance
    support = _OFF_CREST * fitting * read(boundary, chains.points)
    covered = fitting * _covered_cue(boundary, chains.points, normals * width[:, None] / 2, saving, kind)
    support[:count] = covered[:count] = proposals.cue
    merit = (
        gain * np.where((kind != EDGE) & (saving > _CLEAR_LINE), _LINE_PREFERENCE, 1) + _RIVAL_CUE * costs.cue_weight * covered
    )
    return Candidates(chains, kind, gain + costs.cue_weight * support, support, width), merit


def _covered_cue(boundary: np.ndarray, points: np.ndarray, aside: np.ndarray, saving: np.ndarray, kind: np.ndarray) -> np.ndarray:
    """The cue that a point could stand for in place of a contour.

    Where the cue follows the flanks of a ridge, people outline it, as they do a leg. Only a clean pen line is then one stroke.
    """
    peaks = cv2.dilate(boundary, None)
    centre, left, right = (read(peaks, points + side * aside) for side in (0, -1, 1))
    flanks = np.maximum(left, right)
    clean = ((saving - _PEN_LINE[0]) / (_PEN_LINE[1] - _PEN_LINE[0])).clip(0, 1)
    on_crest = (centre > 0.9 * flanks) * (2 * saving / _CLEAR_LINE - 0.3).clip(0, 1)
    return np.where(kind == EDGE, 0.7 * centre, np.maximum(centre * on_crest, clean * np.maximum(centre, flanks)))


def _along_frame(points: np.ndarray, normals: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Scanners and cameras leave a dark or bright rim, which is no part of the scene."""
    room = np.minimum(points, np.array(shape[::-1]) - 1 - points)
    near = (room < _RIM) & ((abs(normals) > 0.94) | (room[:, ::-1] < 2 * _RIM))
    return near[:, 0] | near[:, 1]


def _fitted(rgb: np.ndarray, chains: Chains, kinds: list[int], proposals: Proposals, costs: Costs) -> tuple[np.ndarray, ...]:
    """For each point: the kind that suits its chain best, and the bits saved and width of the best shape for its primitive."""
    if not len(chains):
        return np.zeros(0, np.int64), np.zeros(0), np.zeros(0)
    strips = Strips.along(rgb, chains, kinds[0], _PIECE)
    middles = chains.points[(strips.bounds[1:] + strips.bounds[:-1]) // 2]
    # A texture makes short lines by chance, but no long ones.
    chance = np.repeat((_CHANCE_LENGTH / chains.counts).clip(0.35, 1.2), np.diff(strips.starts))
    floor, ground = costs.texture_floor(chance * read(proposals.clutter, middles)), read(proposals.ground, middles)
    saved, widths = [], []
    for kind in kinds:
        words = dictionary(kind)
        savings = words.savings(strips.means, strips.squares, floor)
        best = savings.argmax(1)
        colours = np.einsum("pbt,cpt->bpc", words.solvers[best], strips.means) + 128
        saved.append(savings.max(1) * _plausibility(colours, ground))
        widths.append(np.array([shape.width for shape in words.shapes])[best])
    gains = costs.fit_weight * np.array(saved) - costs.length * _LENGTH_COSTS[kinds, None]
    choice = np.repeat(np.add.reduceat(gains, strips.starts[:-1], axis=1).argmax(0), np.diff(strips.starts))
    saving, width = (np.choose(choice, values) for values in (saved, widths))
    return tuple(np.repeat(values, np.diff(strips.bounds)) for values in (np.array(kinds)[choice], saving, width))


def _plausibility(colours: np.ndarray, ground: np.ndarray) -> np.ndarray | float:
    """From 0 to 1 for (bands, pieces, 3) colours: whether they make lines.

    Their steps must alternate and be of like height, or a simpler profile would do. And a line must differ from the ground
    around, or it is only the gap between two other things.
    """
    if len(colours) == 2:
        return 1.0
    steps = np.diff(colours, axis=0)
    alternating = -(steps[1:] * steps[:-1]).sum(2).max(0)
    line, sides = abs(colours[1] @ _LUMA - ground), abs((colours[0] + colours[-1]) / 2 @ _LUMA - ground)
    apart = ((line + 8) / (sides + 8)).clip(0, 1)
    return apart * (2.5 * alternating / ((steps**2).sum(2).max(0) + 1) - 0.3).clip(0, 1)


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
