"""Information projection and pursuit (Zhu and Wu, 5.3.4 and 8.1).

Of all distributions that reproduce an observed statistic of a feature r, the nearest to a reference q is its exponential tilt
p = q exp(weight . r) / Z. The feature's information gain is KL(p | q), which is also the mean log likelihood ratio of the
observations. Pursuit takes the candidate of the greatest gain, lets the model account for it, and ranks the rest again.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

_HALVINGS = 24  # of the range of a weight; they leave it exact to seven digits


class Projection(NamedTuple):
    """For each candidate, the tilt of the reference that reproduces its statistic."""

    weight: np.ndarray
    log_z: np.ndarray
    gain: np.ndarray
    """In nats for each observation."""


def _tilted(levels: np.ndarray, reference: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean response under each tilt, and its log Z."""
    exponents = weight[..., None] * levels
    top = exponents.max(-1)
    mass = reference * np.exp(exponents - top[..., None])
    total = mass.sum(-1)
    return (mass * levels).sum(-1) / total, np.log(total) + top


def onto_means(means: np.ndarray, levels: np.ndarray, reference: np.ndarray, limits: tuple[float, float]) -> Projection:
    """Reproduce each candidate's mean response, with a weight within `limits`.

    `reference` is (..., bins), broadcast against `means`: the shares of the response `levels` under q.
    """
    low = np.full(np.broadcast_shapes(np.shape(means), reference.shape[:-1]), float(limits[0]))
    high = np.full_like(low, limits[1])
    for _ in range(_HALVINGS):  # the tilted mean rises with the weight
        middle = (low + high) / 2
        short = _tilted(levels, reference, middle)[0] < means
        low = np.where(short, middle, low)
        high = np.where(short, high, middle)
    log_z = _tilted(levels, reference, low)[1]
    return Projection(low, log_z, low * means - log_z)


def onto_histograms(observed: np.ndarray, reference: np.ndarray, floor: float = 1e-4) -> Projection:
    """Reproduce each candidate's whole histogram, with a weight for each bin. Both are (..., bins) of counts or shares.

    `floor` is the share added to every bin, which keeps the weight of an empty one finite.
    """
    wanted, given = (_shares(_shares(histogram) + floor) for histogram in (observed, reference))
    weight = np.log(wanted / given)
    return Projection(weight, np.zeros(weight.shape[:-1]), (wanted * weight).sum(-1))


def _shares(histograms: np.ndarray) -> np.ndarray:
    return histograms / histograms.sum(-1, keepdims=True)


def pursue(gains: Callable[[], np.ndarray], most: int, least_gain: float) -> Iterator[tuple[int, float]]:
    """Yield the flat index and the gain of the best candidate not yet taken, until none gains `least_gain`.

    `gains` is called before each choice, so whatever the caller does with one candidate bears on the next.
    """
    taken: list[int] = []
    while len(taken) < most:
        current = np.array(gains(), float).ravel()
        current[taken] = -np.inf
        if not current.size or current.max() < least_gain:
            return
        taken.append(int(current.argmax()))
        yield taken[-1], float(current[taken[-1]])
