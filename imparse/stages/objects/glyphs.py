"""A reading checked against the glyphs that the ink model found: what the reader passed over, and where it lost a space.

The reader answers with nothing at most letters of a script that it does not know, and with Latin ones at those that look alike.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .ocr import Reading
from .patches import sides

SURE = 0.9
"""The confidence of a character that is seldom wrong."""
_TWINS = set("ABCEHKMOPTXYaceopxy")  # Cyrillic has letters of just these shapes
_LIKENESSES = _TWINS | set("INRUWbhikmnrtuw")  # and its others are misread as these
# Sizes are in heights of a tall glyph, and were set on drawn lines in several fonts and scripts.
_LETTER = (0.25, 0.5)  # the least width and height of a letter
_REACH = 0.15  # how far beside its glyph a letter may be read
_SPACE = 0.4  # digits of one number stand closer than this
_WIDE_SPACE = 0.8
_SKIPPED_SHARE = 0.35


class Glyphs(NamedTuple):
    """Along a line, in heights of a tall glyph."""

    starts: np.ndarray
    ends: np.ndarray
    is_letter: np.ndarray
    places: np.ndarray
    """Where each character was read."""


def extents(rings: Sequence[np.ndarray], corners: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest corner of each glyph, along and across a rectangle from its first corner."""
    points = [_within(ring, corners) for ring in rings]
    low = np.reshape([ring.min(0) for ring in points], (-1, 2))
    high = np.reshape([ring.max(0) for ring in points], (-1, 2))
    is_hole = np.any(np.all((low[:, None] > low) & (high[:, None] < high), axis=2), axis=1)
    return low[~is_hole], high[~is_hole]


def _within(points: np.ndarray, corners: np.ndarray) -> np.ndarray:
    return (points - corners[0]) @ ((corners[[1, 3]] - corners[0]).T / sides(corners))


def measured(rings: Sequence[np.ndarray], corners: np.ndarray, reading: Reading) -> Glyphs:
    low, high = extents(rings, corners)
    tall = max(np.percentile(high[:, 1] - low[:, 1], 85) if len(low) else 0, 0.3 * sides(corners)[1])
    is_letter = ((high - low) / tall > _LETTER).all(1)
    return Glyphs(low[:, 0] / tall, high[:, 0] / tall, is_letter, _within(reading.places, corners)[:, 0] / tall)


def _characters(reading: Reading) -> list[str]:
    return [character for character in reading.text if not character.isspace()]


def skipped(glyphs: Glyphs, reading: Reading) -> np.ndarray:
    """Which glyphs are letters at which nothing was read. An ideograph is read once for all its pieces."""
    reach = np.array([0.8 if unicodedata.east_asian_width(each) in "WF" else _REACH for each in _characters(reading)])
    is_read = (glyphs.places + reach > glyphs.starts[:, None]) & (glyphs.places - reach < glyphs.ends[:, None])
    return glyphs.is_letter & ~is_read.any(1)


def is_passed_over(glyphs: Glyphs, reading: Reading) -> bool:
    """Whether the reader had no answer at many of the letters. Joined ones count by their length."""
    letters = (glyphs.ends - glyphs.starts).round().clip(1)
    return letters[skipped(glyphs, reading)].sum() >= max(3, _SKIPPED_SHARE * letters[glyphs.is_letter].sum())


def is_misread(glyphs: Glyphs, reading: Reading) -> bool:
    """Whether the reading is mostly guesses, or has gaps between letters that all could stand for another script's."""
    if len(reading.confidences) >= 5 and np.median(reading.confidences) < 0.8:
        return True
    letters = [each for each in reading.text if each.isalpha()]
    is_alike = all(each in _LIKENESSES or unicodedata.name(each, "").startswith("GREEK") for each in letters)
    if not letters or not is_alike or glyphs.is_letter.sum() <= sum(each.isalnum() for each in reading.text):
        return False
    gaps = glyphs.starts[skipped(glyphs, reading)]
    return len(gaps) > 1 or bool(((gaps > glyphs.places[0]) & (gaps < glyphs.places[-1])).any())


def may_be_cyrillic(reading: Reading) -> bool:
    """Whether nothing in it tells Latin from Cyrillic."""
    pairs = zip(_characters(reading), reading.confidences, strict=True)
    alike = [each in (_TWINS if confidence > 0.99 else _LIKENESSES) for each, confidence in pairs if each.isalpha()]
    return bool(alike) and all(alike)


def spaced(glyphs: Glyphs, reading: Reading) -> str:
    """The text with a space wherever a wide gap parts two numbers, as it does a table's columns."""
    order = np.argsort(glyphs.starts)
    opens, closes = np.maximum.accumulate(glyphs.ends[order])[:-1], glyphs.starts[order][1:]
    widths, middles = closes - opens, (opens + closes) / 2
    if not len(widths) or len(glyphs.places) < 2:
        return reading.text
    # A narrow 1 leaves room on both sides, so the step from one digit to the next must be long too.
    centres = (glyphs.starts + glyphs.ends)[order] / 2
    steps = np.diff(centres)
    is_wide = (widths > _WIDE_SPACE) | ((widths > _SPACE) & (steps > 1.25 * np.median(steps)))
    indices = [index for index, each in enumerate(reading.text) if not each.isspace()]
    text = list(reading.text)
    for after in set(np.searchsorted(glyphs.places, middles[is_wide]).tolist()) - {0, len(indices)}:
        index = indices[after]
        if reading.text[index - 1].isdigit() and reading.text[index].isdigit():
            text[index] = " " + text[index]
    return "".join(text)
