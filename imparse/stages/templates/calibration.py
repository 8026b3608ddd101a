"""An alternative's thresholds, from what its held-out examples reached and from what natural images reach by chance.

The numbers were set on objects of seven kinds, pasted on photos, and on photos without them.
"""

from __future__ import annotations

import numpy as np

from imparse.document.template import Thresholds

from .energy import Model
from .statistics import LEVELS, statistics

_SHARE = 0.29  # of the examples' median ratio
_A_TRUNK_PATCH = 0.7  # nats more for each, which is what any object at all gets
_CLASSICAL_SHARE = 0.6
_SPREADS = 8  # where the examples agree closely, the threshold rises to this many standard deviations under their median
_MOST_SHARE = 0.6  # but no further than this
_ENOUGH = 4  # examples, to tell their spread
_CHANCE = 8.0  # standard deviations over the mean: the best of all poses in a photo


def chance_moments(model: Model) -> tuple[float, float]:
    terms, histograms = model.classical, statistics().histograms
    channels = terms.channels(np.eye(2))
    means = (histograms @ LEVELS)[channels]
    variances = (histograms @ LEVELS**2)[channels] - means**2
    return (terms.weight @ means - terms.log_z.sum(), (terms.weight**2 @ variances) ** 0.5)


def thresholds(model: Model, held_out: np.ndarray) -> Thresholds:
    """`held_out` is (examples, 2): their ratios with all elements, and without the trunk's."""
    typical, typical_classical = np.median(held_out, axis=0)
    mean, deviation = chance_moments(model)
    classical = max(_CLASSICAL_SHARE * typical_classical, mean + _CHANCE * deviation)
    hybrid = _SHARE * typical + _A_TRUNK_PATCH * len(model.prototypes)
    if len(held_out) >= _ENOUGH:
        hybrid = max(hybrid, min(typical - _SPREADS * held_out[:, 0].std(), _MOST_SHARE * typical))
    return Thresholds(all=round(float(hybrid if len(model.prototypes) else classical), 1), classical=round(float(classical), 1))
