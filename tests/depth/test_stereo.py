from contextlib import nullcontext
from dataclasses import replace

import cv2
import numpy as np
import pytest

from imparse.errors import InputError
from imparse.stages.depth.maps import in_unit, shares_of
from imparse.stages.depth.stage import surface_depths
from imparse.stages.depth.stereo import pair as pairing
from imparse.stages.depth.stereo.settings import StereoSettings
from imparse.stages.depth.stereo.survey import survey
from tests.depth.pairs import BOX, COLUMNS, ROWS, box_before_wall, solved, wrong

PAIR = box_before_wall()
CALIBRATION = f"cam0=[ 500 0 88 ; 0 500 60 ; 0 0 1 ]\n doffs= 10 \nbaseline=100\nwidth={COLUMNS}\nheight={ROWS}\n"


@pytest.fixture(scope="module")
def result():
    return solved(*PAIR[:2])


def test_disparity_is_dense_and_finer_than_a_pixel(result):
    assert wrong(result, PAIR.truth) < 0.01
    assert np.median(abs(result.maps["disparity.pfm"] - PAIR.truth)) < 0.2
    assert (result.depth.kind, result.depth.unit, result.warnings) == ("disparity", "pixels of disparity", [])
    assert result.depth.maps == list(result.maps)


def test_the_strip_left_of_the_box_is_hidden_and_doubted(result):
    hidden, confidence = result.maps["occlusion.png"] > 0, result.maps["confidence.png"]
    assert hidden[40:80, 65:69].mean() > 0.9 and hidden[:, :3].all()
    assert not hidden[40:80, 73:170].any()
    assert confidence[hidden].max() == 0 and confidence[45:75, 80:110].mean() > 200


def test_the_outline_of_the_box_occludes_with_the_box_in_front(result):
    occluding = [contour for contour in result.depth.contours if contour.kind == "occluding"]
    assert sum(np.hypot(*np.diff(contour.points, axis=0).T).sum() for contour in occluding) > 160
    for contour in occluding:
        middle, (x, y) = contour.points[:2].mean(0), contour.points[1] - contour.points[0]
        assert ((np.array([94.5, 59.5]) - middle) @ [y, -x] > 0) == (contour.front == "left")
    assert (abs(np.concatenate([contour.depths for contour in occluding]) - 12.5) < 0.7).mean() > 0.8


def test_the_outline_of_a_painted_box_is_a_mark():
    found = solved(*box_before_wall(wall=6, box=6, tilt=0)[:2]).depth.contours
    assert found and {contour.kind for contour in found} == {"mark"}


def test_a_blank_box_takes_the_depth_of_its_outline():
    def found(seed, strokes):
        maps = solved(*box_before_wall(contrast=0, seed=seed)[:2], stereo=StereoSettings(strokes=strokes)).maps
        return (abs(maps["disparity.pfm"][BOX] - 12.5) < 1).mean()

    with_strokes, without = (np.mean([found(seed, strokes) for seed in range(4)]) for strokes in (True, False))
    assert with_strokes > max(without, 0.8)


@pytest.mark.parametrize(
    "settings", [StereoSettings(descriptor="census"), StereoSettings(strokes=False), StereoSettings(rounds=0)]
)
def test_other_settings_also_match(settings):
    assert wrong(solved(*PAIR[:2], stereo=settings), PAIR.truth) < 0.03


@pytest.mark.parametrize(("wall", "box"), [(-6, 4), (-20, -11)])
def test_negative_disparities_are_found(wall, box):
    pair = box_before_wall(wall, box)
    assert wrong(solved(*pair[:2]), pair.truth) < 0.02


def test_a_shifted_turned_and_darker_view_is_corrected_and_recorded():
    motion = cv2.getRotationMatrix2D(((COLUMNS - 1) / 2, (ROWS - 1) / 2), -1.0, 1) + np.array([[0, 0, 0], [0, 0, 3]])
    right = cv2.warpAffine(PAIR.right, motion, (COLUMNS, ROWS), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    found = solved(PAIR.left, (right * 0.6).astype(np.uint8))
    assert wrong(found, PAIR.truth) < 0.03
    record = found.depth.alignment
    assert (record.vertical_offset, record.turn) == pytest.approx((3, 1), abs=0.15)
    assert record.exposure == pytest.approx(0.6, abs=0.02)


@pytest.mark.parametrize(
    ("left", "right", "cause"),
    [
        (PAIR.left, PAIR.right[:, :-4], "differ in size"),
        (PAIR.left, box_before_wall(seed=1).right[::-1, ::-1], "different scenes"),
        (PAIR.left, np.full_like(PAIR.left, 90), "different scenes"),
        (PAIR.right, PAIR.left, "swapped"),
    ],
)
def test_what_is_not_a_pair_is_refused(left, right, cause):
    with pytest.raises(InputError, match=cause):
        solved(left, right)


def test_the_swap_check_can_be_overruled():
    assert solved(PAIR.right, PAIR.left, check_swap=False).maps["disparity.pfm"][60, 85] == pytest.approx(-12.5, abs=0.5)


def test_the_same_view_twice_is_warned_of():
    found = solved(PAIR.left, PAIR.left)
    assert wrong(found, 0) == 0 and "parallax" in found.warnings[0]


@pytest.mark.parametrize("limits", [{"megapixels": ROWS * COLUMNS / 1e6}, {"stereo": StereoSettings(volume=0.6)}])
def test_a_pair_matched_smaller_is_answered_at_full_size(limits):
    pair = box_before_wall(zoom=3)
    found = solved(*pair[:2], **limits)
    assert found.maps["disparity.pfm"].shape == found.maps["occlusion.png"].shape == pair.truth.shape
    assert wrong(found, pair.truth) < 0.04
    assert np.median(abs(found.maps["disparity.pfm"] - pair.truth)) < 0.2


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1), (2, 3), (40, 50)])
def test_blank_views_give_a_warning_and_no_confidence(shape):
    found = solved(*[np.full((*shape, 3), 128, np.uint8)] * 2)
    assert "no texture" in found.warnings[0] and not found.maps["confidence.png"].any()
    assert np.isfinite(found.maps["disparity.pfm"]).all() and found.maps["nearness.png"].shape == shape


def test_transparent_pixels_have_no_nearness():
    alpha = np.full((ROWS, COLUMNS, 1), 255, np.uint8)
    alpha[:20] = 0
    maps = solved(*(np.dstack([view, alpha]) for view in PAIR[:2])).maps
    assert not maps["nearness.png"][:20].any() and maps["nearness.png"][20:].all()


@pytest.mark.parametrize(("given", "offset"), [({"calibration": CALIBRATION}, 10), ({"focal_length": 500, "baseline": 100}, 0)])
def test_a_camera_gives_metric_depth(given, offset):
    found = solved(*PAIR[:2], **given)
    assert (found.depth.kind, found.depth.unit) == ("metric", "millimetres")
    assert np.median(found.maps["depth.pfm"][BOX]) == pytest.approx(50_000 / (12.5 + offset), rel=0.02)
    assert np.allclose(in_unit(found.depth, shares_of(found.maps["nearness.png"])), found.maps["depth.pfm"], rtol=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("baseline", "base", "no line 'baseline"),
        ("500 0 88", "500 88", "3 x 3"),
        ("=100", "=nan", "a number"),
        ("=100", "=0", "positive"),
        (f"height={ROWS}", "height=300", "is for"),
    ],
)
def test_a_faulty_calibration_is_refused(old, new, cause):
    with pytest.raises(InputError, match=cause):
        solved(*PAIR[:2], calibration=CALIBRATION.replace(old, new))


def test_each_surface_gets_its_depth_and_slope(result):
    labels = np.full((ROWS, COLUMNS), 2, np.int32)
    labels[BOX], labels[:2] = 5, 0
    wall, box = surface_depths(result.depth, result.maps, labels)
    assert (wall.surface, box.surface) == (2, 5)
    assert (wall.depth, box.depth) == pytest.approx((5.8, 12.5), abs=0.3)
    assert wall.slope == pytest.approx([0, 0.03], abs=0.004)


@pytest.mark.parametrize(("matched", "refused"), [(0.08, True), (0.15, False)])
def test_unlike_views_pass_only_with_enough_sure_matches(matched, refused, monkeypatch):
    """A zoomed copy reaches the first share, and a pair with a lamp in one view the second."""
    monkeypatch.setattr(pairing, "survey", lambda *views: replace(survey(*views), matched=matched, resemblance=0.72))
    with pytest.raises(InputError, match="different scenes") if refused else nullcontext():
        assert "no sure match" in solved(*PAIR[:2]).warnings[0]
