"""Searching the posterior: a greedy start, annealing from it, and other readings."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imparse.document.chain import Chain
from imparse.mcmc.sampling import annealing, chain_record

from . import moves
from .energy import Posterior, State, energy

_HOT, _COLD = 0.6, 0.05
_CHUNK = 50  # steps between looks at the state
_SAME_THING = 0.6  # the IoU at which two readings agree on a thing
_NOTICEABLE = 0.005  # of the picture; readings that differ only in smaller things are the same


@dataclass(frozen=True)
class Reading:
    state: State
    energy: float


def greedy(posterior: Posterior) -> State:
    """The likeliest proposals first, each kept if it lowers the energy."""
    state = moves.settled(posterior, np.zeros(len(posterior.births), bool))
    lowest = energy(posterior, state)
    for thing in np.argsort(posterior.births, kind="stable").tolist():
        trial = moves.settled(posterior, state.alive | (np.arange(len(state.alive)) == thing))
        if (value := energy(posterior, trial)) < lowest:
            state, lowest = trial, value
    return state


def anneal(
    rng: np.random.Generator, posterior: Posterior, offers: moves.Offers, start: State, steps: int
) -> tuple[Reading, Chain]:
    """The state of least energy that the chain comes by."""
    state, tally = start.copy(), np.zeros((len(moves.MOVES), 2), np.int64)
    first = best = Reading(start, energy(posterior, start))
    for temperature, size in annealing(_HOT, _COLD, steps, _CHUNK):
        value = moves.run(rng, posterior, offers, state, size, temperature, 1.0, tally)
        cooled = moves.settled(posterior, state.alive)
        best = min(best, Reading(state.copy(), value), Reading(cooled, energy(posterior, cooled)), key=lambda one: one.energy)
    return best, chain_record(moves.MOVES, tally, first.energy, best.energy)


def other_readings(posterior: Posterior, offers: moves.Offers, best: Reading, count: int) -> list[Reading]:
    """The readings of least energy that are one move from the best, and differ in a thing that one would notice."""
    found = []
    for row in offers.exchanges:
        members = row[row != moves.NONE]
        if (best.state.alive[members[1:]] != best.state.alive[members[0]]).all():
            alive = best.state.alive.copy()
            alive[members] ^= True
            state = moves.settled(posterior, alive)
            found.append(Reading(state, energy(posterior, state)))
    kept = [best]
    for reading in sorted(found, key=lambda one: one.energy):
        if len(kept) <= count and all(_differ(reading.state, other.state, posterior.areas) for other in kept):
            kept.append(reading)
    return kept[1:]


def _differ(first: State, second: State, areas: np.ndarray) -> bool:
    joint = np.zeros((len(first.alive) + 1,) * 2)
    np.add.at(joint, (first.owners, second.owners), areas)
    rows, columns = joint.sum(1)[:-1], joint.sum(0)[:-1]
    matched = joint[:-1, :-1] > _SAME_THING * (rows[:, None] + columns - joint[:-1, :-1])
    return bool((rows[~matched.any(1)] > _NOTICEABLE).any() or (columns[~matched.any(0)] > _NOTICEABLE).any())
