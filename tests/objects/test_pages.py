import logging

import cv2
import numpy as np
import pytest

from imparse.document.objects import TextObject
from imparse.image import Image
from imparse.render.objects import mark_objects
from imparse.stages.objects import ocr, text
from imparse.stages.objects.glyphs import Glyphs, spaced
from imparse.stages.objects.ink import fit_ink
from imparse.stages.objects.order import in_reading_order
from imparse.stages.objects.patches import bounding_box, rectangle
from imparse.stages.objects.reading import read, stacked_numbers
from imparse.stages.objects.settings import ObjectSettings
from imparse.stages.objects.stage import find_objects
from tests.objects.drawing import accepted, sign, table

# Cyrillic capitals as strokes on a grid of 4 by 6, since Pillow's own font has none.
STROKES = {
    "be": [[(4, 0), (0, 0), (0, 6), (3, 6), (4, 5), (4, 3.5), (3, 2.5), (0, 2.5)]],
    "i": [[(0, 0), (0, 6), (4, 0), (4, 6)]],
    "el": [[(0, 6), (1, 5), (1.3, 0), (4, 0), (4, 6)]],
    "zhe": [[(0, 0), (4, 6)], [(4, 0), (0, 6)], [(2, 0), (2, 6)]],
    "sha": [[(0, 0), (0, 6), (4, 6), (4, 0)], [(2, 0), (2, 6)]],
}


def test_a_page_upside_down_is_read_from_its_first_line():
    words = ["The ferry leaves", "Tickets on board", "689"]
    assert [line.text for line in accepted(np.rot90(sign(words, height=22)[0], 2), faces=False)] == words


def _line(name, x, y, length, turn):
    matrix = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    polygon = rectangle(np.array([x + length / 2, y]), length, 10) @ matrix
    return TextObject(id=1, box=bounding_box(polygon), polygon=polygon, gain=1, text=name)


@pytest.mark.parametrize("degrees", [0, 4, 90, 180, 270])
def test_prose_is_ordered_by_columns_and_a_table_by_rows(degrees):
    prose = [(0, 0, 600), *((x, 20 + 14 * row, 170 + 5 * row) for x in (0, 220, 440) for row in range(6)), (0, 130, 600)]
    cells = [(60 * column, 14 * row, 40) for row in range(6) for column in range(8)]
    for places in (prose, cells):
        lines = [_line(str(number), *place, np.radians(degrees)) for number, place in enumerate(places)]
        shuffled = [lines[index] for index in np.random.default_rng(0).permutation(len(lines))]
        assert [line.text for line in in_reading_order(shuffled)] == [line.text for line in lines]


def test_cyrillic_is_marked_as_not_read_and_so_are_look_alikes_beside_it():
    rgb = sign(["", "PECTOPAH", "Station"], (320, 200), 30, (0, 0, 0), (255, 255, 255))[0]
    for place, letter in enumerate(["be", "i", "zhe", "el", "i", "sha", "be", "i"]):
        strokes = [(np.multiply(stroke, 4) + np.array([30 + 23 * place, 24])).astype(np.int32) for stroke in STROKES[letter]]
        cv2.polylines(rgb, strokes, False, (0, 0, 0), 2, cv2.LINE_AA)
    found = find_objects(Image.of(rgb), ObjectSettings(faces=False))
    assert [line.text for line in found.proposals if line.gain > 0] == [None, None, "Station"]
    assert found.warnings[0].startswith("2 lines of text were not read")


@pytest.mark.parametrize("numbers", [["8", "6", "5", "3", "2", "9"], ["86", "37", "25", "10", "64", "92"]])
def test_a_column_taken_for_one_line_is_cut_into_its_numbers(numbers):
    rgb, digits = table([[number] for number in numbers], (0, 19)), len(numbers[0])
    corners = rectangle(np.array([20 + 5.0 * digits, 73]), 14 + 10 * digits, 124)
    rings = fit_ink(rgb, corners).lettering.glyphs
    assert [reading.text for _, reading in stacked_numbers(rgb, corners, rings, read(rgb, corners, rings, 0))] == numbers


def test_a_number_on_its_side_stays_whole():
    assert [line.text for line in accepted(np.rot90(sign(["20480"])[0]), faces=False)] == ["20480"]


def test_a_wide_gap_parts_numbers_but_a_narrow_one_does_not():
    centres, halves = np.array([0, 0.8, 1.6, 2.9, 3.7]), np.array([0.33, 0.15, 0.15, 0.33, 0.33])
    glyphs = Glyphs(centres - halves, centres + halves, np.ones(5, bool), centres)
    assert spaced(glyphs, ocr.Reading("21134", np.ones(5), np.zeros((5, 2)))) == "211 34"


def test_a_long_line_is_read_in_pieces(monkeypatch):
    words = "The quick brown fox jumps over the lazy dog"
    rgb, [(left, top, right, bottom)] = sign([words], (800, 80))
    monkeypatch.setattr(ocr, "_PIECE", 240)
    corners = rectangle(np.array([left + right, top + bottom]) / 2, right - left + 20, bottom - top + 12)
    assert ocr.read_line(rgb, corners).text == words


def test_print_that_the_working_size_hides_is_found_in_the_source():
    words = ["Terms and conditions apply", "Keep away from children", "Made in Portugal 1987"]
    rgb = np.full((1100, 2400, 3), 255, np.uint8)
    rgb[930:, 1700:2020] = sign(words, (320, 170), 15, (0, 0, 0), (255, 255, 255))[0]
    assert [line.text for line in accepted(rgb, megapixels=0.04, faces=False)] == words


def test_a_long_page_reports_progress_and_what_the_limit_left_out(monkeypatch, caplog):
    monkeypatch.setattr(text, "_PROGRESS", 3)
    monkeypatch.setattr(text, "_MOST", 2)
    monkeypatch.setattr(logging.getLogger("imparse"), "handlers", [caplog.handler])
    rgb = sign(["Harbour Road", "Market Street", "Station Square"], height=22)[0]
    with caplog.at_level(logging.INFO, "imparse"):
        found = find_objects(Image.of(rgb), ObjectSettings(faces=False))
    assert "read 2 of 2 lines of text" in caplog.messages
    assert found.warnings == ["1 line of text was left out: an image holds at most 2"]


def test_a_label_that_is_not_ascii_shows_the_lines_own_glyphs():
    def label(words):
        corners = rectangle(np.array([145.0, 42.0]), 250, 44)
        lettering = fit_ink(sign([words])[0], corners).lettering
        picture = np.full((160, 320, 3), 255, np.uint8)
        line = TextObject(id=1, box=bounding_box(corners), polygon=corners, gain=1, text="é", lettering=lettering)
        mark_objects(picture, [line])
        return (picture[:19, :, 2] < 130).sum()

    assert label("Harbour Road") > label("Ha") + 30
