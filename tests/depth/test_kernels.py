"""The compiled loops of stereo, against slow and plain versions."""

import itertools

import numpy as np
import pytest

from imparse.stages.depth.stereo import costs, semiglobal
from imparse.stages.depth.stereo.matching import filled_from_behind
from imparse.stages.depth.stereo.settings import Smoothness, StereoSettings


def plain_totals(volume, strength, prior):
    rows, columns, count = volume.shape
    rise, totals = np.arange(count)[:, None] - np.arange(count), np.zeros(volume.shape, int)
    for down, right in itertools.product((1, -1), repeat=2):
        paths = {}
        for y, x in itertools.product(range(rows)[::down], range(columns)[::right]):
            heard = 0
            for axis, before, link in (0, (y, x - right), (y, x + (right < 0))), (1, (y - down, x), (y + (down < 0), x)):
                step, jump = int(prior.step * strength[axis][link] ** 0.5), int(prior.jump * strength[axis][link])
                steps = np.where(axis & (rise == down), int(prior.ground * step), step)
                path = paths.get(before, np.zeros(count, int))
                heard += (path + np.minimum(np.where(abs(rise) == 1, steps, jump * (rise != 0)), jump)).min(1) - path.min()
            paths[y, x] = volume[y, x] + heard // 2
            totals[y, x] += paths[y, x]
    return totals


@pytest.mark.parametrize("prior", [Smoothness(), Smoothness(step=1200, jump=1200, ground=0.5)])
def test_aggregation_equals_the_recurrence(prior):
    rng = np.random.default_rng(0)
    volume, strength = rng.integers(0, 256, (6, 7, 19), np.uint8), rng.uniform(0.1, 1, (2, 7, 8))
    assert np.array_equal(semiglobal.aggregated(volume, strength, prior), plain_totals(volume, strength, prior))


def test_the_winner_is_the_bottom_of_a_parabola():
    best, margin = semiglobal.winners(np.rint(20 * (np.arange(12) - 4.25) ** 2).astype(np.int16)[None, None])
    assert best[0, 0] == pytest.approx(4.25, abs=0.02) and margin[0, 0] == 60


@pytest.mark.parametrize("descriptor", ["network", "census"])
def test_costs_vanish_at_the_true_shift_in_both_views(descriptor):
    scene = np.random.default_rng(0).integers(0, 256, (9, 60, 3), np.uint8)
    volume = costs.cost_volume(scene[:, :50], scene[:, 3:53], -4, 16, StereoSettings(descriptor=descriptor))
    assert not volume[:, 10:40, 7].any() and (volume[:, 12:40].argmin(2) == 7).all()
    assert (volume[:, 0, 5:] == costs.UNSEEN).all() and (volume[:, -1, :4] == costs.UNSEEN).all()
    assert not costs.from_right(volume, -4)[:, 7:37, 7].any()


def test_gaps_are_filled_from_the_farther_end():
    row = np.array([[0, 5, 0, 0, 2, 0, 7, 0], [1] * 8], np.float32)
    assert filled_from_behind(row, row > 1).tolist() == [[5, 5, 2, 2, 2, 2, 7, 7], [1] * 8]
