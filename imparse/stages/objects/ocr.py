"""RapidOCR's two networks, run straight from its wheel: a detector of text lines (DB) and a reader (CTC)."""

from __future__ import annotations

import itertools
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.networks import network

from .patches import cut, placed, rectangle, sides, widened

_DETECTOR, _READER = "text-detector", "text-reader"
_STRIDE = 32
_CORE = 0.3  # the response at which the detector draws a line's core
_GROWTH = 1.6  # a core grows on each side by this times its area over its perimeter
_TILE, _TILE_MARGIN = 896, 64  # a large input is shown to the detector in tiles, each with a margin of context
_MOST_AT_ONCE = 3e6  # pixels
_READER_HEIGHT = 48
_READER_STEP = 8  # columns for each of the reader's answers
_PIECE, _PIECE_MARGIN = 4800, 96  # a longer line is read in pieces


class Line(NamedTuple):
    corners: np.ndarray
    """Clockwise from the top left, with the more level pair of sides first."""
    response: float
    """The detector's mean over the line's core, 0 to 1."""


class Reading(NamedTuple):
    text: str
    confidences: np.ndarray
    """For each character other than a space."""
    places: np.ndarray
    """(characters, 2): where in the image each of those was read."""


def _run(name: str, rgb: np.ndarray) -> np.ndarray:
    return network(name).run(None, {"x": cv2.dnn.blobFromImage(rgb, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)})[0][0]


def _response(rgb: np.ndarray, wanted: np.ndarray | None) -> np.ndarray:
    """The detector's map, which is zero in tiles that no wanted box touches."""
    if wanted is None and rgb[..., 0].size <= _MOST_AT_ONCE:
        return _run(_DETECTOR, rgb)[0]
    response = np.zeros(rgb.shape[:2], np.float32)
    for y, x in itertools.product(range(0, rgb.shape[0], _TILE), range(0, rgb.shape[1], _TILE)):
        if wanted is None or ((wanted[:, 0] < (x + _TILE, y + _TILE)) & (wanted[:, 1] > (x, y))).all(1).any():
            top, left = max(y - _TILE_MARGIN, 0), max(x - _TILE_MARGIN, 0)
            tile = _run(_DETECTOR, rgb[top : y + _TILE + _TILE_MARGIN, left : x + _TILE + _TILE_MARGIN])[0]
            response[y : y + _TILE, x : x + _TILE] = tile[y - top :, x - left :][:_TILE, :_TILE]
    return response


def detect_lines(rgb: np.ndarray, zoom: float, floor: float, wanted: np.ndarray | None = None) -> list[Line]:
    """The lines that the detector sees in the image enlarged by `zoom`, in the pixels of `rgb`.

    With `wanted`, the (boxes, 2, 2) least and greatest corners of some boxes, it looks only around those.
    """
    full = np.array(rgb.shape[1::-1])
    width, height = (max(round(side * zoom / _STRIDE), 1) * _STRIDE for side in full.tolist())
    response = _response(resized(rgb, (width, height)), None if wanted is None else wanted * (width, height) / full)
    lines = []
    for contour in cv2.findContours((response > _CORE).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, columns, rows = cv2.boundingRect(contour)
        window = response[y : y + rows, x : x + columns]
        mean = cv2.mean(window, cv2.fillPoly(np.zeros(window.shape, np.uint8), [contour], 1, offset=(-x, -y)))[0]
        if min(columns, rows) >= 3 and mean >= floor:
            lines.append(Line(_grown((contour[:, 0] + 0.5) * full / (width, height) - 0.5, 1.5 / zoom), mean))
    return lines


def second_opinion(rgb: np.ndarray, line: Line) -> float:
    """The detector's response along the middle of a line that is shown upright, alone and at a handy size."""
    thickness = sides(line.corners).min()
    size = np.rint(sides(line.corners) / thickness).clip(1, 20).astype(int) * _STRIDE + 2 * _STRIDE
    view = widened(line.corners, *sides(line.corners) * _STRIDE / (size - 2 * _STRIDE))
    response = _run(_DETECTOR, cut(rgb, view, size.tolist()))[0]
    inset = _STRIDE * 11 // 8
    return float(response[inset:-inset, inset:-inset].mean())


def _grown(core: np.ndarray, pixel: float) -> np.ndarray:
    centre, (width, height), degrees = cv2.minAreaRect(core.astype(np.float32))
    quarters = round(degrees / 90)
    width, height = np.array((height, width) if quarters % 2 else (width, height)) + pixel
    margin = _GROWTH * width * height / (width + height)
    return rectangle(np.array(centre), width + margin, height + margin, np.radians(degrees - 90 * quarters))


@cache
def _alphabet() -> list[str]:
    return ["", *network(_READER).get_modelmeta().custom_metadata_map["character"].rstrip("\n").split("\n"), " "]


def _answers(rgb: np.ndarray, corners: np.ndarray, columns: int, first: int) -> np.ndarray:
    """For each step of the piece that starts at column `first`, the likeliest character's index and its probability."""
    left, right = max(first - _PIECE_MARGIN, 0), min(first + _PIECE + _PIECE_MARGIN, columns)
    piece = placed(np.array([[left, 0], [right, 0], [right, 1], [left, 1]]) - 0.5, corners, (columns, 1))
    patch = cut(rgb, piece, (right - left, _READER_HEIGHT))
    padded = cv2.copyMakeBorder(patch, 0, 0, 0, 16 + -columns % _READER_STEP, cv2.BORDER_CONSTANT, value=(127,) * 3)
    odds = _run(_READER, padded)[(first - left) // _READER_STEP :][: _PIECE // _READER_STEP]
    return np.column_stack([odds.argmax(1), odds.max(1)])


def read_line(rgb: np.ndarray, corners: np.ndarray) -> Reading:
    """The likeliest string in a rectangle, read from its first corner towards its second."""
    width, height = sides(corners)
    columns = max(int(_READER_HEIGHT * width / height), 16)
    best, odds = np.vstack([_answers(rgb, corners, columns, first) for first in range(0, columns, _PIECE)]).T
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    characters = [_alphabet()[int(index)] for index in best[starts]]
    shown = np.array([bool(character.strip()) for character in characters])
    along = (starts + np.diff(starts, append=len(best)) / 2) * _READER_STEP - 0.5
    places = placed(np.column_stack([along, np.zeros(len(along))]), corners, (columns, 1))
    return Reading("".join(characters).strip(), np.maximum.reduceat(odds, starts)[shown], places[shown])
