"""The energy of the patches' planes, and the belief propagation that picks each patch's best from a few candidates."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.runtime.kernel import vector_kernel

from .lanes import least, loader, store
from .patches import Patches
from .settings import StereoSettings

CANDIDATES = 8
_each = loader(CANDIDATES)
_LEVER = 4  # pixels over which a difference in slope opens a gap
_SWEEPS = 8
_REWEIGHTING = 0.5  # of a belief in a message, as in tree-reweighted propagation
_STEEP = 0.15  # the slope beyond which a plane is no less likely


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


def fused(candidates: np.ndarray, patches: Patches, evidence: Evidence, settings: StereoSettings) -> np.ndarray:
    """(patches, 3) planes out of (patches, 3, CANDIDATES). Each is a slope across, a slope down and a level at the origin."""
    candidates = np.ascontiguousarray(candidates, np.float32)
    beliefs = _misfits(patches.labels, candidates, *evidence[:3], evidence.trust * np.float32(settings.loyalty))
    beliefs += _priors(candidates, patches, evidence, settings)
    borders = np.c_[patches.middles, patches.strengths * settings.tear / settings.tear_gap].astype(np.float32)
    _propagate(beliefs, candidates, patches.pairs, borders, float(settings.tear_gap), float(settings.crease))
    return candidates[np.arange(len(candidates)), :, beliefs.argmin(1)].astype(float)


def _priors(planes: np.ndarray, patches: Patches, evidence: Evidence, settings: StereoSettings) -> np.ndarray:
    """(patches, CANDIDATES): a slight preference for far and level planes, except in the rim, where surfaces only continue."""
    (across, down, level), (x, y) = planes.swapaxes(0, 1), patches.centres.T[..., None]
    nearness = (across * x + down * y + level) / evidence.costs.shape[2]
    slant = np.minimum(abs(across), _STEEP) + np.minimum(abs(down), _STEEP)
    return patches.areas[:, None] * (x > evidence.rim) * (settings.nearness * nearness + settings.slant * slant)


@vector_kernel
def _misfits(
    labels: np.ndarray, planes: np.ndarray, costs: np.ndarray, own: np.ndarray, disparity: np.ndarray, pull: np.ndarray
) -> np.ndarray:
    """(patches, CANDIDATES): each plane's matching cost and distance from the first matches, on every other pixel."""
    misfits, top = np.zeros((len(planes), CANDIDATES), np.float32), np.float32(costs.shape[2] - 1.001)
    for y in range(labels.shape[0]):
        for x in range(y & 1, labels.shape[1], 2):
            i = np.uint32(labels[y, x])
            for k in range(CANDIDATES):
                d = planes[i, 0, k] * np.float32(x) + planes[i, 1, k] * np.float32(y) + planes[i, 2, k]
                inside = min(max(d, np.float32(0)), top)
                whole = np.uint32(inside)
                below, above = np.float32(costs[y, x, whole]), np.float32(costs[y, x, whole + np.uint32(1)])
                cost = below + (inside - np.float32(whole)) * (above - below) + np.float32(10) * abs(d - inside)
                misfits[i, k] += np.float32(2) * own[y, x] * (cost + pull[y, x] * min(abs(d - disparity[y, x]), np.float32(2)))
    return misfits


@vector_kernel
def _propagate(
    beliefs: np.ndarray, planes: np.ndarray, pairs: np.ndarray, borders: np.ndarray, tear: float, crease: float
) -> None:
    """Min-sum messages, down and up the list of borders in turn, summed into `beliefs`.

    A border is its middle and its weight. It prices the gap and the bend between two planes, at most as a tear.
    """
    messages = np.zeros((len(pairs), 2, CANDIDATES), np.float32)
    for sweep in range(_SWEEPS):
        back = sweep & 1
        for n in range(len(pairs)):
            e = len(pairs) - 1 - n if back else n
            i, j, x, y = np.uint64(pairs[e, back]), pairs[e, 1 - back], borders[e, 0], borders[e, 1]
            across, down, level = _each(planes, (j, 0, 0)), _each(planes, (j, 1, 0)), _each(planes, (j, 2, 0))
            fresh = level + 1e30
            for k in range(CANDIDATES):
                a, b = across - planes[i, 0, k], down - planes[i, 1, k]
                gap, bend = abs(a * x + b * y + level - planes[i, 2, k]), (abs(a) + abs(b)) * _LEVER
                own = np.float32(_REWEIGHTING) * beliefs[i, k] - messages[e, 1 - back, k]
                fresh = min(fresh, min(gap + min(bend, crease), tear) * borders[e, 2] + own)
            fresh = fresh - least(fresh)
            store(beliefs, (j, 0), _each(beliefs, (j, 0)) + fresh - _each(messages, (e, back, 0)))
            store(messages, (e, back, 0), fresh)
