"""The filters that a model may choose from. Each is a row of weights over a window, with unit length."""

from __future__ import annotations

from itertools import product

import numpy as np

PRECISION = 100
"""Stored weights are whole multiples of one over this."""
_WAVELENGTHS = (2.5, 4.0, 7.0)  # pixels; longer waves belong to the next scale
_DIRECTIONS = 6
_ROUNDS = 4  # of sparse coding; samples gained nothing from more


def unit(filters: np.ndarray) -> np.ndarray:
    return (filters / (np.linalg.norm(filters, axis=1, keepdims=True) + 1e-9)).astype(np.float32)


def rounded(filters: np.ndarray) -> np.ndarray:
    """As a document will hold them, so that their histograms are measured with the very same weights."""
    return np.rint(filters * PRECISION) / np.float32(PRECISION)


def gabors(side: int, channels: int) -> np.ndarray:
    """Even and odd Gabor filters, and Laplacians of Gaussians, on the first channel (Zhu and Wu, equations 3.34 and 3.35)."""
    y, x = np.indices((side, side)) - (side - 1) / 2
    kernels = []
    for wavelength, turn in product(_WAVELENGTHS, np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS):
        across = x * np.cos(turn) + y * np.sin(turn)
        along = y * np.cos(turn) - x * np.sin(turn)
        envelope = np.exp(-(4 * across**2 + along**2) / (2 * wavelength**2))
        kernels += [envelope * wave(2 * np.pi * across / wavelength) for wave in (np.cos, np.sin)]
    for size in (0.7, 1.4, 2.4):
        kernels.append((x**2 + y**2 - size**2) * np.exp(-(x**2 + y**2) / size**2))
    planes = np.reshape(kernels, (len(kernels), -1))
    return unit(np.kron(planes - planes.mean(1, keepdims=True), np.eye(channels)[0]))


def cosines(side: int) -> np.ndarray:
    """The waves of the discrete cosine transform on one channel, from the flat one to the finest. They are orthonormal."""
    waves = unit(np.cos(np.pi * np.outer(np.arange(side), np.arange(side) + 0.5) / side))
    return np.kron(waves, waves)


def sparse_coding(
    signals: np.ndarray, count: int, rng: np.random.Generator, whitening: float = 0.42, floor: float = 0.01
) -> np.ndarray:
    """Filters that detect the bases from which these (signals, values) are best built (Zhu and Wu, section 4.2.2).

    The code is as sparse as can be: one base for each signal, with a positive coefficient. The signals' principal components
    are first divided by their variance to the power `whitening`, or all bases would be smooth. `floor`, as a share of the mean
    variance, is added to each so that noise is not blown up. The defaults were set for likeness, on windows of textures.
    """
    centred = signals - signals.mean(0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    variances = variances.clip(0) + floor * variances.mean() + 1e-9
    whiten = ((axes * variances**-whitening) @ axes.T).astype(np.float32)
    white = centred @ whiten
    bases = unit(white[rng.choice(len(white), count, replace=count > len(white))])
    for _ in range(_ROUNDS):
        fits = white @ bases.T
        chosen = np.arange(len(white)), fits.argmax(1)
        code = np.zeros_like(fits)
        code[chosen] = fits[chosen]
        bases = unit(code.T @ white + 1e-3 * bases)
    return unit(bases @ whiten)
