"""The prior on photos: FRAME's energy over the 48 cosine waves of a 7 x 7 window that are not flat.

    U(I) = sum over waves and places of potential(response / noise)                       Zhu and Wu, equation 3.38

`python -m training.prior` learns the potentials from photos with noise added, for brightness and for colour at a few levels
of noise. The gradient of such an energy, times the noise's variance, is the expected noise (Tweedie's formula).
"""

from __future__ import annotations

from functools import cache

import numpy as np

from imparse.runtime.store import path_of
from imparse.textures.dictionary import cosines
from imparse.textures.frame import Potentials

SIDE = 7
NOISES = np.array([4.0, 12.0, 36.0, 100.0])
"""The levels at which potentials are learned, in grey levels of an opponent channel."""
KNOTS = 49
_REACH = 12.0  # of the knots, in standard deviations of the noise


def potentials_with(slopes: np.ndarray) -> Potentials:
    waves = cosines(SIDE)[1:]
    return Potentials(SIDE, waves, np.tile([-_REACH, _REACH], (len(waves), 1)), slopes)


@cache
def _learned() -> np.ndarray:
    """(brightness and colour, noises, waves, knots)."""
    return np.load(path_of("prior"))


def prior(channel: int, noise: float) -> Potentials:
    """For an opponent channel that has been divided by its noise. Between the learned levels, slopes are interpolated."""
    place = np.interp(np.log(noise), np.log(NOISES), np.arange(len(NOISES)))
    weights = (1 - abs(np.arange(len(NOISES)) - place)).clip(0)
    return potentials_with(np.tensordot(weights, _learned()[min(channel, 1)], 1))
