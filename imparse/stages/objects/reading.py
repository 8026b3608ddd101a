"""What a line says, and which way it runs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .glyphs import SURE, extents, is_misread, is_passed_over, measured, spaced
from .ocr import Reading, read_line
from .patches import cut, placed, sides, widened

_MARGINS = ((0.3, 0), (0.15, 0.15), (0.15, -0.1))  # further framings, as shares of the height along and across the line
_ROW_WIDTH = 64
_TALL = 1.3  # height over width, from which a line may run up or down


class Read(NamedTuple):
    reading: Reading
    start: int
    """The corner at which it starts."""
    is_foreign: bool = False
    """Whether it is in a script that the reader does not know, so that the reading means nothing."""


def reading_odds(reading: Reading) -> float:
    """Log odds of text from its reading. Each sure letter or digit speaks for it; clutter often reads as one of them."""
    letters = np.array([character.isalnum() for character in reading.text if not character.isspace()], bool)
    if len(letters) == 1 and not reading.text.isascii():  # among so many ideographs, one fits any shape
        return -5.0
    return float(np.clip(5 * (reading.confidences[letters] - 0.7).sum(), -3, 12)) - 2


def is_sure(reading: Reading) -> bool:
    return bool(reading.confidences.size and reading.confidences.mean() > SURE)


def _starts(corners: np.ndarray, usual: int) -> list[int]:
    """The corners at which a line of this shape may start, with the page's usual one first."""
    width, height = sides(corners)
    starts = [0, 2] if height < _TALL * width else [0, 1, 3] if height < 3 * width else [1, 3]
    is_squat = max(width, height) < 2 * min(width, height)
    return list(dict.fromkeys([usual, *starts])) if usual in starts or is_squat else starts


def read(rgb: np.ndarray, corners: np.ndarray, rings: Sequence[np.ndarray], usual: int) -> Read:
    """The best reading of a rectangle with these glyph outlines. `usual` is the corner at which the page's lines start."""
    tried = []
    for start in _starts(corners, usual):
        turned = np.roll(corners, -start, 0)
        reading = read_line(rgb, turned)
        tried.append(Read(reading, start, is_passed_over(measured(rings, turned, reading), reading)))
        if is_sure(reading) and not tried[-1].is_foreign:
            break
    best = max(tried, key=lambda each: reading_odds(each.reading) - (each.start != usual))
    if best.is_foreign or (tried[0].is_foreign and not is_sure(best.reading)):
        return tried[0]._replace(is_foreign=True)
    turned = np.roll(corners, -best.start, 0)
    reading = _reread(rgb, best.reading, turned)
    glyphs = measured(rings, turned, reading)
    return Read(reading._replace(text=spaced(glyphs, reading)), best.start, is_misread(glyphs, reading))


def _reread(rgb: np.ndarray, reading: Reading, corners: np.ndarray) -> Reading:
    """The surest of several readings of a short, doubtful line, which the detector may have framed badly.

    Stray marks read as accents, so a plain reading wins a near tie.
    """
    if not 2 < len(reading.confidences) < 20 or reading.confidences.min() > SURE:
        return reading
    height = sides(corners)[1]
    readings = [reading, *(read_line(rgb, widened(corners, along * height, across * height)) for along, across in _MARGINS)]
    votes = Counter(each.text for each in readings)
    return max(readings, key=lambda each: (each.confidences - 0.8).sum() + 0.4 * each.text.isascii() + 0.15 * votes[each.text])


def _rows(rgb: np.ndarray, corners: np.ndarray) -> list[np.ndarray]:
    """A rectangle cut across wherever it shows only paper."""
    width, height = sides(corners)
    count = min(round(_ROW_WIDTH * height / width), 30000)
    contrast = np.ptp(cut(rgb, corners, (_ROW_WIDTH, count)).mean(2), axis=1)
    is_inked = contrast > np.percentile(contrast, (3, 80)).mean()
    spans = np.flatnonzero(np.diff(is_inked, prepend=False, append=False)).reshape(-1, 2)
    lengths = np.diff(spans)
    spans = (spans + lengths * [-0.22, 0.22])[lengths[:, 0] > 0.5 * lengths.max(initial=0)] / count
    return [placed(np.array([[0, top], [1, top], [1, bottom], [0, bottom]]) - 0.5, corners, (1, 1)) for top, bottom in spans]


def _may_be_stacked(corners: np.ndarray, rings: Sequence[np.ndarray], said: Read) -> bool:
    """Whether a tall line is illegible, or is read as digits that stand upright and not on their sides."""
    width, height = sides(corners)
    if height < _TALL * width or not rings:
        return False
    low, high = extents(rings, corners)
    across, down = np.median(high - low, axis=0)
    return said.is_foreign or not is_sure(said.reading) or (down > across and any(each.isdigit() for each in said.reading.text))


def stacked_numbers(
    rgb: np.ndarray, corners: np.ndarray, rings: Sequence[np.ndarray], said: Read
) -> list[tuple[np.ndarray, Reading]]:
    """The rectangle and reading of each number in a column of them, which the detector took for one line; or nothing."""
    cells, failures = [], 0
    for row in _rows(rgb, corners) if _may_be_stacked(corners, rings, said) else []:
        reading = read_line(rgb, row)
        cells.append((row, reading))
        failures += not (is_sure(reading) and any(each.isdigit() for each in reading.text))
        if failures > 1 + len(cells) / 4:  # one may be the column's heading
            return []
    return cells if len(cells) - failures >= 2 else []
