"""FRAME's energy for one scale of a texture, and how its potentials are learned.

    U(I) = |I|^2 / 2 + sum over filters and places of potential(response)

The first term is the reference, white noise of unit variance. The Julesz sampler needs no potentials: it descends the
distance between histograms, `imparse.textures.histograms.distance`.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from imparse.textures.bank import Bank, tone_axes
from imparse.textures.frame import Potentials, langevin
from imparse.textures.histograms import SCORES, spread
from imparse.textures.windows import lattice

KNOTS = 17
_REFERENCE = 1.0
# These were set by eye on photographed and drawn textures, and so that the chain's histograms settle.
_STEP = 0.12  # of Langevin's equation, relative to each channel's standard deviation
_STRIDE = 2
_UPDATES = 120
_STEPS_BETWEEN = 4
_RATE = 1.5
_FLOOR = 1.5  # steps; the chain cannot be smoother than its own noise, so the histograms are widened by as much
_STEEPEST = 3.0  # times the slope at which one step would move a response by its spread
_WALL = 0.1  # of that is the slope at the outermost knots, so that no response runs away beyond the example's


def _all_filters(bank: Bank, channels: int) -> tuple[np.ndarray, np.ndarray]:
    """The bank's linear filters and its tones, as filters of a window's middle pixel, with their quantiles."""
    middle = np.zeros(bank.side**2, np.float32)
    middle[bank.side // 2 * (bank.side + 1)] = 1
    return np.vstack([bank.first, np.kron(middle, tone_axes(channels))]), np.vstack([bank.quantiles, bank.tones])


def _widened(quantiles: np.ndarray) -> np.ndarray:
    middles = np.median(quantiles, axis=1, keepdims=True)
    return middles + np.sign(SCORES) * np.hypot(quantiles - middles, _FLOOR * _STEP * SCORES)


def potentials_of(bank: Bank, channels: int, slopes: np.ndarray | None = None) -> Potentials:
    """Flat, unless their slopes are given."""
    filters, quantiles = _all_filters(bank, channels)
    return Potentials(
        bank.side, filters, _widened(quantiles)[:, [0, -1]], np.zeros((len(filters), KNOTS)) if slopes is None else slopes
    )


def run_chain(image: np.ndarray, bank: Bank, potentials: Potentials, steps: int, rng: np.random.Generator) -> np.ndarray:
    along_channels = tone_axes(image.shape[2]).argmax(0)
    return langevin(image, potentials, _STEP * spread(bank.tones[along_channels]), steps, rng, _REFERENCE, _STRIDE)


def learn_potentials(image: np.ndarray, bank: Bank, rng: np.random.Generator) -> Potentials:
    """Maximum likelihood, with one chain that runs on from `image` while the potentials change (Zhu and Wu, algorithm 1)."""
    observed = _widened(_all_filters(bank, image.shape[2])[1])
    potentials = potentials_of(bank, image.shape[2])
    spreads = spread(observed)
    rates = _RATE / (len(observed) * spreads**2)
    steepest = (_STEEPEST * spreads / (_STEP**2 * len(observed)))[:, None]
    kept = []
    for _ in range(_UPDATES):
        image = run_chain(image, bank, potentials, _STEPS_BETWEEN, rng)
        potentials = potentials.tilted(observed, potentials.quantiles(image, lattice(image.shape)), rates)
        slopes = potentials.slopes.clip(-steepest, steepest)
        slopes[:, [0, -1]] = _WALL * steepest * (-1, 1)
        potentials = replace(potentials, slopes=slopes)
        kept.append(potentials.slopes)
    return replace(potentials, slopes=np.mean(kept[_UPDATES // 2 :], 0))
