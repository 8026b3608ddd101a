"""The sampler over bars, on problems small enough to enumerate."""

from collections import Counter
from itertools import combinations, product

import numpy as np
import pytest

from imparse.stages.curves import chain

# Four bars: a ring of three, with a fourth that can continue or replace one of them.
PAIRS = np.array([[1, 2], [3, 4], [5, 0], [3, 6], [1, 7]])


def small_field(seed=0):
    rng = np.random.default_rng(seed)
    gain, ends, costs = rng.uniform(0.2, 1.6, 4), rng.uniform(0.3, 1, 8), rng.uniform(0, 1.2, len(PAIRS))
    return chain.field_of(gain, ends, PAIRS, costs), costs


def exact(field, costs, temperature):
    weights = {}
    for alive, used in product(product([False, True], repeat=4), product([False, True], repeat=len(PAIRS))):
        ends = PAIRS[list(used)].ravel()
        if len(set(ends)) == len(ends) and all(alive[end // 2] for end in ends):
            free = [end for end in range(8) if alive[end // 2] and end not in ends]
            mates = np.full(8, -1)
            mates[ends] = PAIRS[list(used), ::-1].ravel()
            energy = costs[list(used)].sum() + field.end_cost[free].sum() - field.gain[list(alive)].sum()
            weights[alive, tuple(mates)] = np.exp(-energy / temperature)
    return {key: weight / sum(weights.values()) for key, weight in weights.items()}


def snapshot(field, state):
    return tuple(state.alive.tolist()), tuple(np.append(field.target, -1)[state.join].tolist())


def distance_from_posterior(run, samples, thinning):
    (field, costs), rng = small_field(), np.random.default_rng(1)
    state, tally, visits = chain.empty_state(field), np.zeros((6, 2), np.int64), Counter()
    for _ in range(samples):
        run(rng, field, state, thinning, 0.8, tally)
        visits[snapshot(field, state)] += 1 / samples
    posterior = exact(field, costs, 0.8)
    assert tally[:, 1].all() and set(visits) <= set(posterior)
    return sum(abs(visits[key] - share) for key, share in posterior.items()) / 2


def test_visits_match_the_posterior():
    assert distance_from_posterior(chain.run, 30000, 30) < 0.025


def test_a_broken_hastings_ratio_is_noticed(monkeypatch):
    monkeypatch.setattr(chain, "accept", lambda rng, rise, _, temperature: rng.random() < np.exp(-rise / temperature))
    monkeypatch.setattr(chain, "renew", chain.renew.py_func)
    assert distance_from_posterior(chain.run.py_func, 6000, 6) > 0.12


def random_field(rng, bars=12):
    pairs = np.array([pair for pair in combinations(range(2 * bars), 2) if pair[0] // 2 != pair[1] // 2 and rng.random() < 0.12])
    return chain.field_of(rng.normal(1, 1, bars), rng.uniform(0, 2, 2 * bars), pairs, rng.uniform(0, 2, len(pairs)))


@pytest.mark.parametrize("seed", range(3))
def test_each_move_reports_its_change_in_energy_and_a_rejection_changes_nothing(seed):
    rng = np.random.default_rng(seed)
    field = random_field(rng)
    state, tally = chain.empty_state(field), np.zeros((6, 2), np.int64)
    for _ in range(2000):
        before, energy, taken = snapshot(field, state), chain.bar_energies(field, state).sum(), tally[:, 1].sum()
        rise = chain.run(rng, field, state, 1, 1.5, tally)
        assert chain.bar_energies(field, state).sum() - energy == pytest.approx(rise, abs=1e-9)
        assert (snapshot(field, state) == before) == (tally[:, 1].sum() == taken)


@pytest.mark.parametrize("whole", [True, False])
def test_death_undoes_birth_and_trimming_undoes_extension(whole):
    rng, undone = np.random.default_rng(0), 0
    field = random_field(rng)
    state = chain.empty_state(field)
    for end in rng.integers(24, size=400).tolist():
        chain.run(rng, field, state, 10, 3.0, np.zeros((6, 2), np.int64))
        before = snapshot(field, state)
        if state.alive[end // 2] == whole or state.join[end] >= 0:
            continue
        _, grown, rise = chain.renew(rng, field, state, end, whole, 3.0)
        if grown:
            fall = next(
                fall for _, taken, fall in (chain.renew(rng, field, state, end, whole, 1e6) for _ in range(10**6)) if taken
            )
            assert snapshot(field, state) == before and fall == pytest.approx(-rise)
            undone += 1
    assert undone > 10
