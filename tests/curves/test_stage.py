"""What the stage finds in drawn scenes."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.curves.settings import CurveSettings
from imparse.stages.curves.stage import find_curves, keep_curves
from tests.curves.drawing import BRIGHT, DARK, fence, found, length_of, line, nearest, scene, tree

SOURCES = ["network", "filters"]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("width", [1, 2, 3, 5, 8, 12, 15])
def test_width_length_axis_and_colour_are_measured(width, source):
    rng = np.random.default_rng(width)
    axis, colour = line((25, rng.uniform(40, 120)), (200, rng.uniform(40, 120)), 15), BRIGHT if width % 2 else DARK
    (curve,) = found(scene([(axis, width, colour)], blur=0.5), source).curves
    assert curve.mean_width == pytest.approx(width, abs=0.3)
    assert curve.length == pytest.approx(length_of(axis), rel=0.02)
    assert curve.tortuosity == pytest.approx(length_of(axis) / np.hypot(*(axis[-1] - axis[0])), abs=0.005)
    there_and_back = np.vstack([axis, axis[::-1]]).astype(np.float32)
    assert np.mean([abs(cv2.pointPolygonTest(there_and_back, point, True)) for point in curve.points.tolist()]) < 0.25
    assert curve.contrast == pytest.approx((np.mean(colour) - 140) / 255, rel=0.1 if width > 2 else 0.4)
    assert len(curve.widths) == len(curve.points) and curve.salience > 0.6


def test_width_and_colour_change_along_a_curve():
    steps = np.linspace(0, 1, 40)
    strokes = [
        (line((20 + 180 * t, 60 + 40 * t), (24.5 + 180 * t, 61 + 40 * t)), 8 - 5 * t, (20 + 90 * t, 30, 30)) for t in steps
    ]
    (curve,) = found(scene(strokes, ground=190)).curves
    order = 1 if curve.points[0, 0] < curve.points[-1, 0] else -1
    assert curve.widths[::order][[5, -5]] == pytest.approx([7.7, 3.3], abs=0.6)
    assert curve.colours[::order, 0] == pytest.approx([20, 65, 110], abs=15)


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("rise", [25, 60])
def test_curves_go_through_a_crossing_and_the_front_one_is_recorded(order, rise):
    strokes = [
        (line((20, 80 - rise), (200, 80 + rise)), 4, (150, 20, 20)),
        (line((20, 80 + rise), (200, 80 - rise)), 4, (20, 20, 110)),
    ]
    curves = found(scene(strokes[::order], ground=200))
    back, front = (nearest(curves, axis[0]) for axis, _, _ in strokes[::order])
    assert len(curves.curves) == 2 and not curves.groups
    assert front.tortuosity < 1.01 and back.tortuosity < 1.01
    assert (front.over, back.over) == ([back.id], [])


@pytest.mark.parametrize(("gap", "count"), [(12, 1), (70, 2)])
def test_only_a_short_gap_is_bridged(gap, count):
    strokes = [(line((10, 80), (112 - gap / 2, 80)), 2, DARK), (line((112 + gap / 2, 80), (214, 80)), 2, DARK)]
    assert len(found(scene(strokes)).curves) == count


def test_a_ring_is_closed():
    turn = np.linspace(0, 2 * np.pi, 200)
    (ring,) = found(scene([(np.stack([110 + 55 * np.cos(turn), 80 + 55 * np.sin(turn)], 1), 3, DARK)])).curves
    assert ring.tortuosity is None and ring.length == pytest.approx(2 * np.pi * 55, rel=0.02)


@pytest.mark.parametrize("source", SOURCES)
def test_a_fence_is_an_ordered_group_without_its_gaps(source):
    curves = found(scene(fence(7, spacing=12)), source)
    (group,) = curves.groups
    lefts = [curves.curves[member - 1].points[:, 0].min() for member in group.curves]
    assert group.kind == "parallel" and len(group.curves) == len(curves.curves) == 7
    assert lefts in (sorted(lefts), sorted(lefts, reverse=True))
    assert group.spacing == pytest.approx(12, abs=0.3) and group.direction == pytest.approx(84.8, abs=0.5)


def test_a_tree_has_a_root_parents_and_branch_points():
    strokes = tree()
    curves = found(scene(strokes))
    (group,) = curves.groups
    trunk, left, right, twig = (nearest(curves, axis[-1]) for axis, _, _ in strokes)
    assert (group.kind, group.root) == ("tree", trunk.id)
    assert [trunk.parent, left.parent, right.parent, twig.parent] == [None, trunk.id, trunk.id, right.id]
    assert group.length == pytest.approx(sum(length_of(axis) for axis, _, _ in strokes), rel=0.03)
    assert np.array(sorted(group.branch_points.tolist(), key=lambda point: point[1])) == pytest.approx(
        np.array([[135, 60], [110, 85], [110, 115]]), abs=4
    )


def test_dropping_curves_repairs_trees_rows_and_crossings():
    wire = (line((5, 70), (130, 95)), 3, BRIGHT)
    curves = found(scene([*fence(), *tree(220), wire], shape=(160, 320)))
    crossing, trunk, post = nearest(curves, (5, 70)), nearest(curves, (220, 150)), nearest(curves, (62, 25))
    assert len(crossing.over) == 5
    kept = keep_curves(curves, {curve.id for curve in curves.curves} - {trunk.id, post.id})
    groups = {group.kind: group for group in kept.groups}
    assert len(kept.curves) == len(curves.curves) - 2 and set(nearest(kept, (5, 70)).over) == set(crossing.over) - {post.id}
    assert len(groups["parallel"].curves) == 4 and groups["parallel"].id == post.group
    right, twig, left = (nearest(kept, tip) for tip in ((280, 25), (290, 58), (170, 55)))
    assert (groups["tree"].curves, groups["tree"].length) == ([right.id, twig.id], right.length + twig.length)
    assert (left.group, left.parent, right.parent, len(groups["tree"].branch_points)) == (None, None, None, 1)
    assert keep_curves(curves, set()).groups == []


@pytest.mark.parametrize(("polarity", "signs"), [("dark", [-1]), ("bright", [1]), ("both", [-1, 1])])
def test_polarity(polarity, signs):
    pixels = scene([(line((20, 40), (200, 50)), 3, DARK), (line((20, 130), (200, 100)), 3, BRIGHT)])
    assert sorted(np.sign(curve.contrast) for curve in found(pixels, polarity=polarity).curves) == signs


def test_detail_admits_shorter_and_fainter_curves():
    strokes = [(line((15 + 22 * i, 20), (20 + 22 * i, 34 + 12 * i)), 2, (134 - 4 * i,) * 3) for i in range(9)]
    counts = [len(found(scene(strokes, noise=5), detail=detail).curves) for detail in (0, 0.5, 1)]
    assert counts == sorted(counts) and counts[0] < counts[-1]


def test_a_branch_does_not_run_on_within_its_trunk():
    pixels = scene(tree())
    for seed in range(6):
        right = nearest(found(pixels, seed=seed), (170, 25))
        assert right.length == pytest.approx(np.hypot(60, 60), abs=4)


@pytest.mark.parametrize("seed", range(8))
def test_a_wide_curve_is_followed_to_its_tips(seed):
    rng = np.random.default_rng(20 * seed + 15)
    axis = line((25, rng.uniform(40, 120)), (200, rng.uniform(40, 120)), rng.uniform(0, 20))
    (curve,) = found(scene([(axis, 15, BRIGHT)], blur=0.5, noise=rng.uniform(1, 6))).curves
    assert curve.length == pytest.approx(length_of(axis), rel=0.02)


@pytest.mark.parametrize("drop", [-4, 0, 4])
def test_a_tree_stays_whole_where_a_wire_passes_over_its_fork(drop):
    axes = [((110, 155), (110, 100), 5), ((110, 100), (75, 30), 4), ((110, 100), (150, 30), 4)]
    wire = (line((5, 75 + drop), (220, 118 + drop)), 3, BRIGHT)
    curves = found(scene([*((line(start, end), width, DARK) for start, end, width in axes), wire]))
    groups = {nearest(curves, point).group for point in ((110, 150), (75, 30), (150, 30))}
    assert groups == {curves.groups[0].id} and nearest(curves, (5, 75)).group is None


def blind_to(pixels, **settings):
    """The curves found when the ridge cue shows nothing."""
    image = Image.of(pixels)
    cues = replace(find_cues(image, CueSettings(source="filters")), ridge=np.zeros(image.shape, np.float32))
    return find_curves(
        image, cues, CueSettings(source="filters"), CurveSettings(**settings), 0.5, np.random.default_rng(0)
    ).curves


def test_silhouettes_find_branches_that_the_cue_overlooks():
    strokes = [(axis, 2.5, colour) for axis, _, colour in tree()]
    assert not blind_to(scene(strokes)).curves
    curves = blind_to(scene(strokes), silhouettes=True).curves
    assert sum(curve.length for curve in curves) == pytest.approx(sum(length_of(axis) for axis, _, _ in strokes), rel=0.05)


@pytest.mark.parametrize(("ground", "share"), [((170, 200, 240), 1), ((235, 235, 235), 1), ((200, 170, 120), 0)])
def test_branches_against_the_sky_need_no_setting(ground, share):
    tips = [(110 + 75 * np.cos(turn), 95 - 75 * np.sin(turn)) for turn in np.linspace(0.2, 2.9, 5)]
    strokes = [(line((110, 155), (110, 95)), 3, DARK), *((line((110, 95), tip, 6), 2.5, DARK) for tip in tips)]
    curves = blind_to(scene(strokes, ground=np.float32(ground))).curves
    assert sum(curve.length for curve in curves) == pytest.approx(share * sum(length_of(s[0]) for s in strokes), rel=0.1)


def test_a_curve_is_believed_sooner_among_many_clear_ones():
    strokes = [(line((15 + 14 * i, 10), (20 + 14 * i, 100)), 2, DARK) for i in range(14)]
    among, alone = (found(scene(part)).curves[0].salience for part in (strokes, strokes[:1]))
    plain_among, plain_alone = (found(scene(part), abundance_reward=0).curves[0].salience for part in (strokes, strokes[:1]))
    assert among > plain_among and alone == plain_alone


def without_curves():
    rng, (y, x) = np.random.default_rng(0), np.indices((160, 224))
    grain = cv2.GaussianBlur(rng.normal(0, 1, x.shape), (0, 0), 1.2)
    step = cv2.GaussianBlur(np.where(x + 0.3 * y > 130, 190.0, 70), (0, 0), 1)
    return {
        "blank": 0 * x + 128,
        "step": step,
        "sharpened step": step + 0.8 * (step - cv2.GaussianBlur(step, (0, 0), 1.5)),
        "frame": np.where((x < 3) | (y < 3) | (x > 220) | (y > 156), 0, 180),
        "field of view": cv2.GaussianBlur((np.hypot(x - 112, y - 80) < 76) * (170 - 0.5 * np.hypot(x - 112, y - 80)), (0, 0), 1),
        "noise": rng.integers(0, 256, x.shape),
        "texture": 128 + 25 * grain / grain.std(),
        "checkerboard": (x // 2 + y // 2) % 2 * 255,
        "pixel": np.zeros((1, 1)),
        "row": rng.integers(0, 256, (1, 90)),
        "column": rng.integers(0, 256, (90, 2)),
    }


@pytest.mark.parametrize(("source", "silhouettes"), [("network", False), ("filters", False), ("network", True)])
@pytest.mark.parametrize("name", without_curves())
def test_no_curves(name, source, silhouettes):
    curves = found(np.dstack([without_curves()[name].clip(0, 255).astype(np.uint8)] * 3), source, silhouettes=silhouettes)
    assert (curves.curves, curves.groups) == ([], [])


def test_transparent_pixels_hold_no_curve():
    pixels = np.dstack([scene([(line((10, 80), (214, 70)), 3, DARK)], ground=255, noise=0), np.full((160, 224), 255, np.uint8)])
    pixels[:, 106:118, 3] = 0
    curves = found(pixels).curves
    assert len(curves) == 2 and all((abs(curve.points[:, 0] - 111.5) > 5.5).all() for curve in curves)
    assert found(pixels * np.uint8([1, 1, 1, 0])).curves == []


def test_the_same_seed_gives_the_same_curves():
    first, second = (found(scene([*tree(), *fence(3, 10)])) for _ in range(2))
    assert [curve.points.tolist() for curve in first.curves] == [curve.points.tolist() for curve in second.curves] != []
