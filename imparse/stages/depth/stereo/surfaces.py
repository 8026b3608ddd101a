"""The two levels in turn: type the strokes, fill surfaces in between them, type them again, and settle each pixel."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.kernel import kernel, lean_kernel, vector_kernel
from imparse.stages.cues.stage import Cues

from ..contours.primitives import Primitives, find_primitives
from ..contours.segments import Segments, pixels
from ..settings import DepthSettings
from . import semiglobal
from .costs import MARGIN
from .fusion import Evidence
from .matching import Matches, filled_from_behind, without_speckles
from .patches import find_patches
from .planes import planar_disparity
from .settings import Smoothness
from .walls import Walls

_HIDDEN = 10  # over a typical match: the cost of an unmatched pixel at a disparity that the right view could not show
_SPOILT = 15  # over that: the most it costs at any other, since gloss or noise may have spoilt its match
_CLEAR = 600  # the margin of a first match that is fully trusted
_BETWEEN_PATCHES = Smoothness(floor=0.05)
_LAST_PASS = Smoothness(step=40, jump=500, ground=1, contrast=5, floor=0.1)
_SPECKLE = 30  # pixels of one surface that make its first matches count; an unconfirmed one needs twice as many


def fill(
    matches: Matches, rgb: np.ndarray, segments: Segments, cues: Cues, settings: DepthSettings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, Primitives]:
    """Dense disparity, counted from `matches.lowest`; its confidence; and the 3D sketch. The costs are used up."""
    costs, first, stereo = matches.costs, matches.disparity, settings.stereo
    known = without_speckles(first, matches.agreed, _SPECKLE)
    axis = _stroke_disparities(segments, costs)
    _excuse_unmatched(costs, known, matches.backwards, matches.lowest, _typical_cost(costs, first, known) + _HIDDEN)

    def misfit(at: tuple[np.ndarray, np.ndarray], disparity: np.ndarray) -> np.ndarray:
        return costs[*at, (disparity + 0.5).astype(np.intp).clip(0, costs.shape[2] - 1)]

    def walls_on(dense: np.ndarray) -> Walls:
        return Walls.of(find_primitives(segments, dense, axis, misfit, cues.figure, settings.contours, rng), first.shape)

    rough, trust = filled_from_behind(first, known), known * np.minimum(matches.margin / _CLEAR, 1)
    own, boundary = _own_evidence(matches.contrasts), np.pad(resized(cues.boundary, first.shape[::-1]).clip(0, 1), (0, 1), "edge")
    evidence = Evidence(costs, own, first, trust, matches.lowest + costs.shape[2])
    strength = semiglobal.links(matches.contrasts, _BETWEEN_PATCHES) * (1 - boundary) ** stereo.boundary
    if stereo.strokes:
        walls = walls_on(rough)
        evidence, rough = _bounded(evidence, rough, walls, stereo.control)
        strength = walls.weakened(strength, stereo)
    planar = planar_disparity(find_patches(rgb, rough, known, strength, stereo.patch), evidence, stereo, rng)

    walls, strength = walls_on(planar), semiglobal.links(matches.contrasts, _LAST_PASS)
    if stereo.strokes:
        planar, strength = walls.trimmed(planar), walls.cut(strength)
    _draw_towards(costs, planar, np.float32(stereo.plane))
    disparity, _ = semiglobal.winners(semiglobal.aggregated(costs, strength, _LAST_PASS))
    disparity = _tidied(disparity, known & (abs(disparity - first) < 1), rgb)
    return disparity, _confidence(disparity, first, trust), walls.primitives


def _bounded(evidence: Evidence, rough: np.ndarray, walls: Walls, control: float) -> tuple[Evidence, np.ndarray]:
    """The evidence and the rough disparity under the 3D sketch.

    An occluding edge belongs to its front wing, so there its evidence counts in full, and behind it spilt matches do not count.
    """
    trimmed, (placed, level) = walls.trimmed(rough), walls.controls()
    weights, disparity, trust = evidence.weights.copy(), evidence.disparity.copy(), evidence.trust * (trimmed == rough)
    weights[walls.fronts()] = 1
    trust[placed], disparity[placed], trimmed[placed] = control * (1 - evidence.weights[placed]), level, level
    return evidence._replace(weights=weights, disparity=disparity, trust=trust), trimmed


def _stroke_disparities(segments: Segments, costs: np.ndarray) -> np.ndarray:
    """Where each segment's own pixels match best. NaN if it runs along the rows, or matches about as well elsewhere."""
    best, margin = semiglobal.winners(costs[pixels(segments.points, costs.shape)].sum(1, dtype=np.int16)[None])
    return np.where((abs(segments.normals[..., 0]).mean(1) > 0.5) & (margin[0] > 5 * segments.points.shape[1]), best[0], np.nan)


def _own_evidence(contrasts: np.ndarray) -> np.ndarray:
    """How far each pixel's cost is its own, up to 1. A blank pixel beside a strong edge matches wherever that edge does."""
    local = cv2.blur(np.maximum(contrasts[0], contrasts[1]), (2, 2), anchor=(0, 0))[:-1, :-1] + 1
    return np.minimum(2 * local / cv2.dilate(local, np.ones((2 * MARGIN + 1,) * 2, np.uint8)), 1)


def _typical_cost(costs: np.ndarray, disparity: np.ndarray, known: np.ndarray) -> int:
    """The mean over a sample of the known matches, which grows with the views' noise."""
    some = np.s_[::4, ::4]
    paid = np.take_along_axis(costs[some], np.rint(disparity[some][..., None]).astype(int), 2)[known[some]]
    return int(paid.sum()) // max(len(paid), 1)


@lean_kernel
def _excuse_unmatched(costs: np.ndarray, known: np.ndarray, backwards: np.ndarray, lowest: int, hidden: int) -> None:
    """An unmatched pixel need not resemble its partner if that lies outside the right view, or shows something nearer."""
    rows, columns, count = costs.shape
    for y in range(rows):
        for x in range(columns):
            for d in range(0 if known[y, x] else count):
                partner = x - lowest - d
                shown = 0 <= partner < columns and backwards[y, partner] <= d + 1
                costs[y, x, d] = min(costs[y, x, d], hidden + _SPOILT) if shown else hidden


@vector_kernel
def _draw_towards(costs: np.ndarray, planar: np.ndarray, weight: np.float32) -> None:
    for y in range(costs.shape[0]):
        for x in range(costs.shape[1]):
            level = planar[y, x]
            for d in range(costs.shape[2]):
                costs[y, x, d] += np.int32(weight * min(abs(np.float32(np.int32(d)) - level), np.float32(2)))


def _near_jumps(disparity: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 3


def _tidied(disparity: np.ndarray, confirmed: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Without small islands that no match confirms, and with each pixel at a jump on the side that it resembles."""
    disparity = filled_from_behind(
        disparity, confirmed | without_speckles(disparity, np.ones_like(confirmed), 2 * _SPECKLE, gap=1.7)
    )
    weights, votes = np.exp(np.arange(3 * 256) / -30), np.zeros((2, int(disparity.max()) + 2))
    return cv2.medianBlur(_weighted_median(disparity, rgb, _near_jumps(disparity), weights, votes), 3)


@kernel
def _weighted_median(
    disparity: np.ndarray, rgb: np.ndarray, chosen: np.ndarray, weights: np.ndarray, votes: np.ndarray
) -> np.ndarray:
    """Over 7 x 7 pixels, weighted by their difference in colour. A pixel that is near the median keeps its own value."""
    result, (rows, columns) = disparity.copy(), disparity.shape
    for y in range(rows):
        for x in range(columns):
            if not chosen[y, x]:
                continue
            left, low, high = 0.0, votes.shape[1], 0
            for i in range(max(y - 3, 0), min(y + 4, rows)):
                for j in range(max(x - 3, 0), min(x + 4, columns)):
                    apart, whole = 0, int(disparity[i, j] + 0.5)
                    for channel in range(3):
                        apart += int(abs(np.int32(rgb[y, x, channel]) - np.int32(rgb[i, j, channel])))
                    votes[0, whole] += weights[apart]
                    votes[1, whole] += weights[apart] * disparity[i, j]
                    left, low, high = left + weights[apart] / 2, min(low, whole), max(high, whole)
            for whole in range(low, high + 1):
                if 0 < left <= votes[0, whole] and abs(whole - disparity[y, x]) > 1.5:
                    result[y, x] = votes[1, whole] / votes[0, whole]
                left -= votes[0, whole]
                votes[0, whole] = votes[1, whole] = 0
    return result


def _confidence(disparity: np.ndarray, first: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """How clear the matches around a pixel were that the result has kept; less beside a jump."""
    return cv2.blur(trust * (abs(disparity - first) < 1), (5, 5)).clip(0, 1) * (1 - np.float32(0.4) * _near_jumps(disparity))
