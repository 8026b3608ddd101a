import numpy as np
import pytest
from scipy.optimize import minimize

from imparse.geometry.elastica import STEPS, elastica, elastica_along


@pytest.mark.parametrize("half", [0.2, 1.0, 2.2])
def test_symmetric_ends_give_a_circular_arc(half):
    path, energy = elastica(-50 * np.sin(half), -50 * np.cos(half), -half, 50 * np.sin(half), -50 * np.cos(half), half)
    assert np.hypot(*path.T) == pytest.approx(50, abs=0.05)
    assert energy == pytest.approx(4 * half**2)


@pytest.mark.parametrize(("leaving", "arriving"), [(0.5, 0.5), (-1.4, 0.3), (-0.2, 1.9)])
def test_no_curve_with_the_same_ends_bends_less(leaving, arriving):
    def headings(inner):
        return np.r_[leaving, inner, arriving]

    closed = {"type": "eq", "fun": lambda inner: np.trapezoid(np.sin(headings(inner)))}
    best = minimize(lambda inner: STEPS * (np.diff(headings(inner)) ** 2).sum(), np.zeros(STEPS - 1), constraints=closed)
    path, energy = elastica(0.0, 0.0, leaving, 80.0, 0.0, arriving)
    assert energy == pytest.approx(best.fun, rel=0.01)
    assert path[[0, -1]] == pytest.approx(np.array([[0, 0], [80, 0]]))


def test_ends_that_need_a_loop_give_the_chord():
    path, energy = elastica(0.0, 0.0, -3.0, 10.0, 0.0, 3.0)
    assert energy == np.inf
    assert not path[:, 1].any()


@pytest.mark.parametrize("lobes", [0, 3, 7])
def test_a_chain_of_elastica_smooths_a_rough_line_and_keeps_near_it(lobes):
    angles = np.linspace(0, 4, 200)
    places = 60 * (1 + 0.2 * np.sin(lobes * angles)) * np.exp(1j * angles)
    rough = np.c_[places.real, places.imag] + np.random.default_rng(0).uniform(-0.8, 0.8, (200, 2))
    chain = elastica_along(rough, np.angle(np.gradient(places)), 4.0)
    assert chain[[0, -1]] == pytest.approx(rough[[0, -1]])
    assert np.linalg.norm(chain[:, None] - rough, axis=2).min(1).max() < 4.5
    steps = np.diff(chain @ [1, 1j])
    assert abs(np.angle(steps[1:] / steps[:-1])).max() < 0.5
