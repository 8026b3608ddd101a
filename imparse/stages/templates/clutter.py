"""Whether strokes trace an object, or have only met clutter that runs their way.

A ratio is against natural images at large. Railings, planks and print hold more level and upright edges than those do, so
the strokes are also tried against the responses of their own window. The numbers were set on pasted objects of fifteen kinds.
"""

from __future__ import annotations

import numpy as np

from .energy import Evidence, ratios
from .matches import Match
from .poses import axes, box_of, placed
from .responses import ORIENTATIONS
from .statistics import LEVELS, statistics

_BEYOND_CLUTTER = 0.5  # of the greatest ratio that the elements can give; clutter reached 0.48
_DEVIATIONS = 7.2  # over its window's mean, for an object as large as the image
_FOR_SMALLNESS = 2.0  # more, times the logarithm of how much smaller it is, since more poses are then tried


def _window_moments(match: Match, box: np.ndarray) -> tuple[float, float]:
    """The mean and standard deviation of the ratio, were the strokes strewn over the box."""
    terms, maps = match.sought.model.classical, match.evidence.classical
    assert maps is not None
    left, top = np.rint(maps.sites(box[:2])).astype(int).clip(0, np.array(maps.values.shape[:0:-1]) - 1)
    right, bottom = np.rint(maps.sites(box[:2] + box[2:])).astype(int).clip(0) + 1
    window = maps.values[:, top:bottom, left:right]
    channels = terms.channels(axes(match.pose))
    means = np.r_[window[:ORIENTATIONS].mean((1, 2)), statistics().histograms[ORIENTATIONS:] @ LEVELS]
    return terms.weight @ means[channels] - terms.log_z.sum(), (terms.weight**2 @ window.var((1, 2))[channels]) ** 0.5


def is_traced(match: Match, shape: tuple[int, ...]) -> bool:
    """Whether a match counts without the trunk, in an image of this shape."""
    sought, terms = match.sought, match.sought.model.classical
    ratio = ratios(sought.model, Evidence(match.evidence.classical), match.pose[None])[0]
    if ratio <= sought.classical_threshold:
        return False
    if ratio > sought.strictness * _BEYOND_CLUTTER * (terms.weight - terms.log_z).sum():
        return True
    box = box_of(placed(sought.model.outline, match.pose))
    mean, deviation = _window_moments(match, box)
    smallness = np.log(shape[0] * shape[1] / box[2:].prod()) / 2
    return bool(ratio > mean + sought.strictness * (_DEVIATIONS + _FOR_SMALLNESS * smallness) * deviation)
