"""The upper level: folds with a bell-shaped cross-section, fitted beside the strokes of the sketch (Han and Zhu)."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imparse.geometry.polylines import arc_lengths, resampled, smoothed, tangents

from .energy import Pull

# Lengths are in pixels of a picture of `_AREA`, and scale with it. How these were set is not recorded.
_AREA = 400 * 400
_SPACING = 5.0  # between cross-sections
_REACH = 64  # of a cross-section, to each side
_WIDTHS = 3 * 1.13 ** np.arange(18)
_SHORTEST = 5  # cross-sections of a fold
_LONGEST = 250
_GROWTH = 4  # cross-sections by which it is lengthened at a time
_SLENDER = 4  # length over width
_GENTLEST = 0.25  # height over width
_HALF_WINDOW = 2.3  # widths from the crest to where a fold ends
_BREAK = 0.6  # widths by which a crest may move sideways between cross-sections
_WITHIN = 0.98  # the share of a cross-section that must lie on the object
_TAKEN = 0.98  # an earlier fold's claim on a pixel that keeps later crests off it
_MOST = 150  # strokes that are tried


class Bells(NamedTuple):
    """A fold's cross-sections: along `across`, a slope of `base` and a Gaussian bell on the crest."""

    crest: np.ndarray
    across: np.ndarray
    widths: np.ndarray
    heights: np.ndarray
    base: np.ndarray


def _bell_slope(offset: np.ndarray) -> np.ndarray:
    """Of a bell of unit width and height."""
    return -offset * np.exp(-0.5 * offset**2)


def _window(offset: np.ndarray) -> np.ndarray:
    """How much a place this many widths from the crest belongs to the fold."""
    return np.exp(-((offset / _HALF_WINDOW) ** 6))


@cache
def _dictionary() -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The primitives: each one's crest beside the stroke, its width, its window of unit sum, and its slopes."""
    shifts, widths = (grid.ravel() for grid in np.meshgrid(np.linspace(-2, 2, 33), _WIDTHS))
    offsets = np.arange(-_REACH, _REACH + 1) / widths[:, None] - shifts[:, None]
    windows = _window(offsets) / _window(offsets).sum(1, keepdims=True)
    return shifts * widths, widths, windows.T.astype(np.float32), _bell_slope(offsets).T.astype(np.float32)


def _along(values: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(values, (1, 9), 0, sigmaY=2, borderType=cv2.BORDER_REPLICATE)


def _fit_stroke(slopes: np.ndarray, mask: np.ndarray, stroke: np.ndarray, unit: float) -> tuple[Bells, np.ndarray]:
    """The primitive that explains most of each cross-section and its neighbours, and the share that it explains."""
    points = smoothed(resampled(stroke, _SPACING * unit), 6)
    across = tangents(points, 2)[:, ::-1] * [1, -1]
    places = (points[:, None] + across[:, None] * unit * np.arange(-_REACH, _REACH + 1)[:, None]).astype(np.float32)
    right, down = (cv2.remap(slope, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) for slope in slopes)
    seen = cv2.remap(mask, places, None, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
    profile = (right * across[:, :1] + down * across[:, 1:]).astype(np.float32)
    shifts, widths, windows, bells = _dictionary()
    mean, bell_mean = profile @ windows, (windows * bells).sum(0)
    bell_variance = (windows * bells**2).sum(0) - bell_mean**2
    steepness = (profile @ (windows * bells) - mean * bell_mean) / bell_variance
    explained = steepness**2 * bell_variance * (steepness > 0) * (seen @ windows > _WITHIN)
    share = explained / (profile**2 @ windows - mean**2 + 1e-3)
    best = np.arange(len(points)), _along(share).argmax(1)
    shift, width = unit * shifts[best[1]], unit * widths[best[1]]
    base = mean[best] - steepness[best] * bell_mean[best[1]]
    return Bells(points + across * shift[:, None], across, width, steepness[best] * width, base), share[best]


def _runs(bells: Bells, good: np.ndarray) -> Iterator[Bells]:
    """The stretches of good cross-sections whose crests join up."""
    jumps = abs((np.diff(bells.crest, axis=0) * bells.across[1:]).sum(1)) > _BREAK * bells.widths[1:]
    for run in np.split(np.arange(len(good)), np.flatnonzero(jumps | (good[1:] != good[:-1])) + 1):
        if good[run[0]] and len(run) >= _SHORTEST:
            table = smoothed(np.column_stack([part[run] for part in bells]), 3)
            yield Bells(table[:, :2], table[:, 2:4], *table[:, 4:].T)


def _lay(bells: Bells, pull: Pull) -> None:
    """Write a fold's slopes into `pull`, wherever it has a better claim than earlier folds."""
    steps = np.linspace(0, len(bells.crest) - 1, int(2 * arc_lengths(np.ascontiguousarray(bells.crest))[-1]) + 2)
    table = np.column_stack([np.interp(steps, np.arange(len(column)), column) for column in np.column_stack(bells).T])
    offsets = np.linspace(-3, 3, int(12 * bells.widths.max()) + 2)
    x, y = np.rint(table[:, :2] + offsets[:, None, None] * table[:, 2:4] * table[:, 4:5]).astype(int).transpose(2, 0, 1)
    offset, station = np.nonzero((x >= 0) & (x < pull.weight.shape[1]) & (y >= 0) & (y < pull.weight.shape[0]))
    x, y = x[offset, station], y[offset, station]
    crest_x, crest_y, across_x, across_y, width, height, base = table[station].T
    distance = ((x - crest_x) * across_x + (y - crest_y) * across_y) / width
    claim = _window(distance) * np.minimum((1 + np.minimum(station, len(steps) - 1 - station)) / width, 1)
    won = claim > pull.weight[y, x]
    x, y = x[won], y[won]
    pull.axis[:, y, x] = across_x[won], across_y[won]
    pull.target[y, x] = (base + height / width * _bell_slope(distance))[won]
    pull.weight[y, x] = claim[won]


def _lengthened(crest: np.ndarray, reach: float) -> np.ndarray:
    ways = tangents(np.ascontiguousarray(crest), 4)
    return np.vstack([crest[0] - reach * ways[0], crest, crest[-1] + reach * ways[-1]])


def fit_folds(slopes: np.ndarray, mask: np.ndarray, strokes: list[np.ndarray], least_fit: float) -> tuple[list[Bells], Pull]:
    """Folds, and their pull on the surface. The longest strokes go first, and a fold keeps later ones off its crest.

    A stroke marks only where a fold is plainest, so each fold grows at both ends while the primitives fit.
    """
    unit, cover = (mask.size / _AREA) ** 0.5, mask.astype(np.float32)
    pull, folds = Pull(np.zeros_like(slopes), np.zeros_like(cover), np.zeros_like(cover)), []

    def longest_run(line: np.ndarray) -> Bells | None:
        bells, share = _fit_stroke(slopes, cover, line, unit)
        taken = cv2.remap(pull.weight, bells.crest[None].astype(np.float32), None, cv2.INTER_NEAREST, borderValue=1)[0]
        good = (share > least_fit) & (bells.heights > _GENTLEST * bells.widths) & (taken < _TAKEN)
        return max(_runs(bells, good), key=lambda run: len(run.crest), default=None)

    lengths = np.array([arc_lengths(stroke)[-1] for stroke in strokes])
    for index in np.argsort(-lengths, kind="stable")[: min(_MOST, (lengths > _SHORTEST * _SPACING * unit).sum())]:
        fold, longer = None, longest_run(strokes[index])
        while longer and (not fold or len(fold.crest) < len(longer.crest) < _LONGEST):
            fold = longer
            longer = longest_run(_lengthened(longer.crest, _GROWTH * _SPACING * unit))
        if fold and np.ptp(fold.crest, axis=0).max() > _SLENDER * fold.widths.mean():
            _lay(fold, pull)
            folds.append(fold)
    return folds, pull
