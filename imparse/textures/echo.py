"""Noise that goes on as the textons around it do, from which the sampler of grain starts."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

# These were set by eye on grass, fur and drawn weaves.
_HOP = 24  # pixels between tiles, which are twice as wide
_AROUND = 7  # frequencies each way, over whose mean power a peak must stand
_PEAK = 5.0  # times that mean is where a peak starts, and twice as much where it is sure
_WAVES = 1.6  # the textons catch only a part of a weave's amplitude


def echo(textons: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise whose spectrum is, tile by tile, that of this plane of textons.

    So it is streaked along the hairs nearby. Sharp peaks of the spectrum also keep their phase, which fills in the threads that
    a regular weave lacks.
    """
    spectra = _spectra(textons)
    power = spectra.real**2 + spectra.imag**2
    around = cv2.blur(power.reshape(-1, power.shape[-1]), (_AROUND, _AROUND)).reshape(power.shape)
    peaks = (power / (_PEAK * around + 1e-6) - 1).clip(0, 1)
    regular = (power * peaks).sum((2, 3), keepdims=True) / (power.sum((2, 3), keepdims=True) + 1e-6)
    streaks = _spectra(rng.standard_normal(textons.shape, np.float32)) * (np.sqrt(power) * (1 - peaks) * (1 - regular) / _HOP)
    return _joined(spectra * (_WAVES * peaks - regular) + streaks, textons.shape)


def _window() -> np.ndarray:
    """Its squares add up to 1 where tiles overlap."""
    wave = np.sin(np.pi * (np.arange(2 * _HOP, dtype=np.float32) + 0.5) / (2 * _HOP))
    return np.outer(wave, wave)


def _spectra(plane: np.ndarray) -> np.ndarray:
    """(tiles down, tiles across, frequencies down, frequencies across), with the low frequencies down in the middle."""
    padded = np.pad(plane, [(_HOP, _HOP + -size % _HOP) for size in plane.shape])
    tiles = sliding_window_view(padded, (2 * _HOP, 2 * _HOP))[::_HOP, ::_HOP]
    return np.fft.fftshift(np.fft.rfft2(tiles * _window()), 2)


def _joined(spectra: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The inverse of `_spectra`."""
    tiles = np.fft.irfft2(np.fft.ifftshift(spectra, 2)) * _window()
    rows = tiles[1:, :, :_HOP] + tiles[:-1, :, _HOP:]
    cells = rows[:, 1:, :, :_HOP] + rows[:, :-1, :, _HOP:]
    return cells.transpose(0, 2, 1, 3).reshape(len(cells) * _HOP, -1)[: shape[0], : shape[1]].astype(np.float32)
