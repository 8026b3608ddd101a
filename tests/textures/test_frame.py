"""FRAME's sampler and learning rule, against a torus of 2 x 2 pixels whose distribution can be summed on a grid."""

from dataclasses import replace

import numpy as np
import pytest

from imparse.textures.frame import Potentials, langevin
from imparse.textures.histograms import SHARES, quantiles_of
from imparse.textures.windows import gather, lattice, scatter

FILTERS = np.array([[1, 0, 0, 0], [1, -1, 0, 0]], np.float32)  # a pixel, and its step to the right
KNOTS = np.linspace(-4, 4, 33)
SLOPES = np.array([-1.0 * np.tanh(2 * KNOTS) + 0.3, 0.6 * np.tanh(3 * KNOTS)])  # two wells, and a cusp
TRUTH = Potentials(2, FILTERS, np.array([[-4.0, 4.0]] * 2), SLOPES)


def exact_quantiles(potentials):
    """A row of the 2 x 2 torus is independent of the other: two pixels, and the steps between them both ways round."""
    a, b = np.meshgrid(*[np.linspace(-7, 7, 421)] * 2)
    fine = np.linspace(-14, 14, 2801)
    pixel, step = (np.interp(fine, KNOTS, slopes).cumsum() * 0.01 for slopes in potentials.slopes)
    energy = (a**2 + b**2) / 2 + sum(np.interp(r, fine, u) for r, u in ((a, pixel), (b, pixel), (a - b, step), (b - a, step)))
    mass = np.exp(energy.min() - energy).ravel()
    return np.array([np.quantile(r.ravel(), SHARES, weights=mass, method="inverted_cdf") for r in (a, a - b)])


def chains(rng):
    """Rows do not touch, so a tall torus is many chains at once."""
    return rng.standard_normal((4000, 2, 1), np.float32)


def sampled_quantiles(potentials):
    rng = np.random.default_rng(0)
    image = langevin(chains(rng), potentials, 0.2, 600, rng, reference=1.0)
    return potentials.quantiles(image, lattice(image.shape))


def gap(a, b):
    return abs(a - b)[:, 5:-5].mean()


def test_the_chain_reaches_the_exact_distribution_and_a_wrong_energy_does_not():
    exact = exact_quantiles(TRUTH)
    assert gap(sampled_quantiles(TRUTH), exact) < 0.06
    assert gap(sampled_quantiles(replace(TRUTH, slopes=SLOPES / 2)), exact) > 0.15


def test_learning_finds_potentials_with_the_observed_histograms():
    observed, rng = exact_quantiles(TRUTH), np.random.default_rng(0)
    potentials, image = replace(TRUTH, slopes=0 * SLOPES), chains(rng)
    assert gap(exact_quantiles(potentials), observed) > 0.3
    for _ in range(150):
        image = langevin(image, potentials, 0.25, 8, rng, 1.0)
        potentials = potentials.tilted(observed, potentials.quantiles(image, lattice(image.shape)), 0.15)
    assert gap(exact_quantiles(potentials), observed) < 0.08


def test_the_gradient_is_that_of_the_energy():
    rng = np.random.default_rng(1)
    potentials = replace(TRUTH, filters=rng.normal(0, 0.3, (2, 8)).astype(np.float32), slopes=np.array([KNOTS, 2 * KNOTS]))
    image, change = rng.normal(0, 0.5, (2, 5, 7, 2)).astype(np.float32)

    def energy(pixels):
        return ((potentials.filters @ gather(pixels, lattice(pixels.shape), 2).T) ** 2).sum(1) @ (0.5, 1)

    slope = (energy(image + 0.1 * change) - energy(image - 0.1 * change)) / 0.2
    assert (potentials.gradient(image) * change).sum() == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("shape", [(2, 3, 1), (11, 7, 3), (20, 20, 2)])
def test_scattering_is_the_transpose_of_gathering(shape):
    rng = np.random.default_rng(0)
    image, places = rng.standard_normal(shape, np.float32), lattice(shape, 3, rng)
    windows = gather(image, places, 5)
    other, back = rng.standard_normal(windows.shape, np.float32), np.zeros_like(image)
    scatter(back, places, 5, other)
    assert (back * image).sum() == pytest.approx((windows * other).sum(), abs=1e-2)
    assert quantiles_of(windows.T).shape == (25 * shape[2], len(SHARES))
