"""The cheapest histograms of a texture: the magnitudes of its slopes in four directions.

Their counts simply add when regions merge, which is what a chain over partitions needs.
"""

from __future__ import annotations

import cv2
import numpy as np

_STEPS = ((1, 0), (1, 1), (0, 1), (-1, 1))  # across and down
_MAGNITUDES = np.array([1.5, 4.0, 10.0, 24.0])  # where the bins meet, in grey levels
DIRECTIONS = len(_STEPS)
BINS = len(_MAGNITUDES) + 1
_BIN_OF = np.searchsorted(_MAGNITUDES, np.arange(256), "right").astype(np.uint8)
_TYPICAL = np.r_[0.6, np.sqrt(_MAGNITUDES[:-1] * _MAGNITUDES[1:]), 1.5 * _MAGNITUDES[-1]]  # a magnitude for each bin


def slope_bins(grey: np.ndarray, stride: int) -> np.ndarray:
    """(rows, columns, DIRECTIONS) uint8, for the pixels `stride` apart."""
    rows, columns = grey.shape
    padded = cv2.copyMakeBorder(grey, 1, 1, 1, 1, cv2.BORDER_REPLICATE)

    def shifted(x: int, y: int) -> np.ndarray:
        return padded[1 + y : 1 + y + rows : stride, 1 + x : 1 + x + columns : stride].astype(np.int16)

    return _BIN_OF[np.dstack([abs(shifted(x, y) - shifted(-x, -y)) // 2 for x, y in _STEPS])]


def smoothed_noise(noise: np.ndarray, across: float, down: float) -> np.ndarray:
    """White noise smoothed by so many pixels each way, with unit variance."""
    field = cv2.GaussianBlur(noise, (0, 0), across, sigmaY=down)
    return field * np.float32(2 * np.sqrt(np.pi * across * down))


def sample_slopes(shares: np.ndarray, spread: float, noise: np.ndarray) -> np.ndarray:
    """A Gaussian field, in units of `spread`, whose slopes across and down are those of these (DIRECTIONS, BINS) shares."""
    # A Gaussian field of spread s, smoothed by sigma, has derivatives of s / (sigma * sqrt(2)).
    slopes = np.sqrt(shares[[0, 2]] @ _TYPICAL**2)
    across, down = (spread / (2**0.5 * slopes + 1e-6)).clip(0.6, 3).tolist()
    strength = min(2**0.5 * float(np.sqrt(slopes.prod() * across * down)) / (spread + 1e-6), 1)
    return strength * smoothed_noise(noise, across, down)
