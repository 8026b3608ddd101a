"""Sub-pixel measurement of accepted curves: a blurred bar is fitted to the cross-sections for axis, width, colour and tips."""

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
from .sections import dot, norm, normal, sections, unit

SPACING = 2.0
_BLOCK = 4  # stations whose cross-sections are averaged before a fit

# A cross-section spans -1 to 1 in units of its reach, which follows the curve's width, so one bank of templates serves all.
# Reach and blur both come in powers of _RATIO: a blur in pixels is then the same template blur shifted by the reach's power.
_ACROSS = np.linspace(-1, 1, 25)
_RATIO = 1.15
_LEAST_REACH = 4.0
_HALF_WIDTHS = np.geomspace(0.04, 0.8, 28)
_BLURS = 0.03 * _RATIO ** np.arange(19)
_BLUR_POWERS = np.arange(9, 23)
_PIXEL_BLURS = _LEAST_REACH * _BLURS[0] * _RATIO**_BLUR_POWERS
_USUAL_BLUR = 0.75  # a sharp photo's, with the pixel's own area and bilinear reading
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


_SHAPES, _SIZES = _templates(_HALF_WIDTHS[:, None], _BLURS[:, None, None])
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

    def spread(self, values: np.ndarray, weights: np.ndarray, rounds: int) -> np.ndarray:
        """Block values at the stations, smoothed along each curve with these weights."""
        pairs = np.repeat(np.stack([values * weights, weights], 1).astype(float), self.sizes, 0)
        sums = np.concatenate([smoothed(pairs[first:last], rounds) for first, last in self.spans])
        return sums[:, 0] / sums[:, 1]

    def profiles(self, image: Image, reach: np.ndarray) -> np.ndarray:
        """(blocks, 3, samples) mean cross-sections."""
        steps = self.across * np.repeat(reach, self.sizes)[:, None] * (_ACROSS[1] - _ACROSS[0])
        return self.block_means(sections(image.opponent, self.points, steps, len(_ACROSS)))


def fit_ribbons(image: Image, bars: Bars, paths: list[np.ndarray]) -> list[Ribbon]:
    """Measure the curves whose bars are entered by the ends in `paths`."""
    axes, members = zip(*(_rough_axis(bars, path) for path in paths), strict=True)
    stations, bar = _Stations(list(axes)), np.concatenate(members)
    even = np.ones(len(stations.curve))
    rough = stations.block_means(stations.spread(stations.block_means(bars.width[bar]), even, 60))
    power = np.rint(np.log((0.8 * rough + 2.6) / _LEAST_REACH) / np.log(_RATIO)).astype(np.int64).clip(0, 9)
    reach = _LEAST_REACH * _RATIO**power
    hue = unit(
        stations.block_means(bars.contrast[bar])
        + stations.curve_means(stations.block_means(bars.contrast[bar]), even)[stations.curve]
    )
    hue = hue.astype(np.float32)[:, None]
    _centre(stations, _levelled((hue @ stations.profiles(image, reach))[:, 0]), reach)
    profiles = stations.profiles(image, reach)
    template, blur, trust = _fit_sections(stations, _levelled((hue @ profiles)[:, 0]), power)
    widths = stations.spread(2 * _HALF_WIDTHS[template[1]] * reach, trust, 40)
    colours, contrast = _fit_colours(stations, profiles, template, trust)
    return [
        Ribbon(
            stations.points[first:last], widths[first:last], colours[i], float(contrast[i]), float(blur[i]), _is_ring(paths[i])
        )
        for i, (first, last) in enumerate(stations.spans)
    ]


def _is_ring(path: np.ndarray) -> bool:
    return len(path) > 1 and bool(path[0] == path[-1])


def _rough_axis(bars: Bars, path: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Even points through a path's bars, and the bar that each lies on."""
    count = bars.axis.shape[1]
    points = bars.axis[path[:, None] // 2, np.where(path[:, None] % 2, np.arange(count)[::-1], np.arange(count))]
    inner = np.concatenate([points[0, :1], points[:, 1:-1].reshape(-1, 2), points[-1, -1:]])
    if _is_ring(path):
        inner = inner[1 : 2 - count]
    axis = smoothed(resampled(inner, SPACING), 2)
    nearest = np.interp(np.linspace(0, 1, len(axis)), (along := arc_lengths(inner)) / max(along[-1], 1e-9), np.arange(len(inner)))
    return axis, path[((nearest - 0.5) // (count - 2)).astype(np.int64).clip(0, len(path) - 1)] // 2


def _centre(stations: _Stations, profiles: np.ndarray, reach: np.ndarray) -> None:
    """Move the stations across their curves to where a bar fits best."""
    scores = (profiles @ _SHIFTED.reshape(-1, len(_ACROSS)).T).reshape(len(profiles), *_SHIFTED.shape[:2]).max(1)
    best = scores.argmax(1).clip(1, len(_SHIFTS) - 2)
    before, peak, after = np.take_along_axis(scores, best[:, None] + np.arange(-1, 2), 1).T
    shift = _SHIFTS[best] + (_SHIFTS[1] - _SHIFTS[0]) * ((after - before) / (2 * abs(2 * peak - before - after) + 1e-6)).clip(
        -1, 1
    )
    fit = (peak.clip(0) / (norm(profiles) + 1e-6)) ** 8
    moved = stations.points + stations.across * stations.spread(shift * reach * fit**0.25, fit + 1e-3, 8)[:, None]
    stations.points = np.concatenate([smoothed(moved[first:last], 1) for first, last in stations.spans])


def _fit_sections(
    stations: _Stations, profiles: np.ndarray, power: np.ndarray
) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray, np.ndarray]:
    """Each block's template as indices of blur and width, each curve's blur, and how far each block can be trusted.

    Below about three pixels a wider bar and a stronger blur look nearly alike. So a curve has one blur, drawn towards that of the
    image's other curves.
    """
    scores = (profiles @ _SHAPES.reshape(-1, len(_ACROSS)).T).reshape(len(profiles), *_SIZES.shape)
    energy, blocks = dot(profiles, profiles)[:, None] + 1e-3, np.arange(len(profiles))
    columns = (_BLUR_POWERS - power[:, None]).clip(0, len(_BLURS) - 1)
    misfit = np.take_along_axis(1 - scores.max(2).clip(0) ** 2 / energy, columns, 1).clip(0) + 0.002
    costs = np.add.reduceat(np.log(misfit), stations.first_blocks)
    shared = _PIXEL_BLURS[(costs.sum(0) + 4 * np.log(_PIXEL_BLURS / _USUAL_BLUR) ** 2).argmin()]
    blur = (costs + 6 * np.log(_PIXEL_BLURS / shared) ** 2).argmin(1)
    column = columns[blocks, blur[stations.curve]]
    return (
        (column, scores[blocks, column].argmax(1)),
        np.sqrt(_PIXEL_BLURS[blur] ** 2 - 1 / 6).clip(0.29),
        1 / (misfit[blocks, blur[stations.curve]] + 0.02) ** 2,
    )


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
    normal_matrix = stations.curve_means(basis[:, :, None] * basis[:, None], trust) + stiffness
    knots = np.linalg.solve(normal_matrix, stations.curve_means(basis[:, :, None] * colours[:, None], trust))
    return np.rint(knots).clip(0, 255).astype(np.int64), stations.curve_means((colours - background).mean(1), trust) / 255
