"""The sampler against exact enumeration."""

import itertools
from collections import Counter

import numpy as np
import pytest

from imparse.stages.layers.energy import energy, terms
from imparse.stages.layers.field import IN_FRONT, LEVEL, State, build_field, flat_state, sample


def small_field(most_layers=4):
    """A ground (0), two pieces (1, 2) and a pole (3). The pieces may join by two contours, or the first may close by itself."""
    pairs = np.array([[0, 1], [0, 2], [0, 3], [1, 3], [2, 3]])
    costs = np.array([[-0.6, -0.9, 0.6], [-0.3, -0.5, 0.3], [-0.8, 0.2, 0.8], [-0.4, -0.7, 0.4], [0.1, 0, -0.1]])
    ends = np.array([[0, 3], [2, 1], [0, 1]])
    joined = [[2, 1, LEVEL], [3, 1, IN_FRONT], [1, 0, IN_FRONT]]
    rules = np.array([[link, *rule] for link in (0, 1) for rule in joined] + [[2, 3, 1, IN_FRONT]])
    return build_field(4, (pairs, costs), (ends, np.array([-1.2, -0.6, -0.5]), rules), 0.3, most_layers)


def posterior(field, temperature):
    weights = {}
    for layers in itertools.product(range(field.most_layers), repeat=4):
        for chosen in itertools.product([False, True], repeat=3):
            used = field.link_ends[list(chosen)].ravel()
            if len(set(layers)) == max(layers) + 1 and len(set(used)) == len(used):
                state = State(np.array(layers), np.array([*chosen, True]), np.empty(0))
                weights[layers, chosen] = np.exp(-energy(field, state) / temperature)
    return {state: weight / sum(weights.values()) for state, weight in weights.items()}


def distance_from_exact(field, temperature=1.0, draws=20000):
    rng, state, visits = np.random.default_rng(0), flat_state(field), Counter()
    for _ in range(draws):
        sample(rng, field, state, np.full(3, temperature), np.zeros((2, 2), np.int64))
        visits[tuple(state.layers.tolist()), tuple(state.chosen[:-1].tolist())] += 1
    exact = posterior(field, temperature)
    return sum(abs(visits[key] / draws - exact.get(key, 0)) for key in {*exact, *visits}) / 2


@pytest.mark.parametrize(("most_layers", "temperature"), [(4, 1.0), (3, 0.6)])
def test_the_chain_visits_states_as_often_as_the_posterior_says(most_layers, temperature):
    assert distance_from_exact(small_field(most_layers), temperature) < 0.035


def test_without_the_cut_term_it_does_not():
    field = small_field()
    assert distance_from_exact(field._replace(cuts=0 * field.cuts)) > 0.07


def test_every_state_keeps_its_links_demands_and_has_no_empty_layer():
    field, rng = small_field(), np.random.default_rng(1)
    state = flat_state(field)
    for _ in range(300):
        sample(rng, field, state, np.array([5.0]), np.zeros((2, 2), np.int64))
        assert terms(field, state).demands == 0
        assert set(state.layers) == set(range(state.layers.max() + 1))
        assert sorted(state.taken[state.taken >= 0]) == sorted(np.repeat(np.flatnonzero(state.chosen[:-1]), 2))


def test_freezing_finds_the_most_probable_state():
    field = small_field()
    state, exact = flat_state(field), posterior(field, 1.0)
    sample(np.random.default_rng(2), field, state, np.geomspace(2, 0.02, 300), np.zeros((2, 2), np.int64))
    assert (tuple(state.layers), tuple(state.chosen[:-1])) == max(exact, key=exact.get)
