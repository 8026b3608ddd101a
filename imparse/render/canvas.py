"""What all pictures share: colours, antialiased marks, lettering, legends and the layout of panels.

Pictures are (rows, columns, 3) uint8 RGB. Drawing functions change them in place; layout functions return new ones.
"""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import accumulate
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from imparse.exposure import gain_for

Colour = tuple[int, int, int]

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
BLUE, ORANGE, GREEN, VERMILION = (0, 114, 178), (230, 159, 0), (0, 158, 115), (213, 94, 0)
SKY, PURPLE, YELLOW = (86, 180, 233), (204, 121, 167), (240, 228, 66)
INK, GREY, WHITE = (30, 30, 34), (140, 140, 146), (255, 255, 255)
PALETTE = (BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE, YELLOW)
_SHIFT = 4  # OpenCV draws at sixteenths of a pixel


class Key(NamedTuple):
    """One entry of a legend."""

    label: str
    colour: Colour
    mark: Literal["line", "dashed", "patch", "dot", "ring", "none"] = "line"


def pen(shape: Sequence[int]) -> float:
    """How much heavier marks and letters should be on a picture of this shape than on a small photo."""
    return float(np.clip((shape[0] * shape[1]) ** 0.5 / 520, 1, 6))


def blank(shape: Sequence[int], colour: Colour = WHITE) -> np.ndarray:
    return cv2.merge([np.full(shape[:2], value, np.uint8) for value in colour])


def faded(photo: np.ndarray, strength: float = 0.35) -> np.ndarray:
    """A pale grey copy to draw on, in which even a dark photo shows."""
    grey = cv2.convertScaleAbs(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), alpha=gain_for(photo, np.ones((1, 1), bool)))
    grey = cv2.convertScaleAbs(grey, alpha=strength, beta=255 * (1 - strength))
    return cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)


def _fixed(points: np.ndarray) -> np.ndarray:
    return np.rint(np.multiply(points, 1 << _SHIFT)).astype(np.int32)


def lines(picture: np.ndarray, paths: Sequence[np.ndarray], colour: Colour, width: float = 1, closed: bool = False) -> None:
    cv2.polylines(picture, [_fixed(path) for path in paths], closed, colour, max(round(width), 1), cv2.LINE_AA, _SHIFT)


def dashed(picture: np.ndarray, paths: Sequence[np.ndarray], colour: Colour, width: float = 1) -> None:
    dashes: list[np.ndarray] = []
    for path in paths:
        along = np.r_[0, np.hypot(*np.diff(path, axis=0).T).cumsum()]
        stops = np.arange(0, along[-1], 7 + 3 * width)[:, None] + np.linspace(0, 3 + width, 3)
        dashes.extend(np.stack([np.interp(stops, along, axis) for axis in path.T], -1))
    lines(picture, dashes, colour, width)


def shapes(picture: np.ndarray, rings: Sequence[np.ndarray], colour: Colour) -> None:
    """Fill rings under the even-odd rule."""
    cv2.fillPoly(picture, [_fixed(ring) for ring in rings], colour, cv2.LINE_AA, _SHIFT)


def dot(picture: np.ndarray, at: Sequence[float], radius: float, colour: Colour, width: float = 0) -> None:
    """A disc, or a ring if it has a `width`."""
    x, y, size = (round(value * (1 << _SHIFT)) for value in (at[0], at[1], radius))
    cv2.circle(picture, (x, y), size, colour, max(round(width), 1) if width else -1, cv2.LINE_AA, _SHIFT)


def blend(picture: np.ndarray, paint: np.ndarray | Colour, cover: np.ndarray) -> None:
    """Lay a colour or another picture over this one, by a (rows, columns) cover from 0 to 1."""
    weight = cover.astype(np.float32)
    picture[:] = cv2.blendLinear(
        paint if isinstance(paint, np.ndarray) else blank(picture.shape, paint), picture, weight, 1 - weight
    )


@cache
def _font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


@lru_cache(512)
def _lettering(text: str, size: int) -> np.ndarray:
    """The cover of a line of text. It is set three times as large, since small type has its spaces rounded away."""
    plain = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    text = "".join(
        letter if " " <= letter <= "~" else " " if letter.isspace() else "?" for letter in plain
    )  # all that the font has
    mask = Image.new("L", (3 * (int(_font(3 * size).getlength(text) / 3) + 2), 3 * round(size * 1.3)))
    ImageDraw.Draw(mask).text((3, 0), text, 255, _font(3 * size))
    return (np.asarray(mask.reduce(3), np.float32) / 255) ** 0.8


def text_width(text: str, size: float) -> int:
    return _lettering(text, round(size)).shape[1]


def write(
    picture: np.ndarray,
    text: str,
    at: Sequence[float],
    size: float,
    colour: Colour = INK,
    centred: bool = False,
    plate: Colour | None = None,
) -> None:
    """One line of text, with `at` at the middle of its left end or at its centre, moved inside the picture if need be."""
    cover = _lettering(text, round(size))[: picture.shape[0], : picture.shape[1]]
    rows, columns = cover.shape
    left = min(max(round(at[0] - centred * columns / 2), 0), picture.shape[1] - columns)
    top = min(max(round(at[1] - rows / 2), 0), picture.shape[0] - rows)
    window = picture[top : top + rows, left : left + columns]
    if plate:
        blend(window, plate, np.full(cover.shape, 0.85))
    blend(window, colour, cover)


def _mark(picture: np.ndarray, key: Key, x: float, y: float, size: float) -> None:
    ends = np.array([[x, y], [x + 1.4 * size, y]])
    if key.mark in ("line", "dashed"):
        (lines if key.mark == "line" else dashed)(picture, [ends], key.colour, size / 7)
    elif key.mark == "patch":
        picture[round(y - 0.4 * size) : round(y + 0.4 * size), round(x) : round(x + 1.4 * size)] = key.colour
    elif key.mark != "none":
        dot(picture, ends.mean(0), size / 3.6, key.colour, size / 10 * (key.mark == "ring"))


def captioned(picture: np.ndarray, title: str, keys: Sequence[Key] = (), weight: float | None = None) -> np.ndarray:
    """The picture, unscaled and at the top left, above a strip with its title and legend."""
    size = 12 * (weight or pen(picture.shape))
    indents = [0 if key.mark == "none" else 1.8 * size for key in keys]
    widths = [indent + text_width(key.label, size) for indent, key in zip(indents, keys, strict=True)]
    width = max(picture.shape[1], round(max([text_width(title, 1.15 * size), *widths]) + size))
    places, x, y = [], float(width), size
    for needed in widths:
        if x + needed > width:
            x, y = size / 2, y + 1.5 * size
        places.append((x, y))
        x += needed + size
    strip = blank((round(y + size), width))
    write(strip, title, (size / 2, size), 1.15 * size)
    for key, indent, (x, y) in zip(keys, indents, places, strict=True):
        _mark(strip, key, x, y, size)
        write(strip, key.label, (x + indent, y), size, (70, 70, 76))
    return above([picture, strip], 0)


def _placed(pictures: Sequence[np.ndarray], tops: Sequence[int], lefts: Sequence[int]) -> np.ndarray:
    places = list(zip(pictures, tops, lefts, strict=True))
    rows = max(top + picture.shape[0] for picture, top, _ in places)
    columns = max(left + picture.shape[1] for picture, _, left in places)
    sheet = np.full((rows, columns, 3), 255, np.uint8)
    for picture, top, left in places:
        sheet[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
    return sheet


def beside(pictures: Sequence[np.ndarray], gap: int = 10) -> np.ndarray:
    """Pictures in a row, aligned at the top."""
    lefts = accumulate((picture.shape[1] + gap for picture in pictures[:-1]), initial=0)
    return _placed(pictures, [0] * len(pictures), list(lefts))


def above(pictures: Sequence[np.ndarray], gap: int = 10) -> np.ndarray:
    """Pictures in a column, aligned at the left."""
    tops = accumulate((picture.shape[0] + gap for picture in pictures[:-1]), initial=0)
    return _placed(pictures, list(tops), [0] * len(pictures))
