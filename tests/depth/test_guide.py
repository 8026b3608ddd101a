"""Stereo where there is nothing to match."""

import cv2
import numpy as np
import pytest

import imparse
from imparse.stages.depth.stereo.guide import fit_guide
from imparse.stages.depth.stereo.settings import StereoSettings
from tests.depth.pairs import BOX, COLUMNS, ROWS, Pair, box_before_wall, grain, solved, wrong
from tests.support import SAMPLES

ROOM = box_before_wall(wall=4, box=22, tilt=0.1)
POOL = np.s_[20:55, 12:52]


def suggested(truth):
    """As the learned depth is: coarse, blurred, and with a scale and a tilt of its own."""
    coarse = cv2.resize(truth - truth.min() + 9, (56, 38), interpolation=cv2.INTER_AREA)
    return (0.7 * np.log(cv2.GaussianBlur(coarse, (0, 0), 0.8)) + np.linspace(0, 0.1, 56)).astype(np.float32)


def reflecting(pair, disparity):
    """A pool on the wall mirrors something that lies at this disparity."""
    left, right = pair.left.copy(), pair.right.copy()
    left[POOL] = grain(np.random.default_rng(3), left[POOL].shape[:2], (70, 100, 160)).clip(0, 255)
    right[POOL[0], POOL[1].start - disparity : POOL[1].stop - disparity] = left[POOL]
    return Pair(left, right, pair.truth)


def burnt(pair, rows):
    """A lamp burns these rows out in the right view."""
    right = pair.right.copy()
    right[rows] = 255
    return pair._replace(right=right)


def never():
    raise AssertionError("the one-photo depth was asked for")


def test_the_guide_is_fitted_to_the_sure_matches_and_reaches_the_rest():
    sureness = np.ones((ROWS, COLUMNS), np.float32)
    sureness[:25] = 0
    matches = np.where(sureness > 0, ROOM.truth, 40)
    matches[90:105, 20:45] = -9
    guide = fit_guide(suggested(ROOM.truth), ROOM.left, matches, sureness)
    places = np.array([[30, 10], [150, 10], [32, 97], [95, 60]])
    assert guide.guess(places).levels == pytest.approx(ROOM.truth[places[:, 1], places[:, 0]], abs=1.5)
    dropped = guide.contradicts(matches, sureness > 0)
    assert dropped[:25].all() and dropped[90:105, 20:45].all() and not dropped[BOX].any()


@pytest.mark.parametrize("misleading", [-suggested(ROOM.truth), np.zeros((38, 56), np.float32)])
def test_a_photo_that_misleads_is_no_guide(misleading):
    assert fit_guide(misleading, ROOM.left, ROOM.truth, np.ones((ROWS, COLUMNS), np.float32)) is None


def test_a_reflection_with_a_negative_disparity_goes_back_to_its_surface():
    pair = reflecting(ROOM, -8)
    alone, guided = (solved(*pair[:2], one_photo=given) for given in (None, lambda: suggested(pair.truth)))
    assert wrong(alone, pair.truth, 3) > 0.04 and wrong(guided, pair.truth, 3) < 0.02
    assert guided.maps["disparity.pfm"].min() >= 0
    assert guided.maps["confidence.png"][POOL].mean() < 30


def test_a_box_that_a_lamp_burns_out_still_stands_before_its_wall():
    pair = burnt(ROOM, np.s_[33:87])
    alone, guided = (solved(*pair[:2], one_photo=given) for given in (None, lambda: suggested(pair.truth)))
    misses = [abs(found.maps["disparity.pfm"] - pair.truth)[BOX].mean() for found in (guided, alone)]
    assert misses[0] < 4 < misses[1]


@pytest.mark.parametrize("seed", range(3))
def test_no_disparity_is_negative_where_no_sure_match_is(seed):
    pair = box_before_wall(wall=1, tilt=0, seed=seed)
    left, right = pair.left.copy(), pair.right.copy()
    left[:30], right[:30] = np.random.default_rng(seed).normal(200, 2, (2, 30, COLUMNS, 3))
    assert solved(left, right).maps["disparity.pfm"].min() >= 0


@pytest.mark.parametrize(("wall", "box"), [(-9, 9), (-24, -6)])
def test_converging_cameras_keep_their_negative_disparities_under_the_guide(wall, box):
    pair = box_before_wall(wall, box, tilt=0.06)
    found = solved(*pair[:2], one_photo=lambda: suggested(pair.truth), stereo=StereoSettings(unsure=0))
    assert wrong(found, pair.truth) < 0.04


def test_the_one_photo_depth_is_asked_for_only_in_doubt_and_if_it_has_weight():
    assert wrong(solved(*ROOM[:2], one_photo=never), ROOM.truth) < 0.05
    hard = reflecting(ROOM, -8)
    solved(*hard[:2], one_photo=never, stereo=StereoSettings(guide=0))
    with pytest.raises(AssertionError, match="asked for"):
        solved(*hard[:2], one_photo=never)


def test_the_learned_depth_guides_a_real_pair_with_a_burnt_band(tmp_path):
    left, right = SAMPLES / "stereo/left.jpg", SAMPLES / "stereo/right.jpg"
    spoilt = cv2.imread(str(right))
    spoilt[len(spoilt) * 2 // 10 : len(spoilt) * 5 // 10] = 255
    cv2.imwrite(str(tmp_path / "right.png"), spoilt)

    def disparity(view, **options):
        return imparse.depth(left, right=view, working_size=0.15, **options).maps["disparity"]

    clean = disparity(right)
    guided, alone = (disparity(tmp_path / "right.png", settings={"features.source": source}) for source in ("pretrained", "none"))
    assert abs(guided - clean).mean() < 0.85 * abs(alone - clean).mean()
