"""Sub-pixel measurement of accepted curves: a blurred bar is fitted to the cross-sections for axis, width and colour."""

from __future__ import annotations

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from imparse.document.curves import quadratic_basis
from imparse.geometry.neighbours import runs
from imparse.geometry.polylines import arc_lengths, resampled, smoothed, tangents
from imparse.image import OPPONENT, Image

from .bars import Bars
from .chain import is_ring
from .sections import dot, norm, normal, sections, unit

SPACING = 2.0
_BLOCK = 4  # stations whose cross-sections are averaged before a fit
_BATCH = 4096
_DOUBT = 0.04  # where a bar leaves this share of a cross-section unexplained, the cue has an equal say in the axis
_ASIDE = np.arange(-6.0, 7)

# A cross-section spans -1 to 1 in units of its reach, which follows the curve's width, so one bank of templates serves all.
# Reach and blur both come in powers of _RATIO, so a blur in pixels is a template's blur shifted by the power of the reach.
_ACROSS = np.linspace(-1, 1, 25)
_RATIO = 1.1
_REACHES = 4 * _RATIO ** np.arange(15)
_HALF_WIDTHS = np.geomspace(0.09, 0.8, 30)
_BLURS = 0.03 * _RATIO ** np.arange(28)
_BLUR_POWERS = np.arange(14, 32)
_PIXEL_BLURS = _REACHES[0] * _BLURS[0] * _RATIO**_BLUR_POWERS
_USUAL_BLUR = 0.75  # a sharp photo's, with the pixel's own area and bilinear reading
_READING_VARIANCE = 1 / 6
_SHIFTS = np.linspace(-0.35, 0.35, 15)
_GRID = np.linspace(-4, 4, 161)
_NORMAL_CDF = np.array([0.5 + 0.5 * math.erf(x / 2**0.5) for x in _GRID])


def _templates(half: np.ndarray, blur: np.ndarray | float, shift: np.ndarray | float = 0.0) -> tuple[np.ndarray, np.ndarray]:
    """Blurred bars, less what a sloping background explains: their unit shapes, and the lengths that were divided out."""
    near, far = (np.interp((_ACROSS - shift + side * half) / blur, _GRID, _NORMAL_CDF) for side in (1, -1))
    shapes = _levelled(near - far)
    return unit(shapes).astype(np.float32), norm(shapes)


def _levelled(profiles: np.ndarray) -> np.ndarray:
    slope = unit(_ACROSS).astype(profiles.dtype)
    return profiles - profiles.mean(-1, keepdims=True) - (profiles @ slope)[..., None] * slope


_SHAPES, _SIZES = _templates(_HALF_WIDTHS[:, None, None], _BLURS[:, None])
_SHIFTED = _templates(np.array([0.12, 0.25, 0.4, 0.55])[:, None, None], 0.14, _SHIFTS[:, None])[0]


class Ribbon(NamedTuple):
    """A measured curve."""

    points: np.ndarray
    widths: np.ndarray
    colours: np.ndarray
    """(3, 3): RGB at the start, the middle and the end of a quadratic."""
    contrast: float
    blur: float
    closed: bool

    def reversed(self) -> Ribbon:
        return self._replace(points=self.points[::-1].copy(), widths=self.widths[::-1].copy(), colours=self.colours[::-1].copy())


class _Stations:
    """The points of all curves end to end, in blocks that are fitted together."""

    def __init__(self, axes: list[np.ndarray]) -> None:
        sizes = np.array([len(axis) for axis in axes])
        blocks = np.maximum(sizes // _BLOCK, 1)
        self.points = np.concatenate(axes)
        self.across = normal(np.concatenate([tangents(axis, 2) for axis in axes]))
        self.spans = list(pairwise(np.r_[0, sizes.cumsum()].tolist()))
        self.curve, place = runs(blocks)
        self.first_blocks = blocks.cumsum() - blocks
        self.firsts = (sizes.cumsum() - sizes)[self.curve] + place * sizes[self.curve] // blocks[self.curve]
        self.sizes = np.diff(self.firsts, append=len(self.points))
        self.progress = (place + 0.5) / blocks[self.curve]

    def block_means(self, values: np.ndarray) -> np.ndarray:
        return (np.add.reduceat(values, self.firsts).T / self.sizes.astype(values.dtype)).T

    def curve_means(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return (np.add.reduceat((values.T * weights).T, self.first_blocks).T / np.add.reduceat(weights, self.first_blocks)).T

    def smoothed(self, values: np.ndarray, rounds: int) -> np.ndarray:
        return np.concatenate([smoothed(values[first:last], rounds) for first, last in self.spans])

    def spread(self, values: np.ndarray, weights: np.ndarray, rounds: int) -> np.ndarray:
        """Block values at the stations, smoothed along each curve with these weights."""
        sums = self.smoothed(np.repeat(np.stack([values * weights, weights], 1).astype(float), self.sizes, 0), rounds)
        return sums[:, 0] / sums[:, 1]

    def profiles(self, image: Image, reach: np.ndarray) -> np.ndarray:
        """(blocks, 3, samples) mean cross-sections."""
        steps = self.across * np.repeat(reach, self.sizes)[:, None] * (_ACROSS[1] - _ACROSS[0])
        return self.block_means(sections(image.opponent, self.points, steps, len(_ACROSS)))


def fit_ribbons(image: Image, ridge: np.ndarray, bars: Bars, paths: list[np.ndarray]) -> list[Ribbon]:
    """Measure the curves whose bars are entered by the ends in `paths`."""
    axes, members = zip(*(_rough_axis(bars, path) for path in paths), strict=True)
    stations = _Stations(list(axes))
    power, hue = _windows(stations, bars, np.concatenate(members))
    _centre(stations, _levelled((hue @ stations.profiles(image, _REACHES[power]))[:, 0]), _REACHES[power])
    profiles = stations.profiles(image, _REACHES[power])
    relief = _levelled((hue @ profiles)[:, 0])
    blur, column, misfit = _fit_blur(stations, relief, power)
    trust = 1 / (misfit + 0.02) ** 2
    place = _peaks(dot(_SHAPES[:, column], relief).T)
    widths = stations.spread(2 * _REACHES[power] * np.interp(place, np.arange(len(_HALF_WIDTHS)), _HALF_WIDTHS), trust, 40)
    colours, contrast = _fit_colours(stations, profiles, (np.rint(place).astype(np.int64), column), trust)
    points = _drawn_to_cue(stations, ridge, misfit).clip(0, np.array(image.shape[::-1]) - 1)
    return [
        Ribbon(points[first:last], widths[first:last], colours[i], float(contrast[i]), float(blur[i]), is_ring(paths[i]))
        for i, (first, last) in enumerate(stations.spans)
    ]


def _rough_axis(bars: Bars, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Even points through a path's bars, and the bar that each lies on."""
    points = bars.points_along(path)
    count = points.shape[1] - 2
    inner = np.concatenate([points[0, :1], points[:, 1:-1].reshape(-1, 2), points[-1, -1:]])
    if is_ring(path):
        inner = inner[1:-count]
    axis, along = smoothed(resampled(inner, SPACING), 2), arc_lengths(inner)
    return axis, path[np.searchsorted(along[count:-2:count], np.arange(len(axis)) * (along[-1] / len(axis)))] // 2


def _windows(stations: _Stations, bars: Bars, bar: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From the bar at each station: each block's reach as a power, and the direction in colour along which it is fitted."""
    even, contrast = np.ones(len(stations.curve)), stations.block_means(bars.contrast[bar])
    width = stations.block_means(stations.spread(stations.block_means(bars.width[bar]), even, 60))
    hue = unit(contrast + stations.curve_means(contrast, even)[stations.curve])
    return np.searchsorted(_REACHES[:-1], 0.8 * width + 2.6), hue.astype(np.float32)[:, None]


def _best_scores(profiles: np.ndarray, bank: np.ndarray) -> np.ndarray:
    """(profiles, columns): the best product with each column of a (widths, columns, samples) bank."""
    flat = bank.reshape(-1, bank.shape[2])
    batches = (flat @ profiles[i : i + _BATCH].T for i in range(0, len(profiles), _BATCH))
    return np.concatenate([scores.reshape(*bank.shape[:2], -1).max(0).T for scores in batches])


def _peaks(scores: np.ndarray) -> np.ndarray:
    """Where each row peaks, between its columns."""
    best = scores.argmax(1).clip(1, scores.shape[1] - 2)
    before, peak, after = np.take_along_axis(scores, best[:, None] + np.arange(-1, 2), 1).T
    return best + ((after - before) / (2 * abs(2 * peak - before - after) + 1e-6)).clip(-1, 1)


def _centre(stations: _Stations, profiles: np.ndarray, reach: np.ndarray) -> None:
    """Move the stations across their curves to where a bar fits best. Where none fits, the neighbours decide."""
    scores = _best_scores(profiles, _SHIFTED)
    shift = reach * np.interp(_peaks(scores), np.arange(len(_SHIFTS)), _SHIFTS)
    fit = (scores.max(1).clip(0) / (norm(profiles) + 1e-6)) ** 2
    stations.points = stations.smoothed(
        stations.points + stations.across * stations.spread(shift * fit, fit**4 + 1e-3, 8)[:, None], 1
    )


def _drawn_to_cue(stations: _Stations, ridge: np.ndarray, misfit: np.ndarray) -> np.ndarray:
    """The stations, moved towards the cue's nearest crest as far as the bar fits badly.

    On a round wire in the sun, a bar fits the highlight or the shadow and not the whole.
    """
    cue = stations.block_means(sections(ridge, stations.points, stations.across, len(_ASIDE)))[:, 0] ** 6
    shift, even = np.zeros(len(cue)), np.ones(len(cue))
    for _ in range(3):  # mean shift
        weights = cue * np.exp(-((_ASIDE - shift[:, None]) ** 2) / 8)
        shift = weights @ _ASIDE / (weights.sum(1) + 1e-3)
    doubt = stations.spread(misfit, even, 40) ** 2
    return stations.points + stations.across * (stations.spread(shift, even, 10) * doubt / (doubt + _DOUBT**2))[:, None]


def _fit_blur(stations: _Stations, profiles: np.ndarray, power: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each curve's blur in pixels; and for each block, that blur's column in the bank and the share left unexplained.

    Below about three pixels a wider bar and a stronger blur look nearly alike. So a curve has one blur, drawn towards that of the
    image's other curves.
    """
    columns = (_BLUR_POWERS - power[:, None]).clip(0, len(_BLURS) - 1)
    explained = _best_scores(profiles, _SHAPES).clip(0) ** 2 / (dot(profiles, profiles)[:, None] + 1e-3)
    misfit = np.take_along_axis(1 - explained, columns, 1).clip(0) + 0.001
    costs = np.add.reduceat(np.log(misfit), stations.first_blocks)
    shared = _PIXEL_BLURS[(costs.sum(0) + 2 * np.log(_PIXEL_BLURS / _USUAL_BLUR) ** 2).argmin()]
    blur = (costs + 6 * np.log(_PIXEL_BLURS / shared) ** 2).argmin(1)
    chosen = np.arange(len(profiles)), blur[stations.curve]
    return np.sqrt(_PIXEL_BLURS[blur] ** 2 - _READING_VARIANCE), columns[chosen], misfit[chosen]


def _fit_colours(
    stations: _Stations, profiles: np.ndarray, template: tuple[np.ndarray, np.ndarray], trust: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each curve's quadratic of RGB colours, as it would be without blur, and its mean brightness over its background."""
    shapes, sizes = _SHAPES[template], _SIZES[template]
    heights = (profiles @ shapes[..., None])[..., 0] / sizes[:, None]
    behind = profiles.mean(2) + heights * (sizes * shapes[:, 0])[:, None]
    colours, background = ((behind + heights) @ OPPONENT).clip(0, 255), behind @ OPPONENT
    basis = quadratic_basis(stations.progress)
    stiffness = 0.01 * (np.eye(3) - 1 / 3)  # a short curve falls back to one colour
    moments = stations.curve_means(basis[:, :, None] * basis[:, None], trust) + stiffness
    knots = np.linalg.solve(moments, stations.curve_means(basis[:, :, None] * colours[:, None], trust))
    contrast = stations.curve_means((colours - background).mean(1), trust) / 255
    return np.rint(knots).clip(0, 255).astype(np.int64), contrast.clip(-1, 1)
