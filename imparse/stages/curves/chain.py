"""The Markov chain over curves: birth and death, extension and trimming, split and merge.

A state is a set of living bars and of joins between their ends. Births and extensions grow a curve by a random walk through
dead bars. Deaths and trims replay that walk along the curve as it stands, which gives the Hastings ratio.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.document.chain import Chain
from imparse.mcmc.cuts import adjacency
from imparse.mcmc.sampling import accept, annealing, chain_record, gibbs, log_partition, pick
from imparse.runtime.kernel import kernel

from .settings import CurveSettings

MOVES = ("birth", "death", "extend", "trim", "merge", "split")
_CROWD = 2000  # further bars add fewer steps: in a mesh, one move walks a whole long curve


class Field(NamedTuple):
    """The terms of the energy. Bar i has the ends 2i and 2i + 1; end e has the joins `starts[e]` up to `starts[e + 1]`."""

    gain: np.ndarray
    end_cost: np.ndarray
    starts: np.ndarray
    target: np.ndarray
    """The end that a join leads to."""
    back: np.ndarray
    """The same join as seen from its target."""
    cost: np.ndarray


class State(NamedTuple):
    alive: np.ndarray
    join: np.ndarray
    """For each end, the join that it uses, or -1."""
    trail: np.ndarray
    """Scratch: the joins of the walk in hand."""
    options: np.ndarray
    """Scratch: the energies of the choices at one end."""


def field_of(gain: np.ndarray, end_cost: np.ndarray, pairs: np.ndarray, costs: np.ndarray) -> Field:
    graph = adjacency(len(end_cost), pairs)
    twins = np.argsort(graph.edges, kind="stable").reshape(-1, 2)
    back = np.empty(len(graph.edges), np.int64)
    back[twins] = twins[:, ::-1]
    return Field(
        gain.astype(float), end_cost.astype(float), graph.starts, graph.neighbours, back, costs[graph.edges].astype(float)
    )


def empty_state(field: Field) -> State:
    bars, most = len(field.gain), np.diff(field.starts).max(initial=0)
    return State(np.zeros(bars, bool), np.full(2 * bars, -1, np.int64), np.zeros(bars, np.int64), np.zeros(most + 1))


def bar_energies(field: Field, state: State) -> np.ndarray:
    """Each bar's share of the energy: its free ends and half of its joins, less its gain."""
    ends = np.where(state.join < 0, field.end_cost, np.r_[field.cost, 0][state.join] / 2)
    return (ends[0::2] + ends[1::2] - field.gain) * state.alive


def sample_curves(field: Field, settings: CurveSettings, rng: np.random.Generator) -> tuple[State, Chain]:
    """Anneal from an image without curves."""
    state, tally, energy = empty_state(field), np.zeros((len(MOVES), 2), np.int64), 0.0
    steps = 2 * min(len(field.gain), _CROWD + len(field.gain) // 3) * settings.sweeps
    for temperature, count in annealing(
        settings.start_temperature, settings.end_temperature, steps, min(steps // 20 + 1, 50_000)
    ):
        energy += run(rng, field, state, count, temperature, tally)
    return state, chain_record(MOVES, tally, 0.0, energy)


def paths(field: Field, state: State) -> list[np.ndarray]:
    """Each curve as the ends by which it enters its bars, in order. A ring repeats its first."""
    onward = np.r_[field.target, -1][state.join].tolist()
    living = np.flatnonzero(np.repeat(state.alive, 2))
    seen, found = set(), []
    for end in living[np.argsort(state.join[living] >= 0, kind="stable")].tolist():
        path = []
        while end >= 0 and end // 2 not in seen:
            seen.add(end // 2)
            path.append(end)
            end = onward[end ^ 1]
        if path:
            found.append(np.array(path + [end] * (end >= 0)))
    return found


def is_ring(path: np.ndarray) -> bool:
    return len(path) > 1 and bool(path[0] == path[-1])


@kernel
def run(rng: np.random.Generator, field: Field, state: State, steps: int, temperature: float, tally: np.ndarray) -> float:
    """Take steps at one temperature, and return the change in energy."""
    total = 0.0
    for _ in range(steps):
        end, kind = pick(rng, len(state.join)), rng.random()
        if kind < 0.3 or (kind < 0.6 and state.alive[end // 2]):
            move, taken, rise = renew(rng, field, state, end, kind < 0.3, temperature)
        elif state.alive[end // 2]:
            move, taken, rise = rejoin(rng, field, state, end, temperature)
        else:
            continue
        tally[move, 0] += 1
        tally[move, 1] += taken
        total += rise * taken
    return total


@kernel
def renew(
    rng: np.random.Generator, field: Field, state: State, end: int, whole: bool, temperature: float
) -> tuple[int, bool, float]:
    """Grow or remove the `whole` curve through this end, or only what lies beyond it. Returns the move, its fate and its rise."""
    bar, sides = end // 2, 1 + whole
    removing = state.alive[bar] if whole else state.join[end] >= 0
    move, size = 2 * (not whole) + removing, 0
    for side in range(sides):
        join = state.join[end ^ side]
        while join >= 0:
            if field.target[join] // 2 == bar:  # no walk makes a ring, so a ring must be split before it can die
                return move, False, 0.0
            state.trail[size], join = join, state.join[field.target[join] ^ 1]
            size += 1
    for i in range(size):
        state.alive[field.target[state.trail[i]] // 2] = False
    state.alive[bar] = True

    energy, log_chance, size = (-field.gain[bar] if whole else -field.end_cost[end]), 0.0, 0
    for side in range(sides):
        here = end ^ side
        while True:
            first, count = field.starts[here] - 1, field.starts[here + 1] - field.starts[here] + 1
            state.options[0] = 0.0
            for k in range(1, count):
                other = field.target[first + k] // 2
                state.options[k] = np.inf if state.alive[other] else field.cost[first + k] - field.gain[other]
            choice = (
                max(state.join[here] - first, 0) * (state.join[here] >= 0) if removing else gibbs(rng, state.options, count, 1.0)
            )
            log_chance -= state.options[choice] + log_partition(state.options, count, 1.0)
            if choice == 0:
                break
            energy += state.options[choice]
            state.trail[size], here = first + choice, field.target[first + choice] ^ 1
            state.alive[here // 2] = True
            size += 1
        energy += field.end_cost[here]

    sign = -1.0 if removing else 1.0
    taken = (whole or size > 0) and accept(rng, sign * energy, -sign * log_chance, temperature)
    lives = taken != removing
    state.alive[bar] = lives or not whole
    for i in range(size):
        join = state.trail[i]
        state.alive[field.target[join] // 2] = lives
        state.join[field.target[field.back[join]]] = join if lives else -1
        state.join[field.target[join]] = field.back[join] if lives else -1
    return move, taken, sign * energy


@kernel
def rejoin(rng: np.random.Generator, field: Field, state: State, end: int, temperature: float) -> tuple[int, bool, float]:
    """Draw this end's join afresh, among the free ends of living bars and none: a split, a merge, or one after the other."""
    first, count, before = field.starts[end] - 1, field.starts[end + 1] - field.starts[end] + 1, 0
    if state.join[end] >= 0:
        before = state.join[end] - first
        state.join[end] = state.join[field.target[first + before]] = -1
    state.options[0] = field.end_cost[end]
    for k in range(1, count):
        other = field.target[first + k]
        free = state.alive[other // 2] and state.join[other] < 0
        state.options[k] = field.cost[first + k] - field.end_cost[other] if free else np.inf
    after = gibbs(rng, state.options, count, temperature)
    if after:
        state.join[end], state.join[field.target[first + after]] = first + after, field.back[first + after]
    return 4 + (before > 0), after != before, state.options[after] - state.options[before]
