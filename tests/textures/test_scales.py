"""The statistics on images with known answers, the pyramid's events, and the line drawing."""

import re
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import resvg_py

import imparse
from imparse.document.sketch import Stroke
from imparse.export.pen import joined_and_ordered
from imparse.stages.scales import statistics
from imparse.stages.scales.linking import link
from tests import support
from tests.textures.drawn import dead_leaves, noisy, power_law


def measured(image, levels=3):
    grey, rows = image.astype(np.float32), []
    for _ in range(levels):
        mask = np.ones(grey.shape, bool)
        steps = statistics.gradients(grey, mask)
        rows.append((steps.std(), statistics.kurtosis(steps), statistics.entropy_rate(grey, mask, np.random.default_rng(0))))
        grey = statistics.halved(grey)
    return statistics.spectrum_of(image.astype(np.float32), np.ones(image.shape, bool)).slope, *np.transpose(rows)


def test_white_noise():
    slope, spreads, kurtoses, rates = measured(power_law(256, 0))
    assert slope == pytest.approx(0, abs=0.08)
    assert spreads[1:] / spreads[:-1] == pytest.approx(0.5, abs=0.02)
    assert kurtoses == pytest.approx(3, abs=0.2)
    assert rates == pytest.approx(2.047, abs=0.04)


def test_one_over_f_noise_is_gaussian_and_keeps_its_gradients():
    slope, spreads, kurtoses, rates = measured(power_law(256, -1))
    assert slope == pytest.approx(-1, abs=0.08)
    assert spreads == pytest.approx(spreads[1], rel=0.15)
    assert kurtoses == pytest.approx(3, abs=0.2)
    assert rates.max() < 1.6


def test_dead_leaves_have_heavy_tails_and_tend_to_noise_from_afar():
    slope, _, kurtoses, rates = measured(dead_leaves(256, smallest=3), 4)
    assert -1.5 < slope < -0.9
    assert kurtoses[0] > 8 and (np.diff(kurtoses) < 0).all()
    assert (np.diff(rates) > 0).all()


def strokes(*lines):
    colours = np.zeros((1, 2, 3))
    return [
        Stroke(id=i, kind="edge", salience=1, blur=1, points=np.array(line, float), colours=colours)
        for i, line in enumerate(lines, 1)
    ]


def test_each_event_is_named():
    flanks, short, long = [[(0, 9), (60, 9)], [(0, 12), (60, 12)]], [(0, 40), (9, 40)], [(0, 80), (90, 80)]
    halves, new = [[(0, 80), (55, 80)], [(55, 80), (90, 80)]], [(99, 0), (99, 60)]
    fine, middle, coarse = link([strokes(*flanks, short, long), strokes([(0, 10), (60, 10)], *halves, new), strokes(new)])
    assert [(stroke.parent, stroke.dies) for stroke in fine] == [(1, False), (1, False), (None, True), (2, False)]
    assert [stroke.origin for stroke in middle] == ["merge", "same", "split", "birth"]
    assert [stroke.lives for stroke in (*fine, *middle)] == [(0, 1), (0, 1), (0, 0), (0, 1), (0, 1), (0, 1), (0, 1), (1, 2)]
    assert (coarse[0].origin, coarse[0].lives, coarse[0].dies) == ("same", (1, 2), False)


def test_a_crossing_stroke_is_no_parent():
    fine, coarse = link([strokes([(0, 2), (4, 2)]), strokes([(2, -20), (2, 20)])])
    assert fine[0].dies and coarse[0].origin == "birth"


def page():
    """A disc, beside small writing."""
    picture = np.full((200, 320, 3), 235, np.uint8)
    cv2.circle(picture, (80, 100), 60, (40, 70, 160), -1, cv2.LINE_AA)
    for row in range(4):
        cv2.putText(picture, "some ink", (180, 50 + 32 * row), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 0.9, (40, 40, 40), 1, cv2.LINE_AA)
    return picture


def test_a_disc_outlives_writing():
    scales = imparse.scales(noisy(page(), 2)).scales
    ends = {True: [], False: []}
    for stroke in scales.levels[0].strokes:
        ends[bool(stroke.points[:, 0].max() < 150)].append(stroke.lives[1])
    assert min(ends[True]) >= 2 > np.median(ends[False])
    disc, writing = (part[part > 0].mean() for part in np.hsplit(scales.transitions, 2))
    assert disc > writing + 1


def test_the_drawings_keep_the_writing_and_fit_the_page(here):
    support.save("p.png", noisy(page(), 2))
    support.imparse("export - --to svg -o out", stdin=support.imparse("scales p.png --paper A4").stdout)
    drawing = Path("out/p.png/drawing.svg").read_text()
    assert [layer.get("id") for layer in ElementTree.fromstring(drawing)] == ["marks", *(f"level-{n}" for n in range(4))]
    png = resvg_py.svg_to_bytes(svg_string=drawing, background="white")
    drawn = cv2.imdecode(np.frombuffer(bytes(png), np.uint8), cv2.IMREAD_GRAYSCALE)[:, 170:] < 200
    ink = page()[:, 170:, 0] < 150
    assert cv2.dilate(drawn.view(np.uint8), None)[ink].mean() > 0.93
    assert cv2.dilate(ink.view(np.uint8), None)[drawn].mean() > 0.93
    plot = ElementTree.parse("out/p.png/plot.svg").getroot()
    assert (plot.get("width"), plot.get("height"), len(plot)) == ("210mm", "297mm", 1)
    points = np.array([re.findall(r"([-\d.]+),([-\d.]+)", " ".join(path.get("d") for path in plot[0]))], float)[0]
    assert (points > 10).all() and (points < (200, 287)).all()
    assert all(path.get("d").count("M") == 1 for path in plot[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_pen_draws_every_line_once_and_travels_little(seed):
    rng = np.random.default_rng(seed)
    walks = rng.uniform(0, 1000, (40, 1, 2)) + rng.normal(0, 9, (40, 5, 2)).cumsum(1)
    lines = [np.array(pair)[:: rng.choice([-1, 1])] for walk in walks for pair in pairwise(walk)]
    paths = joined_and_ordered([lines[i] for i in rng.permutation(len(lines))], 1e-3)
    assert [len(path) for path in paths] == [4] * 40
    assert all(np.array_equal(a[-1], b[0]) for path in paths for a, b in pairwise(path))
    travel = sum(np.hypot(*(b[0][0] - a[-1][-1])) for a, b in pairwise(paths))
    assert travel < 0.4 * np.hypot(*np.diff(walks[:, 0], axis=0).T).sum()


@pytest.mark.parametrize("pixels", [np.zeros((1, 1)), np.full((60, 90), 0.5), np.zeros((60, 60, 4)), power_law(64, 0)[:3]])
def test_an_empty_or_tiny_image_has_a_picture_and_a_drawing(pixels, tmp_path):
    result = imparse.scales(pixels, paper=(100, 100))
    assert result.scales.spectrum is None
    assert imparse.load(result.to_json()).picture("scales").shape[1] > 1000
    assert {"drawing.svg", "plot.svg"} < {path.name for path in result.export("svg", tmp_path)}
