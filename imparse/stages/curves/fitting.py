"""Sub-pixel measurement of accepted curves: a blurred bar is fitted to the cross-sections for axis, width and colour."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from imparse.document.curves import quadratic_basis
from imparse.geometry.neighbours import runs
from imparse.geometry.polylines import arc_lengths, resampled, smoothed, tangents
from imparse.image import OPPONENT, Image

from .bars import Bars
from .chain import is_ring
from .link_chain import Path
from .profiles import ACROSS, REACHES, STEP, Fit, best_shifts, fit_profiles, levelled, reach_for
from .ribbons import SPACING, Ribbon
from .sections import dot, normal, sections, unit

_BLOCK = 4  # stations whose cross-sections are averaged before a fit
_STAGGER = (np.array([0, 3, 1, 2]) - 1.5) / _BLOCK  # in steps: so that a block sees all that lies between its samples
_DOUBT = 0.04  # where a bar leaves this share of a cross-section unexplained, the cue has an equal say in the axis
_TRUSTED = 0.02  # blocks that leave less than this share unexplained count about alike; a crossing counts far less
_ASIDE = np.arange(-6.0, 7)
_STATIONS_PER_WIDTH = 4  # at full resolution; more would only repeat one another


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

    def averaged(self, values: np.ndarray, weights: np.ndarray, rounds: int) -> np.ndarray:
        """As `spread`, but the ends are smoothed too, so that their noise does not stand out."""
        sums = np.repeat(np.stack([values * weights, weights], 1).astype(float), self.sizes, 0)
        beyond = np.zeros((1, 2))
        padded = (np.concatenate([beyond, sums[first:last], beyond]) for first, last in self.spans)
        sums = np.concatenate([smoothed(curve, rounds)[1:-1] for curve in padded])
        return sums[:, 0] / sums[:, 1]

    def profiles(self, rgb: np.ndarray, reach: np.ndarray) -> np.ndarray:
        """(blocks, 3, samples) mean cross-sections, in opponent colours."""
        steps = self.across * np.repeat(REACHES[reach], self.sizes)[:, None] * STEP
        stagger = _STAGGER[np.arange(len(steps)) % _BLOCK]
        stagger -= np.repeat(self.block_means(stagger), self.sizes)
        return OPPONENT @ self.block_means(sections(rgb, self.points + steps * stagger[:, None], steps, len(ACROSS)))

    def within(self, shape: tuple[int, ...]) -> np.ndarray:
        return self.points.clip(0, np.array(shape[1::-1]) - 1)


class _Measures(NamedTuple):
    widths: np.ndarray
    """At each station."""
    fit: Fit
    """Of each block."""
    colours: np.ndarray
    """Of each curve, as is `contrast`."""
    contrast: np.ndarray


def fit_ribbons(image: Image, ridge: np.ndarray, bars: Bars, paths: list[Path]) -> list[Ribbon]:
    """Measure the curves that these chains of bars make."""
    axes, members = zip(*(_rough_axis(bars, path.entries) for path in paths), strict=True)
    stations, bar = _Stations(list(axes)), np.concatenate(members)
    even, contrast = np.ones(len(stations.curve)), stations.block_means(bars.contrast[bar])
    width = stations.block_means(stations.spread(stations.block_means(bars.width[bar]), even, 60))
    hue = unit(contrast + stations.curve_means(contrast, even)[stations.curve])
    found = _measure(stations, image.rgb, reach_for(width), hue)
    stations.points = _drawn_to_cue(stations, ridge, found.fit.misfit)
    ribbons = _ribbons(stations, found, image.shape)
    return [
        ribbon._replace(closed=is_ring(path.entries), gain=path.gain, rate=path.rate)
        for ribbon, path in zip(ribbons, paths, strict=True)
    ]


def measured_at_source(image: Image, ribbons: list[Ribbon]) -> list[Ribbon]:
    """Curves that were found in a shrunken copy, measured again in the full-size image. They come and go at the working size."""
    if not ribbons:
        return []
    scale = image.frame.scale
    spacings = [max(SPACING, scale.mean() * float(np.median(ribbon.widths)) / _STATIONS_PER_WIDTH) for ribbon in ribbons]
    rough = [ribbon.scaled(scale, spacing) for ribbon, spacing in zip(ribbons, spacings, strict=True)]
    stations = _Stations([ribbon.points for ribbon in rough])
    width = stations.block_means(np.concatenate([ribbon.widths for ribbon in rough]))
    reach = reach_for(width + scale.mean())  # the axis may be off by a part of a working pixel
    hue = _hues(stations, stations.profiles(image.source, reach))
    first = _measure(stations, image.source, reach, hue)
    found = _measure(stations, image.source, reach_for(stations.block_means(first.widths), first.fit.blur), hue)
    return [
        new._replace(closed=old.closed, gain=old.gain, rate=old.rate).scaled(1 / scale)
        for old, new in zip(ribbons, _ribbons(stations, found, image.source.shape), strict=True)
    ]


def _ribbons(stations: _Stations, found: _Measures, shape: tuple[int, ...]) -> list[Ribbon]:
    points, blurs = stations.within(shape), found.fit.blur[stations.first_blocks].tolist()
    return [
        Ribbon(points[first:last], found.widths[first:last], found.colours[i], float(found.contrast[i]), blurs[i], False, 0, 0)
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


def _hues(stations: _Stations, profiles: np.ndarray) -> np.ndarray:
    """For each block, the direction in colour from the outer thirds of its cross-section to the middle one."""
    contrast = profiles @ levelled((abs(ACROSS) < 1 / 3).astype(np.float32))
    return unit(contrast + stations.curve_means(contrast, np.ones(len(contrast)))[stations.curve])


def _measure(stations: _Stations, rgb: np.ndarray, reach: np.ndarray, hue: np.ndarray) -> _Measures:
    """Centre the stations, and fit a bar to each block along the direction `hue` in colour."""
    along_hue = hue.astype(np.float32)[:, None]
    _centre(stations, levelled((along_hue @ stations.profiles(rgb, reach))[:, 0]), REACHES[reach])
    profiles = stations.profiles(rgb, reach)
    fit = fit_profiles(levelled((along_hue @ profiles)[:, 0]), reach, stations.curve)
    trust = 1 / (fit.misfit + _TRUSTED) ** 2
    heights = (profiles @ fit.template[..., None])[..., 0] / (dot(fit.template, fit.template)[:, None] + 1e-9)
    ground = ((profiles.mean(2) + heights * fit.template[:, :1]) @ OPPONENT).clip(0, 255)
    colours = (ground + heights @ OPPONENT).clip(0, 255)
    contrast = stations.curve_means((colours - ground).mean(1), trust) / 255
    widths = stations.averaged(fit.width, trust, 40)
    return _Measures(widths, fit, _colour_knots(stations, colours, trust), contrast.clip(-1, 1))


def _centre(stations: _Stations, relief: np.ndarray, reach: np.ndarray) -> None:
    """Move the stations across their curves to where a bar fits best. Where none fits, the neighbours decide."""
    shift, fit = best_shifts(relief)
    moves = stations.spread(reach * shift * fit, fit**4 + 1e-3, 8)
    stations.points = stations.smoothed(stations.points + stations.across * moves[:, None], 1)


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


def _colour_knots(stations: _Stations, colours: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """Each curve's quadratic through the RGB colours of its blocks."""
    basis = quadratic_basis(stations.progress)
    stiffness = 0.01 * (np.eye(3) - 1 / 3)  # a short curve falls back to one colour
    moments = stations.curve_means(basis[:, :, None] * basis[:, None], trust) + stiffness
    knots = np.linalg.solve(moments, stations.curve_means(basis[:, :, None] * colours[:, None], trust))
    return np.rint(knots).clip(0, 255).astype(np.int64)
