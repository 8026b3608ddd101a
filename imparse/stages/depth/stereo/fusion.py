"""The energy of the patches' planes, and the belief propagation that picks each patch's best from a few candidates."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.kernel import vector_kernel

from .patches import Patches
from .settings import StereoSettings

CANDIDATES = 8
_LEVER = 4  # pixels over which a difference in slope opens a gap
_SWEEPS = 12
_REWEIGHTING = 0.35  # of a belief in a message, as in tree-reweighted propagation; about 2 over the number of neighbours


class Evidence(NamedTuple):
    costs: np.ndarray
    weights: np.ndarray
    """Of each pixel's costs and first match."""
    disparity: np.ndarray
    """The first matches."""
    trust: np.ndarray
    """In each of those: 1 for a clear one."""


def fused(candidates: np.ndarray, patches: Patches, evidence: Evidence, settings: StereoSettings) -> np.ndarray:
    """(patches, 3) planes out of (patches, 3, CANDIDATES). Each is a slope across, a slope down and a level at the origin."""
    candidates = np.ascontiguousarray(candidates, np.float32)
    beliefs = _misfits(patches.labels, candidates, *evidence[:3], evidence.trust * np.float32(settings.loyalty))
    middles, weights = (
        patches.middles.astype(np.float32),
        (patches.strengths * settings.tear / settings.tear_gap).astype(np.float32),
    )
    tables = _seams(candidates, patches.pairs, middles, weights, np.float32(settings.tear_gap), np.float32(settings.crease))
    _propagate(beliefs, patches.pairs, tables)
    return candidates[np.arange(len(candidates)), :, beliefs.argmin(1)].astype(float)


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
def _seams(
    planes: np.ndarray, pairs: np.ndarray, middles: np.ndarray, weights: np.ndarray, tear: np.float32, crease: np.float32
) -> np.ndarray:
    """(borders, CANDIDATES, CANDIDATES): the price of the gap and of the bend between two planes, capped at a tear's."""
    tables = np.empty((len(pairs), CANDIDATES, CANDIDATES), np.float32)
    for e in range(len(pairs)):
        i, j, x, y, weight = pairs[e, 0], pairs[e, 1], middles[e, 0], middles[e, 1], weights[e]
        for k in range(CANDIDATES):
            across, down, level = planes[i, 0, k], planes[i, 1, k], planes[i, 2, k]
            for m in range(planes.shape[2]):
                a, b = across - planes[j, 0, m], down - planes[j, 1, m]
                gap, bend = abs(a * x + b * y + level - planes[j, 2, m]), np.float32(_LEVER) * (abs(a) + abs(b))
                tables[e, k, m] = weight * min(gap + min(bend, crease), tear)
    return tables


@vector_kernel
def _propagate(beliefs: np.ndarray, pairs: np.ndarray, tables: np.ndarray) -> None:
    """Min-sum messages, down and up the list of borders in turn, summed into `beliefs`."""
    messages, fresh = np.zeros((len(pairs), 2, CANDIDATES), np.float32), np.empty(CANDIDATES, np.float32)
    for sweep in range(_SWEEPS):
        back = sweep & 1
        for n in range(len(pairs)):
            e = len(pairs) - 1 - n if back else n
            i, j, low = pairs[e, back], pairs[e, 1 - back], np.float32(1e30)
            for m in range(CANDIDATES):
                best = np.float32(1e30)
                for k in range(CANDIDATES):
                    seam = tables[e, m, k] if back else tables[e, k, m]
                    best = min(best, np.float32(_REWEIGHTING) * beliefs[i, k] - messages[e, 1 - back, k] + seam)
                fresh[m], low = best, min(low, best)
            for m in range(CANDIDATES):
                beliefs[j, m] += fresh[m] - low - messages[e, back, m]
                messages[e, back, m] = fresh[m] - low
