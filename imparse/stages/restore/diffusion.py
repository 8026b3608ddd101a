"""Gibbs reaction and diffusion: the image runs down the prior's energy until its noise is gone (Zhu and Wu, section 3.6.4)."""

from __future__ import annotations

from itertools import pairwise

import cv2
import numpy as np

from imparse.image import OPPONENT, resized

from .energy import SIDE, prior

# These were set for PSNR on BSDS500 training photos that the potentials were not learned from.
_LEFT = (1.0, 0.5, 0.0)  # the share of the noise before and after each step
_OCTAVES = 3
_HANDOVER = 0.6  # pixels of a coarser octave; what is finer than this blur is taken from the octave above
_NEGLIGIBLE = 0.4  # grey levels; less noise than this is only rounding


def restore(rgb: np.ndarray, noises: np.ndarray) -> np.ndarray:
    """`rgb` is uint8, and `noises` has the standard deviation of the noise in each opponent channel."""
    if noises.max() < _NEGLIGIBLE:
        return rgb.copy()
    planes = cv2.split(cv2.transform(rgb.astype(np.float32), OPPONENT))
    clean = [_over_octaves(plane, channel, float(noises[channel]), _OCTAVES) for channel, plane in enumerate(planes)]
    result = cv2.transform(cv2.merge(clean), OPPONENT.T)
    levels, means, _ = clipping(float(np.sqrt((noises**2).mean())))
    fine = 4  # entries of the table for each grey level
    table = np.rint(np.interp(np.arange(255 * fine + 1) / fine, means, levels)).astype(np.uint8)
    return table[(result * fine + 0.5).clip(0, 255 * fine).astype(np.uint16)]


def _over_octaves(plane: np.ndarray, channel: int, noise: float, octaves: int) -> np.ndarray:
    """Photos look alike at half the size, where noise is half as strong. So the same prior cleans what a window cannot see."""
    if noise < _NEGLIGIBLE:
        return plane
    clean = _diffused(plane, channel, noise)
    if octaves == 1 or min(plane.shape) < 2 * SIDE:
        return clean
    half = plane.shape[1] // 2, plane.shape[0] // 2
    coarse = _over_octaves(resized(plane, half), channel, noise / 2, octaves - 1)
    change = cv2.GaussianBlur(coarse - resized(clean, half), (0, 0), _HANDOVER)
    return clean + cv2.resize(change, plane.shape[::-1], interpolation=cv2.INTER_CUBIC)


def _diffused(plane: np.ndarray, channel: int, noise: float) -> np.ndarray:
    """Explicit steps of equation 3.39, each under the potentials for the noise that is left."""
    margin = SIDE - 1
    image = np.pad(plane, margin, "symmetric")[..., None]
    for before, after in pairwise(share * noise for share in _LEFT):
        image = image - (before - after) * prior(channel, before).gradient(image / before)
    return np.ascontiguousarray(image[margin:-margin, margin:-margin, 0])


def clipping(noise: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The grey levels; the mean of each once noise has been added and cut off at 0 and 255; and the share of variance left."""
    levels, scores = np.arange(256.0), np.linspace(-4, 4, 81)
    weights = np.exp(-(scores**2) / 2) / np.exp(-(scores**2) / 2).sum()
    noisy = (levels[:, None] + noise * scores).clip(0, 255)
    means = noisy @ weights
    return levels, means, (noisy - means[:, None]) ** 2 @ weights / noise**2
