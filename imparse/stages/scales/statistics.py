"""The statistics of natural images, and how they change with scale (Zhu and Wu, sections 2.3 to 2.5 and 9.1).

Each function takes float grey levels, and those over pixels also the mask of the pixels that count.
"""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.scales import GRADIENTS, Spectrum
from imparse.textures.markov import prediction_errors
from imparse.textures.windows import gather, inside

_RINGS = 3  # for each octave of frequency
_FEWEST_CYCLES = 4  # across the image; slower waves are mostly the window's own
_FITTED = 0.35  # cycles per pixel; above this, lenses and compression bend the spectrum
_MOST_WINDOWS = 100_000
_ROUNDING = 12**-0.5  # the standard deviation of the error of whole grey levels


def spectrum_of(grey: np.ndarray, mask: np.ndarray) -> Spectrum | None:
    """The Fourier amplitude in rings of frequency, with the slope of equation 2.3. None for a tiny or flat image."""
    rows, columns = grey.shape
    if min(rows, columns) < 8 * _FEWEST_CYCLES or not mask.any() or not np.ptp(grey[mask]):
        return None
    window = np.outer(np.hanning(rows), np.hanning(columns)) * mask
    power = abs(np.fft.rfft2((grey - grey[mask].mean()) * window)) ** 2 / ((window**2).sum() + 1e-9)
    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns))
    kept = (frequency >= _FEWEST_CYCLES / min(rows, columns)) & (frequency < 0.5)
    rings = (-_RINGS * np.log2(2 * frequency[kept])).astype(int)
    counts = np.bincount(rings)
    frequencies, powers = ((np.bincount(rings, values[kept]) / counts.clip(1))[counts > 0][::-1] for values in (frequency, power))
    amplitudes, fitted = np.sqrt(powers) + 1e-4, frequencies < _FITTED
    trust = counts[counts > 0][::-1] ** 0.25  # the innermost rings hold only a few waves
    slope = np.polyfit(np.log(frequencies[fitted]), np.log(amplitudes[fitted]), 1, w=trust[fitted])[0]
    return Spectrum(frequencies=frequencies, amplitudes=amplitudes, slope=round(float(slope), 3))


def gradients(grey: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The differences between neighbours, across and down."""
    across = np.diff(grey, axis=1)[mask[:, 1:] & mask[:, :-1]]
    down = np.diff(grey, axis=0)[mask[1:] & mask[:-1]]
    return np.concatenate([across, down])


def gradient_histogram(differences: np.ndarray) -> np.ndarray:
    step = GRADIENTS[1] - GRADIENTS[0]
    return np.histogram(differences, np.r_[GRADIENTS - step / 2, GRADIENTS[-1] + step / 2])[0]


def kurtosis(values: np.ndarray) -> float | None:
    """3 for a Gaussian, and more for heavy tails."""
    if not len(values) or not np.ptp(values):
        return None
    squares = (values.astype(float) - values.mean()) ** 2
    return round(float((squares**2).mean() / squares.mean() ** 2), 2)


def entropy_rate(grey: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> float | None:
    """Bits for each pixel of the image scaled to unit variance: 2.05 for Gaussian white noise, and less for any other.

    It is an upper bound: the entropy of what is left when each pixel is predicted from its four earlier neighbours.
    """
    places = inside(mask, 3, _MOST_WINDOWS, rng)
    if len(places) < 100 or not np.ptp(grey[mask]):
        return None
    windows = gather((grey - grey[mask].mean())[..., None], places, 3).astype(float)
    left = prediction_errors(windows[:, 4], *windows.T[:4])
    width = max(np.median(abs(left)) / 2, _ROUNDING)
    shares = np.unique(np.rint(left / width), return_counts=True)[1] / len(left)
    return round(float(-shares @ np.log2(shares) + np.log2(width / grey[mask].std())), 3)


def halved(values: np.ndarray) -> np.ndarray:
    """The means of blocks of 2 x 2 pixels."""
    rows, columns = values.shape[0] // 2, values.shape[1] // 2
    return cv2.resize(values[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
