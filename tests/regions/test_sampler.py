"""The four tests of a sampler, on atoms in a small grid with one rival."""

import itertools
from collections import Counter

import networkx
import numpy as np
import pytest

from imparse.image import Image
from imparse.stages.regions.atoms import atoms_of
from imparse.stages.regions.chain import Sampler
from imparse.stages.regions.energy import Posterior, Rivals, Weights
from imparse.stages.regions.moves import MOVES, Offers
from imparse.stages.regions.samples import add_embedding, take_samples


def problem(rows, columns, seed=0, hastings=1.0):
    rng = np.random.default_rng(seed)
    labels = np.kron(np.arange(1, rows * columns + 1).reshape(rows, columns), np.ones((6, 6), int)).astype(np.int32)
    atoms, samples = (
        atoms_of(labels),
        take_samples(Image.of((rng.normal(120, 12, (*labels.shape, 3)) + 5 * labels[..., None]).astype(np.uint8))),
    )
    sums, taken = samples.sums(labels - 1, labels.max()), np.full(labels.shape, -1)
    add_embedding(sums, labels - 1, atoms.areas, rng.normal(0, 0.5, (rows, columns, 8)).astype(np.float32))
    taken[2:4, 4:6], taken[2:4, 6:8] = 0, 1
    edge, two, one = np.array([[0, *atoms.pairs[0]]]), np.array([0, 2]), np.array([0, 1])
    rivals = Rivals(np.array([1.0]), two, np.array([0, 1]), samples.sums(taken, 2), one, edge, np.array([0.9]))
    posterior = Posterior(atoms.pairs, sums, rng.normal(0.3, 0.7, len(atoms.pairs)), Weights(0.0015, 0.001, 0.02, 0.8), rivals)
    bonds = np.vstack([rng.uniform(0.1, 0.9, (2, len(atoms.pairs))), rng.random(len(atoms.pairs)) < 0.4])
    seeds = np.array([(row, atom) for row in range(3) for atom in range(labels.max()) if row == 0 or atom % 3 == 0])
    return Sampler(posterior, Offers(bonds, seeds), rng, hastings), posterior.state(
        np.zeros(labels.max(), np.int64), np.array([False])
    )


def canonical(labels):
    names = {}
    return tuple(names.setdefault(label, len(names)) for label in labels)


def key(state):
    return canonical(state.labels.tolist()), bool(state.live[0])


def is_connected(pairs, labels):
    graph = networkx.Graph([pair for pair in pairs.tolist() if labels[pair[0]] == labels[pair[1]]])
    graph.add_nodes_from(range(len(labels)))
    return networkx.number_connected_components(graph) == len(set(labels))


@pytest.mark.parametrize("seed", range(3))
def test_each_change_in_energy_equals_a_full_recomputation(seed):
    sampler, state = problem(3, 4, seed)
    posterior, energy = sampler.posterior, sampler.posterior.energy(state)
    for _ in range(1200):
        energy += sampler.advance(state, 1, 2.0)
        assert energy == pytest.approx(posterior.energy(posterior.state(state.labels, state.live)), abs=1e-6)
        assert is_connected(posterior.pairs, state.labels.tolist())
    assert (sampler.tally[:, 1] > 0).all(), dict(zip(MOVES, sampler.tally.tolist(), strict=True))


def test_a_rejected_move_changes_nothing_and_a_return_restores_everything():
    sampler, state = problem(2, 2)
    seen, returns = {}, 0
    for _ in range(3000):
        before, accepted = [part.copy() for part in state], sampler.tally[:, 1].sum()
        sampler.advance(state, 1, 1.0)
        if sampler.tally[:, 1].sum() == accepted:
            assert all(np.allclose(a, b) for a, b in zip(before, state, strict=True))
            continue
        derived = np.r_[state.sums[state.labels].ravel(), state.costs[state.labels], state.atom_sums.ravel(), state.border_costs]
        returns += key(state) in seen
        assert np.allclose(seen.setdefault(key(state), derived), derived, atol=1e-5)
    assert returns > 100


@pytest.mark.parametrize("seed", range(3))
def test_after_merging_down_no_merge_lowers_the_energy(seed):
    sampler, state = problem(3, 4, seed)
    posterior = sampler.posterior
    apart = posterior.state(np.arange(12), state.live)
    state = posterior.merged_down(apart)
    assert posterior.energy(state) < posterior.energy(apart) and is_connected(posterior.pairs, state.labels.tolist())
    for a, b in state.labels[posterior.pairs]:
        joined = posterior.state(np.where(state.labels == a, b, state.labels), state.live)
        assert posterior.energy(joined) >= posterior.energy(state) - 1e-9


def exact(posterior):
    """The posterior of each partition and life of the rival."""
    count = len(posterior.atom_sums)
    partitions = {canonical(labels) for labels in itertools.product(*(range(i + 1) for i in range(count)))}
    states = itertools.product([labels for labels in partitions if is_connected(posterior.pairs, labels)], (False, True))
    logs = {(labels, live): -posterior.energy(posterior.state(np.array(labels), np.array([live]))) for labels, live in states}
    total = np.logaddexp.reduce(list(logs.values()))
    return {state: np.exp(log - total) for state, log in logs.items()}


def distance_from_exact(hastings):
    sampler, state = problem(2, 3, hastings=hastings)
    chances, visits, draws = exact(sampler.posterior), Counter(), 40000
    for _ in range(draws):
        sampler.advance(state, 25, 1.0)
        visits[key(state)] += 1
    assert visits.keys() <= chances.keys()
    return sum(abs(visits[state] / draws - chance) for state, chance in chances.items()) / 2


def test_visits_match_the_exact_posterior():
    assert distance_from_exact(hastings=1.0) < 0.035


def test_they_do_not_with_a_broken_hastings_ratio():
    assert distance_from_exact(hastings=0.5) > 0.08
