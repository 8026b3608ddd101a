"""The reversible moves of the region chain.

A Swendsen-Wang cut hands a cluster of atoms to a neighbouring region or to a new one. That is a split if the region is new,
and a merge if the cluster was all of its own. The bonds that grow the cluster are drawn from several data-driven sets, from
fine to coarse. The other move gives birth or death to a face, text line or curve. A region always has the model that codes
it shortest, so no move is needed to switch models.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.mcmc.cuts import Adjacency, grow_cluster, log_cut
from imparse.mcmc.sampling import accept, pick
from imparse.runtime.kernel import lean_kernel

from .energy import Rivals, State, Weights, region_cost
from .models import COLUMNS, TERMS

MOVES = ("split", "merge", "swendsen_wang", "birth", "death")
SPLIT, MERGE, CUT, BIRTH, DEATH = range(5)
_TOGGLES = 0.06  # the share of the steps that go to the rivals, if there are any


class Offers(NamedTuple):
    """Where clusters are grown from. None of it depends on the state, so drawing one cancels in the Hastings ratio."""

    bonds: np.ndarray
    """Rows of a bond probability for each edge."""
    seeds: np.ndarray
    """Pairs of a row of bonds and an atom."""


class Scratch(NamedTuple):
    cluster: np.ndarray
    member: np.ndarray
    queue: np.ndarray
    seen: np.ndarray
    options: np.ndarray
    sums: np.ndarray
    """Three rows: the cluster, its old region without it, and its new region with it."""
    factor: np.ndarray


def scratch_for(atoms: int) -> Scratch:
    cluster, queue, options = np.zeros((3, atoms + 1), np.int64)
    member, seen = np.zeros((2, atoms), bool)
    return Scratch(cluster, member, queue, seen, options, np.zeros((3, COLUMNS)), np.zeros((TERMS + 1, TERMS)))


@lean_kernel
def run(
    rng: np.random.Generator,
    graph: Adjacency,
    offers: Offers,
    weights: Weights,
    rivals: Rivals,
    state: State,
    scratch: Scratch,
    steps: int,
    temperature: float,
    hastings: float,
    tally: np.ndarray,
) -> float:
    """Make so many moves, and return the change in energy. `hastings` scales the log proposal ratio, and is 1 outside tests."""
    change = 0.0
    for _ in range(steps):
        if len(state.live) and rng.random() < _TOGGLES:
            rival = pick(rng, len(state.live))
            move, rise = DEATH if state.live[rival] else BIRTH, toggle(weights, rivals, state, scratch, rival)
            taken = accept(rng, rise, 0.0, temperature)
            if not taken:
                toggle(weights, rivals, state, scratch, rival)
        else:
            offer = pick(rng, len(offers.seeds))
            row = offers.bonds[offers.seeds[offer, 0]]
            size = grow_cluster(rng, graph, row, state.labels, offers.seeds[offer, 1], scratch.cluster, scratch.member)
            move, taken, rise = _cut(rng, graph, row, weights, state, scratch, size, temperature, hastings)
            for atom in scratch.cluster[:size]:
                scratch.member[atom] = False
        tally[move, 0] += 1
        tally[move, 1] += taken
        change += rise if taken else 0.0
    return change


@lean_kernel
def toggle(weights: Weights, rivals: Rivals, state: State, scratch: Scratch, rival: int) -> float:
    """Give a rival birth or death, and return the change in energy. It is its own inverse."""
    sign = -1.0 if state.live[rival] else 1.0
    state.live[rival] = sign > 0
    rise = sign * rivals.costs[rival]
    for part in range(rivals.part_starts[rival], rivals.part_starts[rival + 1]):
        atom = rivals.part_atoms[part]
        scratch.seen[state.labels[atom]] = True
        for column in range(COLUMNS):
            state.atom_sums[atom, column] -= sign * rivals.part_sums[part, column]
            state.sums[state.labels[atom], column] -= sign * rivals.part_sums[part, column]
    for part in range(rivals.part_starts[rival], rivals.part_starts[rival + 1]):
        slot = state.labels[rivals.part_atoms[part]]
        if scratch.seen[slot]:
            cost = region_cost(state.sums[slot], weights, scratch.factor)
            rise += cost - state.costs[slot]
            state.costs[slot], scratch.seen[slot] = cost, False
    for relief in range(rivals.relief_starts[rival], rivals.relief_starts[rival + 1]):
        edge, a, b = rivals.relief_edges[relief, 0], rivals.relief_edges[relief, 1], rivals.relief_edges[relief, 2]
        state.border_costs[edge] += sign * rivals.reliefs[relief]
        rise += sign * rivals.reliefs[relief] * (state.labels[a] != state.labels[b])
    return rise


@lean_kernel
def _cut(
    rng: np.random.Generator,
    graph: Adjacency,
    bonds: np.ndarray,
    weights: Weights,
    state: State,
    scratch: Scratch,
    size: int,
    temperature: float,
    hastings: float,
) -> tuple[int, bool, float]:
    """Offer the cluster to another region. It has as many to choose from on the way back, so that choice cancels."""
    source = state.labels[scratch.cluster[0]]
    whole, target = size == state.sizes[source], _target(rng, graph, state, scratch, size)
    if target < 0:
        return MERGE, False, 0.0
    move = MERGE if whole else CUT if state.sizes[target] else SPLIT
    log_ratio = log_cut(graph, bonds, state.labels, scratch.cluster, size, scratch.member, target)
    if log_ratio == -np.inf:
        return move, False, 0.0
    log_ratio -= log_cut(graph, bonds, state.labels, scratch.cluster, size, scratch.member, source)
    rise = _gather(graph, state, scratch, size, source, target)
    source_cost = 0.0 if whole else region_cost(scratch.sums[1], weights, scratch.factor)
    target_cost = region_cost(scratch.sums[2], weights, scratch.factor)
    rise += source_cost + target_cost - state.costs[source] - state.costs[target]
    if not accept(rng, rise, hastings * log_ratio, temperature) or not (whole or _rest_is_connected(graph, state, scratch, size)):
        return move, False, rise
    for atom in scratch.cluster[:size]:
        state.labels[atom] = target
    for column in range(COLUMNS):
        state.sums[source, column] = 0.0 if whole else scratch.sums[1, column]
        state.sums[target, column] = scratch.sums[2, column]
    state.sizes[source] -= size
    state.sizes[target] += size
    state.costs[source] = source_cost
    state.costs[target] = target_cost
    return move, True, rise


@lean_kernel
def _target(rng: np.random.Generator, graph: Adjacency, state: State, scratch: Scratch, size: int) -> int:
    """One of the regions that touch the cluster, with an empty slot in place of its own; -1 if none does."""
    count = 0
    for atom in scratch.cluster[:size]:
        for other in graph.neighbours[graph.starts[atom] : graph.starts[atom + 1]]:
            if not scratch.member[other] and not scratch.seen[state.labels[other]]:
                scratch.seen[state.labels[other]], scratch.options[count] = True, state.labels[other]
                count += 1
    for slot in scratch.options[:count]:
        scratch.seen[slot] = False
    target = scratch.options[pick(rng, count)] if count else -1
    if target == state.labels[scratch.cluster[0]]:
        target = 0
        while state.sizes[target]:
            target += 1
    return target


@lean_kernel
def _gather(graph: Adjacency, state: State, scratch: Scratch, size: int, source: int, target: int) -> float:
    """Fill the three rows of sums, and return the change in the borders' cost."""
    rise, cluster = 0.0, scratch.sums[0]
    for column in range(COLUMNS):
        cluster[column] = 0.0
    for atom in scratch.cluster[:size]:
        row = state.atom_sums[atom]
        for column in range(COLUMNS):
            cluster[column] += row[column]
        for slot in range(graph.starts[atom], graph.starts[atom + 1]):
            other = graph.neighbours[slot]
            if not scratch.member[other]:
                rise += state.border_costs[graph.edges[slot]] * (
                    (state.labels[other] == source) - (state.labels[other] == target)
                )
    for column in range(COLUMNS):
        scratch.sums[1, column] = state.sums[source, column] - cluster[column]
        scratch.sums[2, column] = state.sums[target, column] + cluster[column]
    return rise


@lean_kernel
def _rest_is_connected(graph: Adjacency, state: State, scratch: Scratch, size: int) -> bool:
    """Whether the cluster's region stays in one piece without it. The prior allows no other."""
    source, start = state.labels[scratch.cluster[0]], 0
    while state.labels[start] != source or scratch.member[start]:
        start += 1
    scratch.queue[0], scratch.seen[start] = start, True
    done, count = 0, 1
    while done < count:
        atom = scratch.queue[done]
        done += 1
        for other in graph.neighbours[graph.starts[atom] : graph.starts[atom + 1]]:
            if state.labels[other] == source and not scratch.member[other] and not scratch.seen[other]:
                scratch.queue[count], scratch.seen[other] = other, True
                count += 1
    for atom in scratch.queue[:count]:
        scratch.seen[atom] = False
    return count == state.sizes[source] - size
