"""Fixed filters for the strength and direction of grain: the finest grain, three octaves in four directions, and their sum."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise

import cv2
import numpy as np

DIRECTIONS = 4
LEVELS = np.array([0.005, 0.05, 0.2, 0.5, 0.8, 0.95, 0.995])
"""The shares of a filter's responses that lie below its stored quantiles."""
_OCTAVES = (0.26, 0.13, 0.065, 0.0325)  # cycles per pixel from which each ring rises; what is coarser is left to the shading
FILTERS = DIRECTIONS * (len(_OCTAVES) - 1) + 2


class FilterBank:
    """The squared gains of the filters add up to that of their sum, so filtering twice and adding inverts them."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        self.padded = (cv2.getOptimalDFTSize(max(shape[0], 4)), 2 * cv2.getOptimalDFTSize(max(shape[1] + 1, 4) // 2))
        down, across = self._frequencies()
        square = down**2 + across**2 + 1e-12
        above = [np.sin(np.pi / 2 * (np.log2(square / start**2) / 2).clip(0, 1)) for start in _OCTAVES]
        self._rings = [np.sqrt((wider**2 - finer**2).clip(0)) for finer, wider in pairwise(above)]
        cosine, sine = (across**2 - down**2) / square, 2 * across * down / square  # of twice the direction
        self._sectors = [np.maximum(wave, 0) for wave in (cosine, sine, -cosine, -sine)]
        self._finest, self.whole = above[0], above[-1]

    @property
    def gains(self) -> Iterator[np.ndarray]:
        return chain([self._finest], (ring * sector for ring in self._rings for sector in self._sectors))

    def _frequencies(self) -> tuple[np.ndarray, np.ndarray]:
        """Down and across, for each number of a spectrum as OpenCV packs it."""
        rows, columns = self.padded
        across = ((np.arange(columns) + 1) // 2 / columns).astype(np.float32)
        down = np.repeat(np.fft.fftfreq(rows).astype(np.float32)[:, None], columns, 1)
        down[:, [0, -1]] = ((np.arange(rows) + 1) // 2 / rows)[:, None]
        return down, across

    def spectrum(self, plane: np.ndarray) -> np.ndarray:
        rows, columns = np.subtract(self.padded, self.shape).tolist()
        return cv2.dft(cv2.copyMakeBorder(plane, 0, rows, 0, columns, cv2.BORDER_CONSTANT))

    def plane(self, spectrum: np.ndarray) -> np.ndarray:
        return np.ascontiguousarray(
            cv2.idft(spectrum, flags=cv2.DFT_SCALE | cv2.DFT_REAL_OUTPUT)[: self.shape[0], : self.shape[1]]
        )

    def responses(self, plane: np.ndarray) -> Iterator[np.ndarray]:
        """Octave by octave from the finest, and last the whole grain."""
        spectrum = self.spectrum(plane)
        return (self.plane(spectrum * gain) for gain in chain(self.gains, [self.whole]))


@lru_cache(2)
def filter_bank(shape: tuple[int, int]) -> FilterBank:
    """The images of a batch mostly have one size, upright or on its side."""
    return FilterBank(shape)
