"""The chain's reversible moves. Each changes which proposals live, and draws the owners of their atoms again."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from imparse.mcmc.sampling import accept, pick
from imparse.runtime.kernel import kernel, lean_kernel

from .energy import STUFF, Posterior, State, energy, strongest

MOVES = ("birth", "death", "swap", "split", "merge", "trade")
BIRTH, DEATH, SWAP, SPLIT, MERGE, TRADE = range(len(MOVES))
NONE = -1
_TRADING = 0.5  # the share of the steps


class Offers(NamedTuple):
    """What the data suggest trying. Neither list depends on the state, so a move and its reverse are offered equally often."""

    exchanges: np.ndarray
    """Rows of one proposal, and none, one or two that could stand in its place, padded with `NONE`."""
    contested: np.ndarray
    """The atoms that may be traded."""


@lean_kernel
def _draw_owner(rng: np.random.Generator, posterior: Posterior, alive: np.ndarray, atom: int, temperature: float) -> int:
    """Each living claim wins in proportion to exp(strength / temperature)."""
    best = strongest(posterior, alive, atom)[1]
    owner, total = STUFF, math.exp(-best / temperature)
    for claim in range(posterior.starts[atom], posterior.starts[atom + 1]):
        if alive[posterior.claimants[claim]]:
            weight = math.exp((posterior.strengths[claim] - best) / temperature)
            total += weight
            if rng.random() * total < weight:
                owner = posterior.claimants[claim]
    return owner


@lean_kernel
def _log_chance(posterior: Posterior, state: State, atom: int, temperature: float) -> float:
    """Of `_draw_owner` giving the atom the owner that it has."""
    best = strongest(posterior, state.alive, atom)[1]
    own, total = 0.0, math.exp(-best / temperature)
    for claim in range(posterior.starts[atom], posterior.starts[atom + 1]):
        if state.alive[posterior.claimants[claim]]:
            total += math.exp((posterior.strengths[claim] - best) / temperature)
            own = posterior.strengths[claim] if posterior.claimants[claim] == state.owners[atom] else own
    return (own - best) / temperature - math.log(total)


@lean_kernel
def _is_touched(posterior: Posterior, before: State, after: State, atom: int) -> bool:
    for claim in range(posterior.starts[atom], posterior.starts[atom + 1]):
        if before.alive[posterior.claimants[claim]] != after.alive[posterior.claimants[claim]]:
            return True
    return False


@lean_kernel
def _copy(source: State, target: State) -> None:
    for thing in range(len(source.alive)):
        target.alive[thing] = source.alive[thing]
    for atom in range(len(source.owners)):
        target.owners[atom] = source.owners[atom]


@lean_kernel
def _exchange(alive: np.ndarray, whole: int, first: int, second: int) -> int:
    """Put the others in the place of `whole`, or the reverse. Returns the move, or `NONE` if the state allows neither."""
    for other in (first, second):
        if other != NONE and alive[other] == alive[whole]:
            return NONE
    for thing in (whole, first, second):
        if thing != NONE:
            alive[thing] = not alive[thing]
    if first == NONE:
        return BIRTH if alive[whole] else DEATH
    return SWAP if second == NONE else MERGE if alive[whole] else SPLIT


@lean_kernel
def _trade(rng: np.random.Generator, posterior: Posterior, state: State, atom: int) -> int:
    """Hand the atom to any of its living claimants or to stuff, all alike."""
    owner, count = STUFF, 1
    for claim in range(posterior.starts[atom], posterior.starts[atom + 1]):
        if state.alive[posterior.claimants[claim]]:
            count += 1
            owner = posterior.claimants[claim] if pick(rng, count) == 0 else owner
    before, state.owners[atom] = state.owners[atom], owner
    return NONE if owner == before else TRADE


@kernel
def run(
    rng: np.random.Generator,
    posterior: Posterior,
    offers: Offers,
    state: State,
    steps: int,
    temperature: float,
    hastings: float,
    tally: np.ndarray,
) -> float:
    """Move the state on, and return its energy. `hastings` is 1; tests break the ratio with it."""
    trial, current = State(state.alive.copy(), state.owners.copy()), energy(posterior, state)
    for _ in range(steps):
        _copy(state, trial)
        move, log_ratio = NONE, 0.0
        if rng.random() < _TRADING:
            if len(offers.contested):
                move = _trade(rng, posterior, trial, offers.contested[pick(rng, len(offers.contested))])
        elif len(offers.exchanges):
            row = pick(rng, len(offers.exchanges))
            move = _exchange(trial.alive, offers.exchanges[row, 0], offers.exchanges[row, 1], offers.exchanges[row, 2])
            for atom in range(len(state.owners) if move != NONE else 0):
                if _is_touched(posterior, state, trial, atom):
                    trial.owners[atom] = _draw_owner(rng, posterior, trial.alive, atom, temperature)
                    log_ratio += _log_chance(posterior, state, atom, temperature) - _log_chance(
                        posterior, trial, atom, temperature
                    )
        if move != NONE:
            proposed = energy(posterior, trial)
            tally[move, 0] += 1
            if accept(rng, proposed - current, hastings * log_ratio, temperature):
                _copy(trial, state)
                current = proposed
                tally[move, 1] += 1
    return current


@kernel
def settled(posterior: Posterior, alive: np.ndarray) -> State:
    """The state in which every atom goes to its strongest living claim."""
    owners = np.empty(len(posterior.areas), np.int64)
    for atom in range(len(owners)):
        owners[atom] = strongest(posterior, alive, atom)[0]
    return State(alive.copy(), owners)
