"""RapidOCR's two networks, run straight from its wheel: a detector of text lines (DB) and a reader (CTC)."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.networks import network

from .patches import cut, rectangle, sides, widened

_DETECTOR, _READER = "text-detector", "text-reader"
_STRIDE = 32
_CORE = 0.3  # the response at which the detector draws a line's core
_GROWTH = 1.6  # a core grows on each side by this times its area over its perimeter
_READER_HEIGHT, _READER_WIDTH = 48, 4800


class Line(NamedTuple):
    corners: np.ndarray
    """Clockwise from the top left, with the more level pair of sides first."""
    response: float
    """The detector's mean over the line's core, 0 to 1."""


class Reading(NamedTuple):
    text: str
    confidences: np.ndarray
    """For each character other than a space."""


def _run(name: str, rgb: np.ndarray) -> np.ndarray:
    return network(name).run(None, {"x": cv2.dnn.blobFromImage(rgb, 1 / 127.5, mean=(127.5,) * 3, swapRB=True)})[0][0]


def detect_lines(rgb: np.ndarray, zoom: float, floor: float) -> list[Line]:
    """The lines that the detector sees in the image enlarged by `zoom`, in the pixels of `rgb`."""
    full = np.array(rgb.shape[1::-1])
    width, height = (max(round(side * zoom / _STRIDE), 1) * _STRIDE for side in full.tolist())
    response = _run(_DETECTOR, resized(rgb, (width, height)))[0]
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


def read_line(rgb: np.ndarray, corners: np.ndarray) -> Reading:
    """The likeliest string in a rectangle, read from its first corner towards its second."""
    width, height = sides(corners)
    columns = int(np.clip(_READER_HEIGHT * width / height, 16, _READER_WIDTH))
    patch = cut(rgb, corners, (columns, _READER_HEIGHT))
    odds = _run(_READER, cv2.copyMakeBorder(patch, 0, 0, 0, 16 + -columns % 8, cv2.BORDER_CONSTANT, value=(127,) * 3))
    best = odds.argmax(1)
    starts = np.flatnonzero(np.diff(best, prepend=-1))
    confidences = np.maximum.reduceat(odds[np.arange(len(best)), best], starts)
    characters = [_alphabet()[index] for index in best[starts]]
    return Reading("".join(characters).strip(), confidences[[bool(character.strip()) for character in characters]])
