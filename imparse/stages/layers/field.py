"""The mixed Markov random field (Zhu and Wu, 6.3) and its sampler.

Region nodes take a layer. Terminator nodes take an address: one of their links, or none. An edge joins two regions and has a
cost for each of their three orders. The edges of borders always count, and those of a link only while it is chosen, so the
neighbourhood follows the state.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.mcmc.cuts import Adjacency, adjacency, grow_cluster
from imparse.mcmc.sampling import gibbs, pick
from imparse.runtime.kernel import kernel

MOVES = ("layer", "pair")
FORBIDDEN = 1e6
LEVEL, IN_FRONT = range(2)
"""What a link may demand of one region against another."""
_DEMANDS = FORBIDDEN * np.array([[1, 0, 1], [1, 1, 0]])


class Field(NamedTuple):
    graph: Adjacency
    pairs: np.ndarray
    costs: np.ndarray
    """(edges, 3): in nats, with the pair's first region behind, level with, and in front of its second."""
    owners: np.ndarray
    """The link that each edge belongs to; a border's is -1."""
    bonds: np.ndarray
    """The chance that an edge, while it counts, binds two regions of one layer into a cluster."""
    cuts: np.ndarray
    """-log(1 - bond): the Hastings term for leaving that edge out of a cluster."""
    addresses: Adjacency
    """The terminators, with the links as edges."""
    bridges: Adjacency
    """The regions, with the links that would unite two of them as edges."""
    link_ends: np.ndarray
    link_edges: np.ndarray
    """Link i owns the edges from `link_edges[i]` up to `link_edges[i + 1]`. A bridge's first edge holds its regions level."""
    link_costs: np.ndarray
    layer_cost: float
    most_layers: int


class State(NamedTuple):
    layers: np.ndarray
    """Each region's layer, counted from the back with none empty."""
    chosen: np.ndarray
    """Whether each link is chosen, and a last True that stands for the borders."""
    taken: np.ndarray
    """Each terminator's link, or -1 while it is open."""


class _Scratch(NamedTuple):
    cluster: np.ndarray
    member: np.ndarray
    bonds: np.ndarray
    """As the field's, but 0 for the edges that do not count now."""
    energies: np.ndarray


def build_field(
    count: int,
    borders: tuple[np.ndarray, np.ndarray],
    links: tuple[np.ndarray, np.ndarray, np.ndarray],
    layer_cost: float,
    most_layers: int,
) -> Field:
    """From borders as (pairs, costs), and links as (terminator pairs, costs, rows of link, region, region and demand)."""
    (pairs, costs), (ends, link_costs, rules) = borders, links
    rules = rules[np.lexsort([rules[:, 3], rules[:, 0]])]
    levels = rules[rules[:, 3] == LEVEL]
    bridges = adjacency(count, levels[:, 1:3])
    odds = np.exp(costs.min(1, keepdims=True) - costs)
    loose = 0.5 * odds[:, 1] / odds.sum(1)
    terminators, ends = np.unique(ends, return_inverse=True)
    all_pairs = np.concatenate([pairs, rules[:, 1:3]])
    return Field(
        adjacency(count, all_pairs),
        all_pairs,
        np.concatenate([costs, _DEMANDS[rules[:, 3]]]),
        np.r_[np.full(len(pairs), -1), rules[:, 0]],
        np.r_[loose, rules[:, 3] == LEVEL],
        np.r_[-np.log1p(-loose), np.zeros(len(rules))],
        adjacency(len(terminators), ends),
        bridges._replace(edges=levels[bridges.edges, 0]),
        ends.reshape(-1, 2),
        len(pairs) + np.searchsorted(rules[:, 0], np.arange(len(link_costs) + 1)),
        np.ascontiguousarray(link_costs, float),
        float(layer_cost),
        most_layers,
    )


def flat_state(field: Field) -> State:
    """One layer, and every terminator open."""
    chosen = np.arange(len(field.link_costs) + 1) == len(field.link_costs)
    return State(np.zeros(len(field.graph.starts) - 1, np.int64), chosen, np.full(len(field.addresses.starts) - 1, -1))


def sample(rng: np.random.Generator, field: Field, state: State, temperatures: np.ndarray, tally: np.ndarray) -> np.ndarray:
    """Sweep over all regions and terminators once at each temperature, and return the layers after each sweep."""
    history = np.empty((len(temperatures), len(state.layers)), np.int64)
    _sweeps(rng, field, state, np.ascontiguousarray(temperatures, float), history, tally)
    return history


@kernel
def _sweeps(
    rng: np.random.Generator, field: Field, state: State, temperatures: np.ndarray, history: np.ndarray, tally: np.ndarray
) -> None:
    count, (layers, chosen, taken) = len(state.layers), state
    bonds, energies = np.empty(len(field.bonds)), np.empty(2 * field.most_layers + len(chosen) + 2)
    scratch = _Scratch(np.empty(count, np.int64), np.zeros(count, np.bool_), bonds, energies)
    for sweep in range(len(temperatures)):
        for edge in range(len(bonds)):
            bonds[edge] = field.bonds[edge] * chosen[field.owners[edge]]
        depth = layers[0] + 1
        for node in range(count):
            depth = max(depth, layers[node] + 1)
        for seed in range(count):
            link, partner = _free_bridge(rng, field.bridges, field.link_ends, taken, seed)
            if link >= 0:
                bonds[field.link_edges[link]] = 0
            depth, moved = _cut(rng, field, state, scratch, seed, link, partner, depth, temperatures[sweep])
            if link >= 0:
                bonds[field.link_edges[link]] = chosen[link]
            tally[0, 0] += 1
            tally[0, 1] += moved
        _pair(rng, field, state, temperatures[sweep], energies, tally)
        for node in range(count):
            history[sweep, node] = layers[node]


@kernel
def _cut(
    rng: np.random.Generator,
    field: Field,
    state: State,
    scratch: _Scratch,
    seed: int,
    link: int,
    partner: int,
    depth: int,
    temperature: float,
) -> tuple[int, bool]:
    """Move the seed's cluster by a Swendsen-Wang cut. Returns the number of layers, and whether the cluster changed its place.

    The bridge `link` to `partner` is drawn afresh in the same step, since a piece would seldom reach its partner's layer unaided.
    """
    (layers, chosen, taken), (cluster, member, bonds, energies) = state, scratch
    cluster = cluster[: grow_cluster(rng, field.graph, bonds, layers, seed, cluster, member)]
    bridged = not member[partner]
    if bridged and chosen[link]:
        _toggle(field.link_ends, chosen, taken, link)
    depth, before = _lift(layers, member, layers[seed], depth)
    _weigh_places(field, state, cluster, member, depth, temperature, energies)
    linked, beside = 2 * depth + 1, 2 * layers[partner] + 1
    for node in cluster:
        layers[node] = layers[partner]
    possible = bridged and _allowed(field.pairs, field.costs, field.link_edges, layers, link)
    energies[linked] = energies[beside] + field.link_costs[link] if possible else np.inf
    place = gibbs(rng, energies, linked + 1, temperature)
    if place == linked:
        place = beside
        _toggle(field.link_ends, chosen, taken, link)
    elif place % 2 == 0:
        depth += 1
        for node in range(len(layers)):
            layers[node] += layers[node] >= place // 2
    for node in cluster:
        layers[node], member[node] = place // 2, False
    return depth, place != before


@kernel
def _free_bridge(rng: np.random.Generator, bridges: Adjacency, ends: np.ndarray, taken: np.ndarray, node: int) -> tuple[int, int]:
    """A random bridge from the node and where it leads; or -1 and the node, if another link holds one of its terminators."""
    first, last = bridges.starts[node], bridges.starts[node + 1]
    if first < last:
        slot = first + pick(rng, last - first)
        link = bridges.edges[slot]
        if taken[ends[link, 0]] == link or max(taken[ends[link, 0]], taken[ends[link, 1]]) < 0:
            return link, bridges.neighbours[slot]
    return -1, node


@kernel
def _toggle(ends: np.ndarray, chosen: np.ndarray, taken: np.ndarray, link: int) -> None:
    chosen[link] = not chosen[link]
    taken[ends[link, 0]] = taken[ends[link, 1]] = link if chosen[link] else -1


@kernel
def _allowed(pairs: np.ndarray, costs: np.ndarray, link_edges: np.ndarray, layers: np.ndarray, link: int) -> bool:
    """Whether the layers meet a link's demands."""
    for edge in range(link_edges[link], link_edges[link + 1]):
        gap = layers[pairs[edge, 0]] - layers[pairs[edge, 1]]
        if costs[edge, (gap >= 0) + (gap > 0)] > 0:
            return False
    return True


@kernel
def _lift(layers: np.ndarray, member: np.ndarray, layer: int, depth: int) -> tuple[int, int]:
    """Take the cluster out of its layer, which closes if it is left empty. Returns the number of layers, and the place left."""
    for node in range(len(layers)):
        if layers[node] == layer and not member[node]:
            return depth, 2 * layer + 1
    for node in range(len(layers)):
        layers[node] -= layers[node] > layer
    return depth - 1, 2 * layer


@kernel
def _weigh_places(
    field: Field, state: State, cluster: np.ndarray, member: np.ndarray, depth: int, temperature: float, energies: np.ndarray
) -> None:
    """The cluster's energy at each place: 2k + 1 joins layer k, and 2k opens a new layer behind it.

    With the cut's term added, a Gibbs draw among the places is a Swendsen-Wang cut that is never rejected (Barbu and Zhu).
    """
    starts, neighbours, edges = field.graph
    for place in range(2 * depth + 1):
        energies[place] = 0.0
    for node in cluster:
        for slot in range(starts[node], starts[node + 1]):
            edge, other = edges[slot], neighbours[slot]
            if state.chosen[field.owners[edge]] and not member[other]:
                behind = 0 if field.pairs[edge, 0] == node else 2
                level = field.costs[edge, 1] + temperature * field.cuts[edge]
                energies[2 * state.layers[other] + 1] += level - field.costs[edge, behind]
                energies[2 * state.layers[other] + 2] += field.costs[edge, 2 - behind] - level
    total = 0.0
    for place in range(2 * depth + 1):
        total += energies[place]
        energies[place] = total if place % 2 else total + (field.layer_cost if depth < field.most_layers else np.inf)


@kernel
def _pair(
    rng: np.random.Generator, field: Field, state: State, temperature: float, energies: np.ndarray, tally: np.ndarray
) -> None:
    """Draw each terminator's address from the open terminators that the layers allow it."""
    (starts, partners, links), (layers, chosen, taken) = field.addresses, state
    pairs, costs, ends, link_edges = field.pairs, field.costs, field.link_ends, field.link_edges
    for terminator in range(len(taken)):
        before, first, options, free = taken[terminator], starts[terminator], starts[terminator + 1] - starts[terminator], False
        if before >= 0:
            _toggle(ends, chosen, taken, before)
        for i in range(options):
            possible = taken[partners[first + i]] < 0 and _allowed(pairs, costs, link_edges, layers, links[first + i])
            energies[i] = field.link_costs[links[first + i]] if possible else np.inf
            free |= possible
        if free:
            energies[options] = 0.0
            i = gibbs(rng, energies, options + 1, temperature)
            if i < options:
                _toggle(ends, chosen, taken, links[first + i])
            tally[1, 0] += 1
            tally[1, 1] += taken[terminator] != before
