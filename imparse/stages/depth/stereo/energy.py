"""The energy of a disparity map, in the unit of the matching cost (Zhu and Wu, 7.2). Its weights are in `StereoSettings`.

Pixels have one energy, which semi-global matching lowers, first alone and last with the planes:

    the matching cost    the likelihood: the angle between descriptors, and colour; `costs.py` fills in its volume
    excuse_unmatched     occlusion: what the right view cannot show need not match
    rule_out             nothing lies beyond infinity, where the sure matches show that the cameras are parallel
    links, penalties     smoothness between neighbours, which weakens at edges
    draw_towards         in the last pass, the distance from the pixel's plane

Patches have another, which belief propagation lowers over their planes:

    plane_misfits        the matching cost on the plane, and its distance from the first matches
    plane_priors         a slight preference for far and level planes
    guide_misfits        the distance from the depth that the left view alone suggests; `guide.py` fits that
    border_weights       the price of a gap or a crease between two planes

The 3D sketch has its own, in `contours/energy.py`, and `walls.py` makes its strokes boundary conditions for these two.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.runtime.kernel import lean_kernel, vector_kernel

from .costs import MARGIN
from .guide import Guess
from .patches import Patches
from .settings import Smoothness, StereoSettings

CANDIDATES = 8  # planes among which a patch chooses at once: one vector of the processor

# Fitted, by a search that was not kept.
_HIDDEN = 10  # over a typical match: the cost of an unmatched pixel at a disparity that the right view could not show
_SPOILT = 15  # over that: the most it costs at any other, since gloss or noise may have spoilt its match

# How these were set is not recorded.
BETWEEN_PATCHES = Smoothness(floor=0.05)
LAST_PASS = Smoothness(step=40, jump=500, ground=1, contrast=5, floor=0.1)
LEVER = 4  # pixels over which a difference in slope opens a gap
_CLEAR = 600  # the margin of a first match that is fully trusted
_STEEP = 0.15  # the slope beyond which a plane is no less likely
_FARTHEST = 2  # pixels of disparity between a plane and a pixel; more costs no more
_OUT_OF_RANGE = 10  # for each pixel of disparity by which a plane leaves the range that was searched

# Set on the hard pairs that `StereoSettings` names.
_IMPOSSIBLE = 150  # over any match, yet with room for `draw_towards` in 8 bits
_ASTRAY = 4  # tolerances between a plane and the guide; more costs no more
_IN_RIM = 0.5  # the guide's weight there, since a surface that just continues is often the better guess


class Evidence(NamedTuple):
    costs: np.ndarray
    weights: np.ndarray
    """Of each pixel's costs and first match."""
    disparity: np.ndarray
    """The first matches."""
    trust: np.ndarray
    """In each of those: 1 for a clear one."""
    rim: int
    """How many columns on the left may lie outside the right view."""
    farthest: float = 0
    """The disparity beyond which a plane gains nothing by being far."""
    guess: Guess | None = None


def trust_in(margin: np.ndarray) -> np.ndarray:
    """How far a first match is trusted, up to 1, by how much dearer the best other disparity was."""
    return np.minimum(margin / _CLEAR, 1)


def own_evidence(contrasts: np.ndarray) -> np.ndarray:
    """How far each pixel's cost is its own, up to 1. A blank pixel beside a strong edge matches wherever that edge does."""
    local = cv2.blur(np.maximum(contrasts[0], contrasts[1]), (2, 2), anchor=(0, 0))[:-1, :-1] + 1
    return np.minimum(2 * local / cv2.dilate(local, np.ones((2 * MARGIN + 1,) * 2, np.uint8)), 1)


@lean_kernel
def excuse_unmatched(costs: np.ndarray, known: np.ndarray, backwards: np.ndarray, lowest: int, typical: int) -> None:
    """An unmatched pixel need not resemble its partner if that lies outside the right view, or shows something nearer."""
    rows, columns, count = costs.shape
    hidden = typical + _HIDDEN
    for y in range(rows):
        for x in range(columns):
            for d in range(0 if known[y, x] else count):
                partner = x - lowest - d
                shown = 0 <= partner < columns and backwards[y, partner] <= d + 1
                costs[y, x, d] = min(costs[y, x, d], hidden + _SPOILT) if shown else hidden


def rule_out(costs: np.ndarray, infinity: int) -> None:
    """One disparity under `infinity` keeps its cost, so that a match at infinity is refined without bias."""
    costs[..., : max(infinity - 1, 0)] = _IMPOSSIBLE


def links(contrast: np.ndarray, smoothness: Smoothness) -> np.ndarray:
    """How firmly neighbours hold together, up to 1."""
    return smoothness.floor + (1 - smoothness.floor) * np.exp(contrast / -smoothness.contrast)


def penalties(strength: np.ndarray, smoothness: Smoothness) -> tuple[np.ndarray, np.ndarray]:
    """Across links of this strength, the int16 price of a step by one pixel of disparity, and of any larger jump."""
    return (smoothness.step * np.sqrt(strength)).astype(np.int16), (smoothness.jump * strength).astype(np.int16)


@vector_kernel
def draw_towards(costs: np.ndarray, planar: np.ndarray, weight: np.float32) -> None:
    """Add each disparity's distance from the `planar` one to its cost."""
    for y in range(costs.shape[0]):
        for x in range(costs.shape[1]):
            level = planar[y, x]
            for d in range(costs.shape[2]):
                costs[y, x, d] += np.int32(weight * min(abs(np.float32(np.int32(d)) - level), np.float32(_FARTHEST)))


def plane_misfits(planes: np.ndarray, patches: Patches, evidence: Evidence, settings: StereoSettings) -> np.ndarray:
    """(patches, CANDIDATES), from float32 planes of the shape (patches, 3, CANDIDATES)."""
    loyalty = evidence.trust * np.float32(settings.loyalty)
    return _misfits(patches.labels, planes, evidence.costs, evidence.weights, evidence.disparity, loyalty)


@vector_kernel
def _misfits(
    labels: np.ndarray, planes: np.ndarray, costs: np.ndarray, own: np.ndarray, disparity: np.ndarray, loyalty: np.ndarray
) -> np.ndarray:
    """Every other pixel is read, and counts twice."""
    misfits = np.zeros((len(planes), CANDIDATES), np.float32)
    top = np.float32(costs.shape[2] - 1.001)
    for y in range(labels.shape[0]):
        for x in range(y & 1, labels.shape[1], 2):
            i = np.uint32(labels[y, x])
            for k in range(CANDIDATES):
                d = planes[i, 0, k] * np.float32(x) + planes[i, 1, k] * np.float32(y) + planes[i, 2, k]
                inside = min(max(d, np.float32(0)), top)
                whole = np.uint32(inside)
                below = np.float32(costs[y, x, whole])
                above = np.float32(costs[y, x, whole + np.uint32(1)])
                cost = below + (inside - np.float32(whole)) * (above - below) + np.float32(_OUT_OF_RANGE) * abs(d - inside)
                distance = min(abs(d - disparity[y, x]), np.float32(_FARTHEST))
                misfits[i, k] += np.float32(2) * own[y, x] * (cost + loyalty[y, x] * distance)
    return misfits


def plane_priors(planes: np.ndarray, patches: Patches, evidence: Evidence, settings: StereoSettings) -> np.ndarray:
    """(patches, CANDIDATES). There is none in the rim, where surfaces only continue."""
    across, down, level = planes.swapaxes(0, 1)
    x, y = patches.centres.T[..., None]
    nearness = np.maximum(across * x + down * y + level, evidence.farthest) / evidence.costs.shape[2]
    slant = np.minimum(abs(across), _STEEP) + np.minimum(abs(down), _STEEP)
    return patches.areas[:, None] * (x > evidence.rim) * (settings.nearness * nearness + settings.slant * slant)


def guide_misfits(planes: np.ndarray, patches: Patches, guess: Guess, rim: int, settings: StereoSettings) -> np.ndarray:
    """(patches, CANDIDATES)."""
    across, down, level = planes.swapaxes(0, 1)
    x, y = patches.centres.T[..., None]
    astray = abs(across * x + down * y + level - guess.levels[:, None]) / guess.tolerances[:, None]
    return patches.areas[:, None] * np.where(x > rim, 1, _IN_RIM) * settings.guide * np.minimum(astray, _ASTRAY)


def border_weights(patches: Patches, settings: StereoSettings) -> np.ndarray:
    """Two planes pay their border's weight times min(gap + min(bend, `crease`), `tear_gap`).

    The gap is between their disparities at the border's middle, and the bend is `LEVER` times the difference in their slopes.
    """
    return patches.strengths * settings.tear / settings.tear_gap
