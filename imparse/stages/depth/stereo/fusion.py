"""The belief propagation that picks each patch's best plane from a few candidates."""

from __future__ import annotations

import numpy as np

from imparse.runtime.kernel import vector_kernel

from .energy import CANDIDATES, LEVER, Evidence, border_weights, guide_misfits, plane_misfits, plane_priors
from .lanes import least, loader, store
from .patches import Patches
from .settings import StereoSettings

_each = loader(CANDIDATES)
# How these were set is not recorded.
_SWEEPS = 8
_REWEIGHTING = 0.5  # of a belief in a message, as in tree-reweighted propagation


def fused(candidates: np.ndarray, patches: Patches, evidence: Evidence, settings: StereoSettings) -> np.ndarray:
    """(patches, 3) planes out of (patches, 3, CANDIDATES). Each is a slope across, a slope down and a level at the origin."""
    candidates = np.ascontiguousarray(candidates, np.float32)
    beliefs = plane_misfits(candidates, patches, evidence, settings)
    beliefs += plane_priors(candidates, patches, evidence, settings)
    if evidence.guess:
        beliefs += guide_misfits(candidates, patches, evidence.guess, evidence.rim, settings)
    borders = np.c_[patches.middles, border_weights(patches, settings)].astype(np.float32)
    _propagate(beliefs, candidates, patches.pairs, borders, float(settings.tear_gap), float(settings.crease))
    return candidates[np.arange(len(candidates)), :, beliefs.argmin(1)].astype(float)


@vector_kernel
def _propagate(
    beliefs: np.ndarray, planes: np.ndarray, pairs: np.ndarray, borders: np.ndarray, tear: float, crease: float
) -> None:
    """Min-sum messages, down and up the list of borders in turn, summed into `beliefs`.

    A border is its middle and its weight. `border_weights` gives the formula of its price.
    """
    messages = np.zeros((len(pairs), 2, CANDIDATES), np.float32)
    for sweep in range(_SWEEPS):
        back = sweep & 1
        for n in range(len(pairs)):
            e = len(pairs) - 1 - n if back else n
            i = np.uint64(pairs[e, back])
            j = pairs[e, 1 - back]
            x = borders[e, 0]
            y = borders[e, 1]
            across = _each(planes, (j, 0, 0))
            down = _each(planes, (j, 1, 0))
            level = _each(planes, (j, 2, 0))
            fresh = level + 1e30
            for k in range(CANDIDATES):
                a, b = across - planes[i, 0, k], down - planes[i, 1, k]
                gap = abs(a * x + b * y + level - planes[i, 2, k])
                bend = (abs(a) + abs(b)) * LEVER
                own = np.float32(_REWEIGHTING) * beliefs[i, k] - messages[e, 1 - back, k]
                fresh = min(fresh, min(gap + min(bend, crease), tear) * borders[e, 2] + own)
            fresh = fresh - least(fresh)
            store(beliefs, (j, 0), _each(beliefs, (j, 0)) + fresh - _each(messages, (e, back, 0)))
            store(messages, (e, back, 0), fresh)
