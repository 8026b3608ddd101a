"""The generic region models that a face or a line of text has to beat on its own pixels."""

from __future__ import annotations

import numpy as np

_BINS = 16
_NOISE = 1.0  # grey levels squared: no model is trusted to predict better than this


def gaussian_cost(variance: float | np.ndarray, count: int) -> np.ndarray:
    """Nats to code `count` Gaussian errors to the nearest grey level."""
    return count / 2 * np.log(2 * np.pi * np.e * (variance + _NOISE))


def _regression_cost(values: np.ndarray, *predictors: np.ndarray) -> float:
    """The code length under a linear prediction, with half the logarithm of the count for each parameter."""
    design = np.stack([np.ones_like(values), *predictors])
    weights = np.linalg.solve(design @ design.T + 1e-3 * np.eye(len(design)), design @ values)
    return float(gaussian_cost(np.var(values - weights @ design), len(values)) + (len(design) + 1) / 2 * np.log(len(values)))


def _histogram_cost(values: np.ndarray) -> float:
    width = max(np.ptp(values) / _BINS, np.sqrt(2 * np.pi * np.e * _NOISE))
    counts = np.bincount(((values - values.min()) / width).astype(int))
    counts = counts[counts > 0]
    return float(counts @ np.log(width * len(values) / counts) + (len(counts) + 1) / 2 * np.log(len(values)))


def region_cost(patch: np.ndarray, inside: np.ndarray) -> tuple[float, str]:
    """The shortest code, in nats, for the grey levels of `patch` where `inside` is set, and the model that gives it.

    Shading is a quadratic surface. Texture is a Gaussian Markov field in which four earlier neighbours predict each pixel.
    """
    padded = np.pad(patch.astype(float), 1, constant_values=patch[inside].mean())
    values = padded[1:-1, 1:-1][inside]
    y, x = np.nonzero(inside) / np.array(inside.shape)[:, None] - 0.5
    earlier = padded[1:-1, :-2], padded[:-2, :-2], padded[:-2, 1:-1], padded[:-2, 2:]
    return min(
        (_regression_cost(values), "flat"),
        (_histogram_cost(values), "histogram"),
        (_regression_cost(values, x, y, x * x, x * y, y * y), "shading"),
        (_regression_cost(values, *(neighbour[inside] for neighbour in earlier)), "texture"),
    )
