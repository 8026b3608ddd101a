"""The chain over things, on a problem small enough to enumerate."""

import itertools
from collections import Counter

import numpy as np
import pytest

from imparse.stages.things import moves
from imparse.stages.things.chain import anneal, greedy, other_readings
from imparse.stages.things.energy import STUFF, TERMS, Posterior, State, energy, measure
from imparse.stages.things.problem import offers_of

# One whole over three atoms in a row, its two halves, and a rival of the whole.
COVERS = np.array([[0.8, 0.7, 0.8], [0.9, 0.3, 0], [0, 0, 0.9], [0.6, 0.9, 0.7]])
AREAS = np.array([0.3, 0.3, 0.4])


def posterior(births=(-0.8, -0.3, -0.4, -0.2), fit=1.0, firmness=0.6):
    atoms, claimants = np.nonzero(COVERS.T)
    covers = COVERS[claimants, atoms]
    return Posterior(
        births=np.array(births),
        extents=COVERS @ AREAS,
        fit=fit,
        areas=AREAS,
        starts=np.searchsorted(atoms, np.arange(4)),
        claimants=claimants.copy(),
        covers=covers,
        strengths=firmness * np.log(covers / (1 - covers)),
        faces=0.3 * (claimants == 1) * (atoms == 0),
    )


OFFERS = offers_of(COVERS, AREAS, np.ones(4))._replace(contested=np.arange(3))


def states():
    for alive in map(np.array, itertools.product([False, True], repeat=4)):
        choices = [[STUFF, *np.flatnonzero(alive & (COVERS[:, atom] > 0))] for atom in range(3)]
        yield from (State(alive, np.array(owners)) for owners in itertools.product(*choices))


def key(state):
    return (*state.alive.tolist(), *state.owners.tolist())


def distance_from_posterior(hastings, temperature=1.0):
    model, rng, tally = posterior(), np.random.default_rng(0), np.zeros((len(moves.MOVES), 2), np.int64)
    exact = {key(state): np.exp(-energy(model, state) / temperature) for state in states()}
    state, visits, total = next(states()).copy(), Counter(), sum(exact.values())
    for _ in range(20_000):
        reported = moves.run(rng, model, OFFERS, state, 25, temperature, hastings, tally)
        visits[key(state)] += 1
    assert reported == pytest.approx(energy(model, state)) and visits.keys() <= exact.keys() and (tally[:, 1] > 100).all()
    return sum(abs(visits[one] / 20_000 - weight / total) for one, weight in exact.items()) / 2


@pytest.mark.parametrize("temperature", [1.0, 0.5])
def test_visits_match_the_enumerated_posterior(temperature):
    assert distance_from_posterior(1.0, temperature) < 0.05


def test_a_broken_hastings_ratio_is_noticed():
    assert distance_from_posterior(0.0) > 0.15


def test_each_term_of_one_state():
    state = State(np.array([False, True, True, False]), np.array([1, 1, STUFF]))
    met = (0.3 * 0.9 + 0.3 * 0.3) / 0.6
    expected = {
        "births": -0.7,
        "fit": (1 - met) + 1,
        "claims": 0.6 * (np.log(7 / 3) + np.log(9)),
        "faces": -0.3,
    }
    assert dict(zip(TERMS, measure(posterior(), state)[0], strict=True)) == pytest.approx(expected)


def test_the_chain_splits_what_the_greedy_start_took_for_one_and_offers_that_as_the_other_reading():
    model = posterior(births=(-4.0, -3.5, -3.5, 2.0), fit=7.0, firmness=20.0)
    model = model._replace(strengths=model.strengths * np.where(model.claimants == 0, 3, 1))
    start = greedy(model)
    best, chain = anneal(np.random.default_rng(0), model, OFFERS, start, 2000)
    assert start.alive.tolist() == [True, False, False, False] and best.state.alive.tolist() == [False, True, True, False]
    assert chain.end_energy == pytest.approx(min(energy(model, state) for state in states())) and chain.moves["split"].accepted
    assert start.alive.tolist() in [other.state.alive.tolist() for other in other_readings(model, OFFERS, best, 3)]
