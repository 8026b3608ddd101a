"""The filters chosen at one scale, with the histograms that they have on the example."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product

import numpy as np

from .dictionary import unit
from .histograms import corrections

# How far each layer's inverse is damped, as a share of its mean eigenvalue. Set for likeness on photographed and drawn textures.
_DAMPING = 0.1
_SECOND_DAMPING = 0.3


@dataclass(frozen=True)
class Bank:
    side: int
    first: np.ndarray
    """(filters, side * side * channels): linear filters."""
    second: np.ndarray
    """(filters, len(first)): filters over the magnitudes of the first layer's responses (Zhu and Wu, section 10.1)."""
    quantiles: np.ndarray
    """A row for each filter of the first layer, then of the second."""
    tones: np.ndarray
    """The quantiles of single pixels along `tone_axes`."""

    def __len__(self) -> int:
        return len(self.quantiles)

    def leading(self, count: int) -> Bank:
        """The bank as it was after so many filters had been chosen."""
        second = self.second[: max(count - len(self.first), 0), :count]
        return Bank(self.side, self.first[:count], second, self.quantiles[:count], self.tones)

    def responses(self, windows: np.ndarray) -> np.ndarray:
        linear = self.first @ windows.T
        return np.vstack([linear, self.second @ abs(linear)])

    def corrections(self, windows: np.ndarray) -> np.ndarray:
        """The change to the windows that comes nearest to giving every filter its histogram."""
        linear = self.first @ windows.T
        if not len(self.second):
            return corrections(linear, self.quantiles).T @ self._inverse
        backwards = self._second_inverse.T @ corrections(self.second @ abs(linear), self.quantiles[len(self.first) :])
        backwards *= np.copysign(np.float32(1), linear)
        backwards += corrections(linear, self.quantiles[: len(self.first)])
        return backwards.T @ self._inverse

    @cached_property
    def _inverse(self) -> np.ndarray:
        return _damped_inverse(self.first, _DAMPING)

    @cached_property
    def _second_inverse(self) -> np.ndarray:
        return _damped_inverse(self.second, _SECOND_DAMPING)


def _damped_inverse(filters: np.ndarray, damping: float) -> np.ndarray:
    """Row k is the change of the input that raises response k and, as far as can be, no other."""
    overlaps = filters @ filters.T
    ridge = damping * np.trace(overlaps) / min(filters.shape) + 1e-6
    return np.linalg.solve(overlaps + ridge * np.eye(len(filters)), filters).astype(np.float32)


@cache
def tone_axes(channels: int) -> np.ndarray:
    """Directions in colour space: the channels and their diagonals, so that colours keep their joint distribution."""
    return unit(np.array([signs for signs in product((1, 0, -1), repeat=channels) if signs > (0,) * channels]))
