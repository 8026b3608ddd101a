import cv2
import numpy as np
import pytest
from skimage import data

from imparse.image import Image
from imparse.render.objects import mark_objects, paint_objects
from imparse.stages.objects import ocr
from imparse.stages.objects.ink import fit_ink
from imparse.stages.objects.patches import cut, distinct, rectangle
from imparse.stages.objects.settings import ObjectSettings
from imparse.stages.objects.stage import find_objects
from tests.objects.drawing import INK, PAPER, accepted, portrait, sign


@pytest.mark.parametrize(("ink", "paper"), [(INK, PAPER), (PAPER, INK)])
def test_lines_come_in_order_with_tight_boxes_and_their_colours(ink, paper):
    rgb, boxes = sign(["Harbour Road", "Gate 42"], ink=ink, paper=paper)
    lines = accepted(rgb, faces=False)
    assert [(line.id, line.text) for line in lines] == [(1, "Harbour Road"), (2, "Gate 42")]
    for line, box in zip(lines, boxes, strict=True):
        assert np.r_[line.box[:2], line.box[:2] + line.box[2:]] == pytest.approx(box, abs=6)
        assert line.lettering.ink == pytest.approx(ink, abs=25)
        assert line.lettering.paper == pytest.approx(paper, abs=10)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_turned_text_is_read_and_its_polygon_starts_at_the_first_letter(quarters):
    (line,) = accepted(np.rot90(sign(["Harbour Road"])[0], quarters), faces=False)
    way = line.polygon[1] - line.polygon[0]
    assert line.text == "Harbour Road"
    assert way / np.hypot(*way) == pytest.approx([np.cos(quarters * np.pi / 2), -np.sin(quarters * np.pi / 2)], abs=0.1)


def test_glyph_outlines_draw_the_line_back():
    rgb = sign(["Harbour Road"])[0]
    painted = np.full_like(rgb, PAPER)
    paint_objects(painted, accepted(rgb, faces=False))
    drawn, true = painted[..., 1] < 125, rgb[..., 1] < 125
    assert (drawn & true).sum() / (drawn | true).sum() > 0.75


def test_small_print_is_read_from_the_source():
    words = ["Terms and conditions apply", "Keep away from children", "Made in Portugal 1987"]
    lines = accepted(sign(words, (1000, 700), 16)[0], megapixels=0.1, faces=False)
    assert [line.text for line in lines] == words
    assert lines[0].box[3] < 8


def test_lines_beyond_the_reading_budget_stay_unread_with_a_warning():
    found = find_objects(Image.of(sign(["Harbour Road", "Market Street"])[0]), ObjectSettings(faces=False, reading_budget=1))
    assert sorted(line.text is None for line in found.proposals) == [False, True]
    assert found.warnings == ["1 line of text was not read: raise objects.reading_budget"]


def test_a_photo_without_text_does_not_load_the_reader(monkeypatch):
    loaded, load = set(), ocr.network
    monkeypatch.setattr(ocr, "network", lambda name: loaded.add(name) or load(name))
    assert not accepted(data.chelsea(), faces=False)
    assert loaded == {ocr._DETECTOR}


def test_the_ink_model_gains_on_letters_and_loses_on_noise():
    corners = rectangle(np.array([145.0, 42.0]), 250, 44)
    noise = cv2.GaussianBlur(np.random.default_rng(0).integers(256, size=(160, 320, 3), dtype=np.uint8), (0, 0), 2)
    assert fit_ink(sign(["Harbour Road"])[0], corners).ratio > 0 > fit_ink(noise, corners).ratio


def test_a_repeat_is_dropped_but_small_print_within_a_heading_is_not():
    centre = np.zeros(2)
    polygons = [
        rectangle(centre, 200, 60),
        rectangle(centre + 5, 120, 55),
        rectangle(centre, 80, 12),
        rectangle(centre + 300, 9, 9),
    ]
    assert distinct(polygons) == [0, 2, 3]


def test_marks_tell_accepted_from_rejected():
    rgb = sign(["Harbour Road", "Gate 42"])[0]
    first, second = accepted(rgb, faces=False)
    picture = rgb.copy()
    assert [key.label for key in mark_objects(picture, [first], [second])] == ["text (1)", "rejected (1)"]
    assert (picture != rgb).any()


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (300, 2), (9, 9), (12, 2000), (90, 120)])
def test_noise_and_odd_shapes_hold_nothing(shape):
    pixels = np.random.default_rng(0).integers(256, size=(*shape, 3), dtype=np.uint8)
    assert all(-np.inf < entry.gain <= 0 for entry in find_objects(Image.of(pixels), ObjectSettings()).proposals)


@pytest.mark.parametrize("size", [(400, 4), (8000, 4)])
@pytest.mark.parametrize("is_tall", [False, True])
def test_a_patch_is_cut_from_an_image_of_any_length(size, is_tall):
    ramp = np.tile(np.linspace(0, 250, 70000).astype(np.uint8), (40, 1))
    corners = rectangle(np.array([34999.5, 19.5]), 70000, 30)
    patch = cut(np.ascontiguousarray(ramp.T), corners[:, ::-1], size) if is_tall else cut(ramp, corners, size)
    assert patch[2] == pytest.approx(np.linspace(0, 250, size[0]), abs=2)


@pytest.mark.parametrize("side", [96, 110])
def test_a_small_picture_on_plain_ground_is_no_unread_line(side):
    rgb = np.full((400, 600, 3), (120, 130, 140), np.uint8)
    rgb[150 : 150 + side, 250 : 250 + side] = cv2.resize(portrait()[20:240], (side, side), interpolation=cv2.INTER_AREA)
    found = find_objects(Image.of(rgb), ObjectSettings(faces=False))
    assert not found.warnings and all(entry.gain <= 0 for entry in found.proposals)
