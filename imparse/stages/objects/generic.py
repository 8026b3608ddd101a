"""The generic region models that a face or a line of text has to beat on its own pixels."""

from __future__ import annotations

import numpy as np

from imparse.textures.markov import NOISE, gaussian_cost, markov_cost, regression_cost

_BINS = 16


def _histogram_cost(values: np.ndarray) -> float:
    width = max(np.ptp(values) / _BINS, np.sqrt(2 * np.pi * np.e * NOISE))
    counts = np.bincount(((values - values.min()) / width).astype(int))
    counts = counts[counts > 0]
    return float(counts @ np.log(width * len(values) / counts) + (len(counts) + 1) / 2 * np.log(len(values)))


def region_cost(patch: np.ndarray, inside: np.ndarray) -> tuple[float, str]:
    """The shortest code, in nats, for the grey levels of `patch` where `inside` is set, and the model that gives it.

    Shading is a quadratic surface. Texture is a Gaussian Markov field.
    """
    values = patch[inside].astype(float)
    y, x = np.nonzero(inside) / np.array(inside.shape)[:, None] - 0.5
    return min(
        (float(gaussian_cost(values.var(), len(values)) + np.log(len(values))), "flat"),
        (_histogram_cost(values), "histogram"),
        (regression_cost(values, x, y, x * x, x * y, y * y), "shading"),
        (markov_cost(patch, inside), "texture"),
    )
