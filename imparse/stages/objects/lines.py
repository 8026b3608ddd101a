"""Proposals of lines of text: one look at the working size, and closer ones where that leaves a sign of smaller print."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import Image

from .ocr import Line, detect_lines
from .patches import distinct, sides
from .settings import ObjectSettings

CLEAR = 0.85
"""A response that clutter seldom reaches."""
# A line's thickness in pixels of the detector's input, which draws none thinner than about 11.
_SMALL_PRINT = 20  # thinner lines are often missed or joined
_TINY_PRINT = 15  # the letters are under 9 pixels high
_CLOSER = 1.6  # the enlargement from one look to the next
_CLOSEST = 1.2  # no look follows one at this zoom
_LEAST_AREA = 320 * 320  # smaller images are enlarged for the detector, at most twice
_BLIND = 0.4  # below this zoom, print that is legible in the source can be too small to draw any response
_CELL = 128  # pixels of the source
_SPECKS = 8  # so many marks of a small letter's size, on plain ground, make a cell worth a look
_PROBES = 4


def propose_lines(image: Image, settings: ObjectSettings) -> list[Line]:
    """Lines in pixels of the source, the detector's surest first."""
    area = image.source.shape[0] * image.source.shape[1]
    seen = min(max(image.opaque.size, min(_LEAST_AREA, 4 * area)), settings.detector_size * 1e6)
    zoom, floor = (seen / area) ** 0.5, settings.detector_floor
    lines = [
        line._replace(corners=(line.corners + 0.5) * image.frame.scale - 0.5)
        for line in detect_lines(image.rgb, (seen / image.opaque.size) ** 0.5, floor)
    ]
    # Where there is some text there is often finer print too. That is worth a second look if it is cheap, or if some shows.
    is_cheap = seen < settings.detector_size * 0.5e6 and any(line.response > CLEAR for line in lines)
    if zoom < _CLOSEST and (is_cheap or len(_thin(lines, _SMALL_PRINT / zoom)) >= 3):
        lines = _merged(lines, detect_lines(image.source, _CLOSER * zoom, floor), zoom)
        zoom *= _CLOSER
    is_blind = zoom < _BLIND
    while zoom < _CLOSEST and (tiny := _thin(lines, _TINY_PRINT / zoom)):
        lines = _merged(lines, detect_lines(image.source, _CLOSER * zoom, floor, _around(tiny)), zoom)
        zoom *= _CLOSER
    if is_blind and len(cells := _unseen_print(image.source, lines, floor)):
        lines = _merged(lines, detect_lines(image.source, 1, floor, cells), 1)
    return _surest_first(lines)


def _surest_first(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: -line.response)


def _thin(lines: list[Line], thickness: float) -> list[Line]:
    return [line for line in lines if line.response > CLEAR and sides(line.corners).min() < thickness]


def _around(lines: list[Line]) -> np.ndarray:
    corners = np.array([line.corners for line in lines])
    return np.stack([corners.min(1), corners.max(1)], 1)


def _merged(lines: list[Line], closer: list[Line], zoom: float) -> list[Line]:
    """The closer look's lines replace those that were small or doubtful at `zoom`."""
    large = [line for line in lines if line.response > CLEAR and sides(line.corners).min() * zoom >= _SMALL_PRINT]
    lines = large + _surest_first(closer) + lines
    return [lines[index] for index in distinct([line.corners for line in lines])]


def _specks(rgb: np.ndarray, lines: list[Line]) -> np.ndarray:
    """The centres of marks of a small letter's size that stand out from their ground, and lie in none of the lines."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY)
    coarse = cv2.medianBlur(np.ascontiguousarray(grey[::4, ::4]), 5)
    marks = cv2.compare(cv2.absdiff(grey, cv2.resize(coarse, grey.shape[::-1])), 60, cv2.CMP_GT)
    for line in lines:
        cv2.fillConvexPoly(marks, line.corners.round().astype(np.int32), 0)
    _, _, stats, centres = cv2.connectedComponentsWithStats(marks)
    return centres[(stats[:, 2:4].min(1) >= 4) & (stats[:, 2:4].min(1) <= 24) & (stats[:, 2:4].max(1) <= 60)]


def _is_plain(patch: np.ndarray) -> bool:
    """Whether half of it is of one grey."""
    low, middle, high = np.percentile(patch[::4, ::4, 1], (20, 50, 80))
    return min(middle - low, high - middle) < 4


def _unseen_print(rgb: np.ndarray, lines: list[Line], floor: float) -> np.ndarray:
    """Boxes around the cells that are speckled like small print, if the detector sees a line in one of the likeliest."""
    cells, counts = np.unique((_specks(rgb, lines) // _CELL).astype(int), axis=0, return_counts=True)
    cells = cells[np.argsort(-counts, kind="stable")[: (counts >= _SPECKS).sum()]] * _CELL
    cells = np.reshape([(x, y) for x, y in cells if _is_plain(rgb[y : y + _CELL, x : x + _CELL])], (-1, 2))
    probes = (rgb[y : y + 2 * _CELL, x : x + 2 * _CELL] for x, y in (cells[:_PROBES] - _CELL // 2).clip(0))
    if not any(line.response > CLEAR for probe in probes for line in detect_lines(probe, 1, floor)):
        cells = cells[:0]
    return np.stack([cells - _CELL, cells + 2 * _CELL], 1)
