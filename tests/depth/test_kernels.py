"""The compiled loops of stereo, against slow and plain versions."""

import itertools

import numpy as np
import pytest

from imparse.runtime.kernel import kernel
from imparse.stages.depth.stereo import costs, semiglobal
from imparse.stages.depth.stereo.energy import Evidence
from imparse.stages.depth.stereo.lanes import LANES, least, load, store
from imparse.stages.depth.stereo.matching import filled_from_behind
from imparse.stages.depth.stereo.patches import find_patches
from imparse.stages.depth.stereo.planes import planar_disparity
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
    volume, strength = rng.integers(0, 256, (6, 7, 32), np.uint8), rng.uniform(0.1, 1, (2, 7, 8))
    assert np.array_equal(semiglobal.aggregated(volume, strength, prior), plain_totals(volume, strength, prior))


def test_the_winner_is_the_bottom_of_a_parabola():
    best, margin = semiglobal.winners(np.rint(20 * (np.arange(32) - 16.25) ** 2).astype(np.int16)[None, None])
    assert best[0, 0] == pytest.approx(16.25, abs=0.02) and margin[0, 0] == 60


def test_of_equal_winners_the_farthest_is_taken():
    totals = np.full((1, 1, 32), 50, np.int16)
    totals[..., [3, 20]] = 7
    assert np.ravel(semiglobal.winners(totals)).tolist() == [3, 0]


def test_vectors_compute_as_arrays_do_and_leave_numbers_alone():
    @kernel
    def compute(reals, whole, out):
        vector = max(abs(load(reals, (1,)) * 3 - load(whole, (0,))), 40)
        store(out, (0,), min(vector, 255))
        return least(vector), min(reals[0], reals[1], reals[2])

    rng, out = np.random.default_rng(0), np.zeros(LANES, np.uint8)
    reals, whole = rng.integers(-90, 90, LANES + 1).astype(np.float32), rng.integers(0, 256, LANES, np.uint8)
    expected = np.maximum(abs(reals[1:] * 3 - whole), 40)
    assert compute(reals, whole, out) == (expected.min(), reals[:3].min())
    assert np.array_equal(out, np.minimum(expected, 255))


@pytest.mark.parametrize("descriptor", ["network", "census"])
def test_a_grazing_floor_matches_at_its_price(descriptor):
    scene = np.random.default_rng(0).integers(0, 256, (30, 120, 3), np.uint8)
    left, right = scene[:, :90], np.stack([row[y : y + 90] for y, row in enumerate(scene)])
    upright, sheared = (
        costs.cost_volume(left, right, 0, 32, StereoSettings(descriptor=descriptor, floor=floor))[20, 45:70, 20]
        for floor in (0, 0.5)
    )
    assert (sheared <= StereoSettings().grazing).all() and upright.mean() > 1.5 * sheared.mean()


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


@pytest.mark.parametrize(("rounds", "reached"), [(0, False), (1, True)])
def test_a_wall_reaches_a_gap_whose_first_matches_are_those_of_its_frame(rounds, reached):
    wall = np.broadcast_to(np.linspace(3, 6, 240, dtype=np.float32), (160, 240))
    first, trust, links = wall.copy(), np.ones(wall.shape, np.float32), np.ones((2, 161, 241), np.float32)
    frame, gap = np.s_[20:140, 60:220], np.s_[60:100, 120:160]
    first[frame], trust[gap], links[:, 15:145, 55:225] = 13, 0.05, 0
    volume = np.minimum(40 * abs(np.arange(16) - first[..., None]), 99).astype(np.uint8)
    rgb = np.zeros((*wall.shape, 3), np.uint8)
    volume[gap], rgb[gap] = 20, 255
    patches = find_patches(rgb, first, trust > 0, links, 10)
    evidence, rng = Evidence(volume, np.ones_like(trust), first, trust, rim=16), np.random.default_rng(0)
    found = planar_disparity(patches, evidence, StereoSettings(rounds=rounds), rng)
    assert ((abs(found - wall)[gap] < 0.3).mean() > 0.8) == reached
    assert (abs(found[25:50, 65:215] - 13) < 0.3).all()
