"""Annealing the field for its best state, and for other good ones."""

from __future__ import annotations

import numpy as np

from .energy import energy
from .field import MOVES, Field, State, flat_state, sample
from .scene import Scene
from .settings import LayerSettings

_CHAINS = 4
_FULL_EFFORT = 150  # regions; a larger field gets fewer sweeps
_HOT, _FROZEN = 4, 0.05  # temperatures; set on drawn scenes, like the next two
_POOR_MODE = 3  # nats above the best chain
_LEAST_DOUBT = 0.05  # so that a long border which no sample overturns is still tried
_VETO = 1000.0
_MOST_TRIES = 60


def search(rng: np.random.Generator, field: Field, sweeps: int, tally: np.ndarray) -> tuple[State, np.ndarray]:
    """The best state of a few chains, and their samples of the layers from the posterior.

    Each chain cools to temperature 1, is sampled there, and then freezes.
    """
    count = len(field.graph.starts) - 1
    third = max(round(sweeps * min(_FULL_EFFORT / count, 1) / (3 * _CHAINS)), 4)
    states, samples = [flat_state(field) for _ in range(_CHAINS)], []
    for state in states:
        sample(rng, field, state, np.geomspace(_HOT, 1, third), tally)
        samples.append(sample(rng, field, state, np.ones(third), tally))
        sample(rng, field, state, np.geomspace(1, _FROZEN, third), tally)
    energies = np.array([energy(field, state) for state in states])
    # A chain that froze far above the best was caught in a poor mode, and its samples would overstate that mode.
    return states[energies.argmin()], np.vstack([samples[i] for i in np.flatnonzero(energies < energies.min() + _POOR_MODE)])


def other_states(
    rng: np.random.Generator, scene: Scene, best: State, samples: np.ndarray, settings: LayerSettings
) -> list[tuple[State, np.ndarray]]:
    """Distinct states by rising energy, each with samples around it.

    Each is the best that can be found once an order that `best` has across a long and doubtful border is vetoed.
    A border that has been overturned is not tried again, so each alternative says something new.
    """
    if not settings.alternatives:
        return []
    field, (first, second) = scene.field, scene.borders.pairs.T
    held = np.sign(best.layers[first] - best.layers[second])
    doubt = (np.sign(samples[:, first] - samples[:, second]) != held).mean(0) + _LEAST_DOUBT
    wanted = doubt * scene.borders.lengths
    found: dict[bytes, tuple[State, np.ndarray]] = {}
    for _ in range(min(2 * settings.alternatives, _MOST_TRIES)):
        if len(found) == settings.alternatives or not wanted.any():
            break
        costs, border = field.costs.copy(), wanted.argmax()
        costs[border, held[border] + 1] += _VETO
        state, around = search(rng, field._replace(costs=costs), settings.sweeps, np.zeros((len(MOVES), 2), np.int64))
        order = np.sign(state.layers[first] - state.layers[second])
        wanted[border], wanted[order != held] = 0, 0
        if (order != held).any():
            found[order.tobytes()] = state, around
    return sorted(found.values(), key=lambda pair: energy(field, pair[0]))
