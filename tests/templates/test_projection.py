import numpy as np
import pytest

from imparse.pursuit.projection import onto_histograms, onto_means, pursue

LEVELS = np.linspace(0, 1, 16)


@pytest.mark.parametrize("seed", range(5))
def test_the_tilt_reproduces_the_mean_and_gains_its_divergence(seed):
    rng = np.random.default_rng(seed)
    reference = rng.dirichlet(np.ones(16), 7)
    means = rng.uniform(0.2, 0.8, 7)
    found = onto_means(means, LEVELS, reference, (-40, 40))
    tilted = reference * np.exp(found.weight[:, None] * LEVELS - found.log_z[:, None])
    assert np.allclose(tilted.sum(1), 1) and np.allclose(tilted @ LEVELS, means, atol=1e-5)
    assert np.allclose(found.gain, (tilted * np.log(tilted / reference)).sum(1), atol=1e-4)


def test_a_weight_stays_within_its_limits():
    found = onto_means(np.array([0.1, 0.5, 1.0]), LEVELS, np.full(16, 1 / 16), (0, 5))
    assert np.allclose(found.weight, [0, 0, 5], atol=1e-4) and np.allclose(found.gain[:2], 0, atol=1e-6)


def test_the_tilt_reproduces_a_histogram():
    reference = np.array([0.5, 0.3, 0.2])
    found = onto_histograms(np.array([[10, 30, 60], [5, 3, 2]]), reference, floor=0)
    assert np.allclose(reference * np.exp(found.weight[0]), [0.1, 0.3, 0.6])
    assert found.gain[0] > 0.4 and np.isclose(found.gain[1], 0)


def test_pursuit_ranks_again_after_each_choice():
    gains = np.array([5.0, 4.0, 3.0, 0.5])
    chosen = []
    for index, _ in pursue(lambda: gains, 10, 1):
        chosen.append(index)
        gains[1] = 0  # the first explains the second away
    assert chosen == [0, 2]
