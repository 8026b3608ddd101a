"""The Gaussian Markov field: a texture in which four earlier neighbours predict each pixel.

It is the model of greatest entropy with their covariances. Unlike FRAME's, its likelihood can be had exactly, so it can compete
with other models for the same pixels.
"""

from __future__ import annotations

import numpy as np

NOISE = 1.0  # grey levels squared: no model is trusted to predict better than this


def gaussian_cost(variance: float | np.ndarray, count: int) -> np.ndarray:
    """Nats to code `count` Gaussian errors to the nearest grey level."""
    return count / 2 * np.log(2 * np.pi * np.e * (variance + NOISE))


def prediction_errors(values: np.ndarray, *predictors: np.ndarray) -> np.ndarray:
    """What least squares leaves of the values, given a constant and the predictors."""
    design = np.stack([np.ones_like(values), *predictors])
    weights = np.linalg.solve(design @ design.T + 1e-3 * np.eye(len(design)), design @ values)
    return values - weights @ design


def regression_cost(values: np.ndarray, *predictors: np.ndarray) -> float:
    """The code length under a linear prediction, with half the logarithm of the count for each parameter."""
    parameters = len(predictors) + 2  # with the constant and the variance
    errors = prediction_errors(values, *predictors)
    return float(gaussian_cost(np.var(errors), len(values)) + parameters / 2 * np.log(len(values)))


def markov_cost(patch: np.ndarray, inside: np.ndarray) -> float:
    """Nats for the grey levels of `patch` where `inside` is set."""
    padded = np.pad(patch.astype(float), 1, constant_values=patch[inside].mean())
    earlier = padded[1:-1, :-2], padded[:-2, :-2], padded[:-2, 1:-1], padded[:-2, 2:]
    return regression_cost(padded[1:-1, 1:-1][inside], *(neighbour[inside] for neighbour in earlier))
