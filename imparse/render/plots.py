"""Small line charts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from . import canvas
from .canvas import Colour, Key

_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 18, 22, 40  # margins
_LETTERS = 11


class Series(NamedTuple):
    label: str
    colour: Colour
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    dashed: bool = False


class Axis(NamedTuple):
    label: str
    logarithmic: bool = False
    ticks: Sequence[float] | None = None
    """The axis reaches at least as far as these. By default they are round numbers within the data."""

    def scaled(self, values: Sequence[float] | np.ndarray) -> np.ndarray:
        return np.log10(np.maximum(values, 1e-9)) if self.logarithmic else np.asarray(values, float)


def chart(title: str, series: Sequence[Series], across: Axis, up: Axis, shape: tuple[int, int] = (230, 340)) -> np.ndarray:
    """The series as lines, above a caption. One with an empty label is left out of the legend."""
    picture = canvas.blank(shape)
    bottom, right = shape[0] - _BOTTOM, shape[1] - _RIGHT
    xs, x_ticks = _placed(across, [line.x for line in series], _LEFT, right)
    ys, y_ticks = _placed(up, [line.y for line in series], bottom, _TOP)
    for text, x in x_ticks:
        canvas.lines(picture, [np.array([(x, _TOP), (x, bottom)])], (232, 232, 235))
        canvas.write(picture, text, (x, bottom + 11), _LETTERS, centred=True)
    for text, y in y_ticks:
        canvas.lines(picture, [np.array([(_LEFT, y), (right, y)])], (232, 232, 235))
        canvas.write(picture, text, (_LEFT - 4 - canvas.text_width(text, _LETTERS), y), _LETTERS)
    for line, line_xs, line_ys in zip(series, xs, ys, strict=True):
        if len(line_xs):
            (canvas.dashed if line.dashed else canvas.lines)(
                picture, [np.c_[line_xs, line_ys]], line.colour, 1 if line.dashed else 2
            )
    canvas.write(picture, across.label, ((_LEFT + right) / 2, bottom + 28), _LETTERS, centred=True)
    canvas.write(picture, up.label, (4, 8), _LETTERS)
    keys = [Key(line.label, line.colour, "dashed" if line.dashed else "line") for line in series if line.label]
    return canvas.captioned(picture, title, keys, weight=1)


def _placed(
    axis: Axis, columns: Sequence[Sequence[float] | np.ndarray], start: float, end: float
) -> tuple[list[np.ndarray], list[tuple[str, float]]]:
    """The pixel positions of the values along an axis, and its ticks with theirs."""
    scaled = [axis.scaled(column) for column in columns]
    everything = np.concatenate([*scaled, axis.scaled(axis.ticks or [])])
    low, high = (everything.min(), everything.max()) if len(everything) else (0.0, 1.0)
    if high - low < 1e-6:
        low, high = low - 0.5, high + 0.5
    ticks = axis.ticks or _round_numbers(low, high, axis.logarithmic)
    places = np.interp(axis.scaled(ticks), (low, high), (start, end))
    labels = [(f"{tick + 0:g}", float(place)) for tick, place in zip(ticks, places, strict=True)]
    return [np.interp(values, (low, high), (start, end)) for values in scaled], labels


def _round_numbers(low: float, high: float, logarithmic: bool) -> list[float]:
    rough = (high - low) / 6
    step = min(size for size in np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(rough)) if size >= rough)
    step = max(step, 1) if logarithmic else step
    ticks = np.arange(np.ceil(low / step), np.floor(high / step) + 1) * step
    return (10**ticks if logarithmic else ticks.round(9)).tolist()


def filter_tiles(filters: np.ndarray, across: int, zoom: int) -> np.ndarray:
    """(filters, rows, columns, 3) weights as a sheet of tiles, in which grey is 0."""
    peaks = abs(filters).max((1, 2, 3), keepdims=True) + 1e-9
    tiles = (127.5 + 127.5 * filters / peaks).astype(np.uint8).repeat(zoom, 1).repeat(zoom, 2)
    return canvas.above([canvas.beside(list(tiles[i : i + across]), 2) for i in range(0, len(tiles), across)], 2)
