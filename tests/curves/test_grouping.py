"""The sampler over groups, on a problem small enough to enumerate."""

from collections import Counter
from itertools import product

import networkx as nx
import numpy as np
import pytest

from imparse.stages.curves import group_chain

# Three curves that could close a parallel ring or a cycle of parents, and a fourth that competes for their hands.
HANDS = np.array([[2, 4], [5, 7], [8, 1], [5, 10], [0, 3], [3, 6], [6, 0], [9, 6], [0, 9]])
BONDS = group_chain.Bonds(HANDS, np.random.default_rng(0).uniform(-1.2, 0.3, len(HANDS)))
GROUP_COST = 0.7


def energy(held):
    """Of a set of bonds, or None if it is not allowed."""
    hands = [hand for mine, theirs in HANDS[list(held)] for hand in ([mine, theirs] if mine % 3 else [mine])]
    graph = nx.MultiGraph([(mine // 3, theirs // 3, {"parallel": mine % 3 > 0}) for mine, theirs in HANDS[list(held)]])
    groups = list(nx.connected_components(graph))
    mixed = any(len({kind for *_, kind in graph.edges(group, data="parallel")}) > 1 for group in groups)
    if len(set(hands)) < len(hands) or mixed or len(held) != len(graph) - len(groups):
        return None
    return BONDS.cost[list(held)].sum() + GROUP_COST * len(groups)


def held_in(state):
    return tuple(sorted(set(state.held.tolist()) - {-1}))


def distance_from_posterior(run, samples, thinning):
    subsets = [tuple(np.flatnonzero(used).tolist()) for used in product([0, 1], repeat=len(HANDS))]
    weights = {held: np.exp(-value) for held in subsets if (value := energy(held)) is not None}
    rng, state, visits = np.random.default_rng(0), group_chain.ungrouped(4), Counter()
    for _ in range(samples):
        run(rng, BONDS, state, GROUP_COST, thinning, 1.0, np.zeros((2, 2), np.int64))
        visits[held_in(state)] += 1 / samples
    assert set(visits) <= set(weights)
    return sum(abs(visits[held] - weight / sum(weights.values())) for held, weight in weights.items()) / 2


def test_visits_match_the_posterior():
    assert distance_from_posterior(group_chain.run, 20000, 100) < 0.025


def test_a_broken_hastings_ratio_is_noticed(monkeypatch):
    monkeypatch.setattr(
        group_chain, "accept", lambda rng, rise, _, temperature: rng.random() < np.exp(1.5 * np.sign(rise) - rise)
    )
    assert distance_from_posterior(group_chain.run.py_func, 4000, 10) > 0.12


def test_each_move_reports_its_change_in_energy_and_ungrouping_restores_the_state():
    rng, state, tally = np.random.default_rng(0), group_chain.ungrouped(4), np.zeros((2, 2), np.int64)
    degrees = {(): state.degree.copy()}
    for _ in range(1000):
        before, taken = held_in(state), tally[:, 1].sum()
        rise = group_chain.run(rng, BONDS, state, GROUP_COST, 1, 1.0, tally)
        assert energy(held_in(state)) - energy(before) == pytest.approx(rise)
        assert (held_in(state) == before) == (tally[:, 1].sum() == taken)
        assert (degrees.setdefault(held_in(state), state.degree.copy()) == state.degree).all()
    assert tally[:, 1].min() > 50
