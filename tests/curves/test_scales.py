"""Widths from one pixel to a tenth of the image."""

import cv2
import numpy as np
import pytest

from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.curves.settings import CurveSettings
from imparse.stages.curves.stage import find_curves
from tests.curves.drawing import BRIGHT, DARK, found, length_of, line, nearest, scene
from tests.support import SAMPLES


def within_tolerance(widths):
    return pytest.approx(widths, abs=0.3, rel=0.05)


def at_full_size(pixels, megapixels):
    image, cue_settings = Image.of(pixels, megapixels), CueSettings()
    result = find_curves(image, find_cues(image, cue_settings), cue_settings, CurveSettings(), 0.5, np.random.default_rng(0))
    return image.frame.to_full(result.curves), result.warnings


@pytest.mark.parametrize("source", ["network", "filters"])
@pytest.mark.parametrize("width", [14, 17, 24, 36, 50])
def test_a_wide_bar_is_one_curve_of_its_width(width, source):
    rng = np.random.default_rng(width)
    axis = line((60, rng.uniform(90, 210)), (440, rng.uniform(90, 210)), rng.uniform(0, 25))
    (curve,) = found(scene([(axis, width, BRIGHT if width % 2 else DARK)], (300, 500), noise=4), source).curves
    assert (curve.mean_width, curve.max_width) == within_tolerance((width, width))
    assert curve.length == pytest.approx(length_of(axis), rel=0.03)


@pytest.mark.parametrize("megapixels", [1, 0.03])
def test_thin_and_wide_together_are_measured_at_full_resolution(megapixels):
    widths = [1, 2, 8, 24, 40]
    pixels = scene([(line((40, 40 + 95 * i), (560, 70 + 95 * i)), width, DARK) for i, width in enumerate(widths)], (520, 600))
    curves, warnings = at_full_size(pixels, megapixels)
    assert sorted(curve.mean_width for curve in curves.curves) == within_tolerance(widths) and not warnings


def test_hairlines_without_antialiasing_are_one_pixel_wide():
    pixels = np.full((900, 1200, 3), 255, np.uint8)
    for rise in (0, 130, 330):
        cv2.line(pixels, (100, 100 + rise), (1100, 100 + 2 * rise), (0, 0, 0))
    assert [curve.mean_width for curve in at_full_size(pixels, 0.09)[0].curves] == within_tolerance([1, 1, 1])


def test_a_crack_that_swells_is_counted_once_and_its_widest_place_is_found():
    xs = np.linspace(20, 480, 47)
    widths = 2 + 26 * np.exp(-(((xs - 300) / 110) ** 2))
    strokes = [(line((x, 60 + x / 5), (x + 10, 62 + x / 5)), width, DARK) for x, width in zip(xs, widths, strict=True)]
    (curve,) = found(scene(strokes, (220, 520))).curves
    assert curve.length == pytest.approx(470 * np.hypot(1, 0.2), rel=0.03) and curve.max_width == within_tolerance(28)
    assert (curve.max_width_x, curve.max_width_y) == pytest.approx((305, 121), abs=15)


def test_a_thin_branch_starts_on_a_wide_parent():
    curves = found(scene([(line((30, 170), (470, 190)), 30, DARK), (line((200, 178), (340, 30)), 4, DARK)], (260, 500)))
    parent, branch = nearest(curves, (40, 170)), nearest(curves, (340, 30))
    assert len(curves.curves) == 2 and branch.parent == parent.id and branch.points[0] == pytest.approx((200, 178), abs=8)


def test_a_ragged_wide_crack_on_a_rough_surface_is_found():
    rng, x = np.random.default_rng(0), np.arange(600)
    middle = 150 + 30 * np.sin(x / 50) + 6 * np.sin(x / 13)
    half = 11 + 3 * np.sin(x / 31) + rng.normal(0, 1, len(x))
    grain = cv2.GaussianBlur(rng.normal(0, 1, (300, 600)), (0, 0), 2)
    grey = np.where(abs(np.arange(300)[:, None] - middle) < half, 75, 140) + 16 * grain / grain.std()
    curve = found(np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3), polarity="dark").curves[0]
    assert np.ptp(curve.points[:, 0]) > 560 and curve.mean_width == pytest.approx(20, abs=3)


@pytest.mark.parametrize("name", ["astronaut.jpg", "coffee.jpg", "grass.jpg"])
def test_ordinary_photos_have_no_wide_curves(name):
    assert all(curve.mean_width < 16 for curve in found(cv2.imread(str(SAMPLES / name))[..., ::-1]).curves)


def test_a_mesh_too_dense_to_examine_gives_a_warning():
    y, x = np.indices((200, 200))
    curves, warnings = at_full_size(np.dstack([np.where((x % 12 < 2) | (y % 12 < 2), 30, 200).astype(np.uint8)] * 3), 1)
    assert curves.curves and len(warnings) == 1 and "not examined" in warnings[0]
