"""An alternative's thresholds, from what its held-out examples reached and from what natural images reach by chance.

The numbers were set on objects of fourteen kinds, pasted on photos, and on drawn shapes.
"""

from __future__ import annotations

import numpy as np

from imparse.document.template import Thresholds

from .energy import Model
from .statistics import LEVELS, statistics

_SHARES = (0.13, 0.45)  # the least and the greatest threshold, as shares of the examples' median ratio
_CLASSICAL_SHARES = (0.6, 0.7)
_SPREADS = 14  # between those, it lies this many of their standard deviations under the median
_CLASSICAL_SPREADS = 8
_ENOUGH = 4  # examples, to tell their spread
_A_TRUNK_PATCH = 0.25  # nats that any object at all gets from each
_CHANCE = 4.3  # standard deviations over the mean that the best of all poses in a photo reaches, for one element
_CHANCE_POWER = 0.24  # of their number: more elements are less independent


def chance_moments(model: Model) -> tuple[float, float]:
    """The mean and standard deviation of the classical ratio in natural images, were its elements independent."""
    terms, histograms = model.classical, statistics().histograms
    channels = terms.channels(np.eye(2))
    means = (histograms @ LEVELS)[channels]
    variances = (histograms @ LEVELS**2)[channels] - means**2
    return terms.weight @ means - terms.log_z.sum(), (terms.weight**2 @ variances) ** 0.5


def _under(ratios: np.ndarray, shares: tuple[float, float], spreads: float) -> float:
    """A level that new objects reach. It is the higher, the better the examples agree."""
    typical = max(float(np.median(ratios)), 0)
    tight = typical - spreads * ratios.std() if len(ratios) >= _ENOUGH else 0
    return float(np.clip(tight, shares[0] * typical, shares[1] * typical))


def thresholds(model: Model, held_out: np.ndarray) -> Thresholds:
    """`held_out` is (examples, 2): their ratios with all elements, and without the trunk's."""
    mean, deviation = chance_moments(model)
    chance = mean + _CHANCE * len(model.classical.weight) ** _CHANCE_POWER * deviation
    classical = max(_under(held_out[:, 1], _CLASSICAL_SHARES, _CLASSICAL_SPREADS), float(chance))
    any_object = _SHARES[0] * max(float(np.median(held_out[:, 0])), 0) + _A_TRUNK_PATCH * len(model.prototypes)
    hybrid = max(_under(held_out[:, 0], _SHARES, _SPREADS), any_object)
    return Thresholds(all=round(hybrid if len(model.prototypes) else classical, 1), classical=round(classical, 1))
