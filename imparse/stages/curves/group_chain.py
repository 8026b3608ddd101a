"""The Markov chain over groups: group and ungroup moves switch single bonds between curves.

Every curve has three hands: one for its parent in a tree, and one on each side for its neighbours in a parallel group. A state is
a set of bonds in which no hand is used twice, no curve has bonds of both kinds, and there is no cycle.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.document.chain import Chain
from imparse.mcmc.sampling import accept, annealing, chain_record, pick
from imparse.runtime.kernel import kernel

from .settings import CurveSettings

MOVES = ("group", "ungroup")
_HEAT = 2.0  # a curve must give up all its bonds to change kind, so this chain starts hotter than the other


class Bonds(NamedTuple):
    """Candidate bonds. Curve i has the hands 3i (parent), 3i + 1 and 3i + 2 (sides)."""

    hands: np.ndarray
    """(bonds, 2). A tree bond names the first hand of the child and of the parent, but uses only the child's."""
    cost: np.ndarray


class Grouping(NamedTuple):
    held: np.ndarray
    """For each hand, its bond or -1."""
    degree: np.ndarray
    """(curves, 2): the number of tree bonds and of parallel bonds."""


def ungrouped(curves: int) -> Grouping:
    return Grouping(np.full(3 * curves, -1, np.int64), np.zeros((curves, 2), np.int64))


def sample_groups(bonds: Bonds, curves: int, settings: CurveSettings, rng: np.random.Generator) -> tuple[np.ndarray, Chain]:
    """Anneal from free curves, and return the indices of the bonds that hold."""
    state, tally, energy = ungrouped(curves), np.zeros((len(MOVES), 2), np.int64), 0.0
    steps = 10 * len(bonds.cost) * settings.sweeps
    schedule = annealing(_HEAT * settings.start_temperature, settings.end_temperature, steps, min(steps // 30 + 1, 500_000))
    for temperature, count in schedule:
        energy += run(rng, bonds, state, float(settings.group_cost), count, temperature, tally)
    return np.unique(state.held[state.held >= 0]), chain_record(MOVES, tally, 0.0, energy)


@kernel
def run(
    rng: np.random.Generator, bonds: Bonds, state: Grouping, group_cost: float, steps: int, temperature: float, tally: np.ndarray
) -> float:
    """Take steps at one temperature, and return the change in energy: the bonds' costs, and `group_cost` for each group."""
    total, (hands, cost), (held, degree) = 0.0, bonds, state
    for _ in range(steps):
        bond = pick(rng, len(cost))
        mine, theirs = hands[bond, 0], hands[bond, 1]
        a, b, parallel, on = mine // 3, theirs // 3, int(mine % 3 > 0), int(held[mine] == bond)
        tally[on, 0] += 1
        if not on:
            if held[mine] >= 0 or (parallel and held[theirs] >= 0) or degree[a, 1 - parallel] or degree[b, 1 - parallel]:
                continue
            hand = theirs
            while hand // 3 != a:  # up to the root, or along to the far end of the row
                hand += parallel * (3 - 2 * (hand % 3))
                if held[hand] < 0:
                    break
                hand = hands[held[hand], 0] + hands[held[hand], 1] - hand
            if hand // 3 == a:
                continue
        sign = 1 - 2 * on
        rise = sign * (cost[bond] + group_cost * ((degree[a, parallel] == on) + (degree[b, parallel] == on) - 1))
        if accept(rng, rise, 0.0, temperature):
            held[mine] = held[theirs if parallel else mine] = -1 if on else bond
            degree[a, parallel] += sign
            degree[b, parallel] += sign
            tally[on, 1] += 1
            total += rise
    return total
