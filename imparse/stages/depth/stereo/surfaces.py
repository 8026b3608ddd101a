"""The two levels in turn: type the strokes, fill surfaces in between them, type them again, and settle each pixel."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.kernel import kernel
from imparse.stages.cues.stage import Cues

from ..contours.primitives import Primitives, find_primitives
from ..contours.segments import Segments, pixels
from ..settings import DepthSettings
from . import energy, semiglobal
from .belief import SPECKLE, OnePhoto, believe
from .energy import LAST_PASS, Evidence
from .matching import AGREEMENT, Matches, filled_from_behind, without_speckles
from .patches import find_patches
from .planes import planar_disparity
from .walls import Walls

# How these were set is not recorded.
_ISLAND = 2 * SPECKLE  # pixels of one surface that make it count though no match confirms it
_ISLAND_GAP = 1.7  # the step in disparity that cuts such an island off
_UPRIGHT = 0.5  # the sine of a stroke's angle with the rows, over which it can be matched
_STROKE_MARGIN = 5  # for each of its points, by which its best match must beat the next
_JUMP = 3  # pixels of disparity, within 5 x 5 pixels, that make a jump
_DOUBT_AT_JUMPS = 0.4  # the share of confidence that is lost there
_LIKENESS = 30  # the summed difference in colour over which a vote in the median there weakens by 1/e
_OUTVOTED = 1.5  # pixels of disparity from that median beyond which a pixel takes it


def fill(
    matches: Matches,
    rgb: np.ndarray,
    segments: Segments,
    cues: Cues,
    settings: DepthSettings,
    rng: np.random.Generator,
    one_photo: OnePhoto | None,
) -> tuple[np.ndarray, np.ndarray, Primitives]:
    """Dense disparity, counted from `matches.lowest`; its confidence; and the 3D sketch. The costs are used up."""
    costs = matches.costs
    first = matches.disparity
    stereo = settings.stereo
    own = energy.own_evidence(matches.contrasts)
    known, occluders, farthest, infinity, guide = believe(matches, rgb, own, one_photo, stereo)
    axis = _stroke_disparities(segments, costs)
    energy.excuse_unmatched(costs, known, occluders, matches.lowest, _typical_cost(costs, first, known))
    energy.rule_out(costs, infinity)

    def misfit(at: tuple[np.ndarray, np.ndarray], disparity: np.ndarray) -> np.ndarray:
        return costs[*at, (disparity + 0.5).astype(np.intp).clip(0, costs.shape[2] - 1)]

    def walls_on(dense: np.ndarray) -> Walls:
        return Walls.of(find_primitives(segments, dense, axis, misfit, cues.figure, settings.contours, rng), first.shape)

    rough = filled_from_behind(first, known)
    trust = known * energy.trust_in(matches.margin)
    evidence = Evidence(costs, own, first, trust, rim=matches.lowest + costs.shape[2], farthest=farthest)
    boundary = np.pad(resized(cues.boundary, first.shape[::-1]).clip(0, 1), (0, 1), "edge")
    strength = energy.links(matches.contrasts, energy.BETWEEN_PATCHES) * (1 - boundary) ** stereo.boundary
    if stereo.strokes:
        walls = walls_on(rough)
        evidence, rough = _bounded(evidence, rough, walls, stereo.control)
        strength = walls.weakened(strength, stereo)
    patches = find_patches(rgb, rough, known, strength, stereo.patch)
    if guide:
        evidence = evidence._replace(guess=guide.guess(patches.centres))
        patches = patches._replace(strengths=patches.strengths * guide.holds(patches.centres, patches.pairs))
    planar = planar_disparity(patches, evidence, stereo, rng)

    walls = walls_on(planar)
    strength = energy.links(matches.contrasts, LAST_PASS)
    if stereo.strokes:
        planar, strength = walls.trimmed(planar), walls.cut(strength)
    energy.draw_towards(costs, planar, np.float32(stereo.plane))
    disparity, _ = semiglobal.winners(semiglobal.aggregated(costs, strength, LAST_PASS))
    disparity = _tidied(disparity, known & (abs(disparity - first) < AGREEMENT), rgb).clip(infinity)
    return disparity, _confidence(disparity, first, trust), walls.primitives


def _bounded(evidence: Evidence, rough: np.ndarray, walls: Walls, control: float) -> tuple[Evidence, np.ndarray]:
    """The evidence and the rough disparity under the 3D sketch.

    An occluding edge belongs to its front wing, so there its evidence counts in full, and behind it spilt matches do not count.
    """
    trimmed, (placed, level) = walls.trimmed(rough), walls.controls()
    weights = evidence.weights.copy()
    disparity = evidence.disparity.copy()
    trust = evidence.trust * (trimmed == rough)
    weights[walls.fronts()] = 1
    trust[placed] = control * (1 - evidence.weights[placed])
    disparity[placed] = level
    trimmed[placed] = level
    return evidence._replace(weights=weights, disparity=disparity, trust=trust), trimmed


def _stroke_disparities(segments: Segments, costs: np.ndarray) -> np.ndarray:
    """Where each segment's own pixels match best. NaN if it runs along the rows, or matches about as well elsewhere."""
    best, margin = semiglobal.winners(costs[pixels(segments.points, costs.shape)].sum(1, dtype=np.int16)[None])
    upright = abs(segments.normals[..., 0]).mean(1) > _UPRIGHT
    return np.where(upright & (margin[0] > _STROKE_MARGIN * segments.points.shape[1]), best[0], np.nan)


def _typical_cost(costs: np.ndarray, disparity: np.ndarray, known: np.ndarray) -> int:
    """The mean over a sample of the known matches, which grows with the views' noise."""
    some = np.s_[::4, ::4]
    paid = np.take_along_axis(costs[some], np.rint(disparity[some][..., None]).astype(int), 2)[known[some]]
    return int(paid.sum()) // max(len(paid), 1)


def _near_jumps(disparity: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(disparity, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > _JUMP


def _tidied(disparity: np.ndarray, confirmed: np.ndarray, rgb: np.ndarray) -> np.ndarray:
    """Without small islands that no match confirms, and with each pixel at a jump on the side that it resembles."""
    large = without_speckles(disparity, np.ones_like(confirmed), _ISLAND, _ISLAND_GAP)
    disparity = filled_from_behind(disparity, confirmed | large)
    weights = np.exp(np.arange(3 * 256) / -_LIKENESS)
    votes = np.zeros((2, int(disparity.max()) + 2))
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
                    left += weights[apart] / 2
                    low = min(low, whole)
                    high = max(high, whole)
            for whole in range(low, high + 1):
                if 0 < left <= votes[0, whole] and abs(whole - disparity[y, x]) > _OUTVOTED:
                    result[y, x] = votes[1, whole] / votes[0, whole]
                left -= votes[0, whole]
                votes[0, whole] = votes[1, whole] = 0
    return result


def _confidence(disparity: np.ndarray, first: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """How clear the matches around a pixel were that the result has kept; less beside a jump."""
    kept = cv2.blur(trust * (abs(disparity - first) < AGREEMENT), (5, 5)).clip(0, 1)
    return kept * (1 - np.float32(_DOUBT_AT_JUMPS) * _near_jumps(disparity))
