"""The three pools that pursuit draws on: strokes, patches, and patches of the trunk's features.

Each has `gains`, for all its candidates, and `take`, which makes one an element and rules out those that overlap it.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from imparse.document.template import Element, Kind
from imparse.pursuit.projection import Projection, onto_means
from imparse.runtime.kernel import kernel

from .responses import ANGLES, COLOURS, GRAINS, KINDS, NORMALS, ORIENTATIONS, PITCH, gabors
from .settings import TemplateSettings
from .statistics import LEVELS, binned, statistics, unit
from .trunk import saturated

_MEANS = np.linspace(0, 1, 256)
_DOUBT = 2.0  # a mean is taken as if this many natural images were among the examples, since the best of many is lucky
_HEAVIEST = 5.0  # the greatest weight of a classical element
_HEAVIEST_TRUNK = 8.0
_OVERLAP = 0.1  # the squared correlation from which one stroke explains another away, as in the book
_INHIBITED = 4  # sites; no farther strokes overlap that much
_SMOOTHING = 0.8  # cells; a prototype borrows from its neighbours, since parts move
_LONE_RESPONSE = 0.6  # expected of a trunk patch when there is no second example to try it on
_UNSEEN = 1e-3  # the share of natural patches that may be like any prototype


@cache
def _tilts() -> Projection:
    """(channels, means): the projection for any mean response of any channel."""
    return onto_means(_MEANS, LEVELS, statistics().histograms[:, None].astype(float), (0, _HEAVIEST))


def _rows(totals: np.ndarray, count: int, channels: np.ndarray) -> np.ndarray:
    """Where summed responses lie in `_tilts`."""
    doubt = min(_DOUBT, count / 4)
    means = (totals + doubt * (statistics().histograms @ LEVELS)[channels]) / (count + doubt)
    return (means * (len(_MEANS) - 1) + 0.5).astype(np.intp)


def _element(kind: Kind, at: np.ndarray, tilt: Projection, index: tuple, settings: TemplateSettings, **more: object) -> Element:
    weight, log_z, gain = (round(float(values[index]) * settings.weight_of(kind), 3) for values in tilt)
    x, y = at.round(1).tolist()
    return Element(kind=kind, at=(x, y), part=0, gain=gain, weight=weight, log_z=log_z, **more)  # type: ignore[arg-type]


@cache
def _overlaps() -> np.ndarray:
    """(orientations, orientations, rows, columns): whether a stroke overlaps another at each offset."""
    side = gabors().shape[2]
    padded = np.pad(gabors(), [(0, 0), (0, 0), *[(PITCH * _INHIBITED,) * 2] * 2])
    windows = np.lib.stride_tricks.sliding_window_view(padded, (side, side), (2, 3))[:, :, ::PITCH, ::PITCH]
    products = np.tensordot(windows, gabors(), ((4, 5), (2, 3)))
    return np.ascontiguousarray((products**2).sum((0, 4)).transpose(0, 3, 1, 2) / 2 > _OVERLAP)


@kernel
def best_activity(strokes: np.ndarray, normals: np.ndarray, turn: int, row: int, column: int) -> tuple[float, int, int, int]:
    """The response, orientation, row and column of the best of a stroke's shifts and turns."""
    count, rows, columns = strokes.shape
    best = (-1.0, turn, row, column)
    for shift in (0, -1, 1):
        y = row + shift * normals[turn, 1]
        x = column + shift * normals[turn, 0]
        if 0 <= y < rows and 0 <= x < columns:
            for step in (0, -1, 1):
                other = (turn + step) % count
                if strokes[other, y, x] > best[0]:
                    best = (np.float64(strokes[other, y, x]), other, y, x)
    return best


@kernel
def _explain_away(
    strokes: np.ndarray, pooled: np.ndarray, totals: np.ndarray, normals: np.ndarray, overlaps: np.ndarray, chosen: tuple
) -> None:
    """In each example, the chosen stroke moves to its best place and silences those that it overlaps there."""
    _, count, rows, columns = strokes.shape
    for example in range(len(strokes)):
        own = strokes[example]
        _, turn, row, column = best_activity(own, normals, chosen[0], chosen[1], chosen[2])
        for other in range(count):
            for y in range(max(row - _INHIBITED, 0), min(row + _INHIBITED + 1, rows)):
                for x in range(max(column - _INHIBITED, 0), min(column + _INHIBITED + 1, columns)):
                    if overlaps[turn, other, y - row + _INHIBITED, x - column + _INHIBITED]:
                        own[other, y, x] = 0
        for other in range(count):
            for y in range(max(row - _INHIBITED, 0), min(row + _INHIBITED + 1, rows)):
                for x in range(max(column - _INHIBITED, 0), min(column + _INHIBITED + 1, columns)):
                    response = best_activity(own, normals, other, y, x)[0]
                    totals[other, y, x] += response - pooled[example, other, y, x]
                    pooled[example, other, y, x] = response


class Strokes:
    """Shared matching pursuit (Zhu and Wu, algorithm 5). Its arrays are (examples, orientations, rows, columns)."""

    def __init__(self, strokes: np.ndarray, pooled: np.ndarray, allowed: np.ndarray, settings: TemplateSettings) -> None:
        self.strokes = strokes.copy()
        self.pooled = pooled.copy()
        self.totals = pooled.sum(0, dtype=float)
        self.weights = allowed * settings.stroke_weight
        self.settings = settings
        self.gains = np.zeros(self.totals.shape)
        self._rank(np.s_[:, :])

    def _rank(self, window: tuple[slice, slice]) -> None:
        channels = np.arange(ORIENTATIONS)[:, None, None]
        rows = _rows(self.totals[:, *window], len(self.strokes), channels)
        self.gains[:, *window] = _tilts().gain[channels, rows] * self.weights[window]

    def take(self, index: int) -> Element:
        turn, row, column = map(int, np.unravel_index(index, self.gains.shape))
        entry = turn, _rows(self.totals[turn, row, column], len(self.strokes), np.array(turn))
        _explain_away(self.strokes, self.pooled, self.totals, NORMALS, _overlaps(), (turn, row, column))
        reach = _INHIBITED + 1
        self._rank(np.s_[max(row - reach, 0) : row + reach + 1, max(column - reach, 0) : column + reach + 1])
        at = PITCH * (np.array([column, row]) - (np.array(self.gains.shape[:0:-1]) - 1) / 2)
        return _element("stroke", at, _tilts(), entry, self.settings, angle=round(float(np.degrees(ANGLES[turn])), 1))


class Patches:
    """`responses` are (examples, channels, cells). A cell has at most one colour, and one texture or flatness."""

    def __init__(self, responses: np.ndarray, cells: np.ndarray, allowed: np.ndarray, settings: TemplateSettings) -> None:
        channels = np.arange(len(KINDS))[:, None]
        self.rows = _rows(responses.sum(0), len(responses), channels)
        self.cells = cells
        self.settings = settings
        weights = np.array([0 if kind == "stroke" else settings.weight_of(kind) for kind in KINDS])
        self.gains = _tilts().gain[channels, self.rows] * weights[:, None] * allowed

    def take(self, index: int) -> Element:
        channel, cell = divmod(index, len(self.cells))
        kind = KINDS[channel]
        self.gains[[(other == "colour") == (kind == "colour") for other in KINDS], cell] = 0
        place = channel - KINDS.index(kind)
        more = {"colour": COLOURS[place]} if kind == "colour" else {"angle": place * 180 / GRAINS}
        return _element(kind, self.cells[cell], _tilts(), (channel, self.rows[channel, cell]), self.settings, **more)


class TrunkPatches:
    """`tokens` are (examples, cells, features). A cell's prototype is their mean, and is tried on those that it leaves out."""

    def __init__(
        self, tokens: np.ndarray, cover: np.ndarray, cells: np.ndarray, allowed: np.ndarray, settings: TemplateSettings
    ) -> None:
        distances = np.linalg.norm(cells[:, None] - cells, axis=2)
        spacing = np.sort(distances[0])[1]
        nearness = np.exp(-((distances / spacing / _SMOOTHING) ** 2) / 2).astype(np.float32)
        smoothed = nearness @ (tokens * cover[..., None])
        self.prototypes = unit(smoothed.sum(0))
        held_out = saturated((unit(smoothed.sum(0) - smoothed) * tokens).sum(2)).mean(0)
        means = held_out if len(tokens) > 1 else np.full(len(cells), _LONE_RESPONSE)
        self.tilt = onto_means(means, LEVELS, self._references(), (0, _HEAVIEST_TRUNK))
        self.gains = self.tilt.gain * settings.trunk_weight * allowed
        self.cells = cells
        self.settings = settings

    def _references(self) -> np.ndarray:
        """How natural images respond to each prototype."""
        natural = statistics()
        bins = binned(saturated(self.prototypes @ natural.words.T))
        shares = np.array([np.bincount(row, natural.word_shares, len(LEVELS)) for row in bins])
        return (1 - _UNSEEN) * shares + _UNSEEN / len(LEVELS)

    def take(self, index: int) -> Element:
        prototype = self.prototypes[index]
        packed = np.rint(127 * prototype / abs(prototype).max()).astype(np.int8).tobytes()
        return _element("trunk", self.cells[index], self.tilt, (index,), self.settings, prototype=packed)
