"""Bars, the links of which a curve is a chain, and how much better each explains its pixels than the surfaces beside it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.geometry.neighbours import near_pairs
from imparse.geometry.rasters import at_points
from imparse.image import Image

from .context import Context
from .energy import bar_rate
from .sections import cross, dot, frame_distance, norm, normal, sections, unit
from .settings import CurveSettings

WIDEST = 15
_REACH = 18
_SHIFT_COUNT = 7
_WIDTHS, _SHIFTS = np.array(
    [(w, s) for w in (1.5, 2.5, 3.5, 5, 7, 9, 12, WIDEST) for s in np.linspace(-1, 1, _SHIFT_COUNT) * (1.2 + 0.2 * w)]
).T
_NOISE = 1.2  # grey levels: rounding and compression, which even a flat surface has
_HALO = 0.18  # sharpening leaves an overshoot of about this share of a step beside it
_HOPELESS = -0.7  # a gap costs less per pixel than a bar with this gain
_FAINTEST = 0.3  # no cue makes up for a contrast below this share of the scatter
_BATCH = 4096


def _bands() -> np.ndarray:
    """(templates, 5, samples) weights that average a cross-section over a bar's body, its two flanks, and the ground beyond."""
    across, half = np.arange(-_REACH, _REACH + 1) - _SHIFTS[:, None], _WIDTHS[:, None] / 2
    inner, outer, far = half + 0.75, 1.3 * half + 2.75, 1.3 * half + 5.5
    limits = ((-0.9 * half, 0.9 * half), (-outer, -inner), (inner, outer), (-far, -outer), (outer, far))
    bands = np.stack([(np.minimum(across + 0.5, high) - np.maximum(across - 0.5, low)).clip(0) for low, high in limits], 1)
    return (bands / bands.sum(2, keepdims=True)).astype(np.float32)


_BANDS = _bands()
_PRIOR = (_WIDTHS**0.2 * np.exp(-0.6 * (_SHIFTS / (1.2 + 0.2 * _WIDTHS)) ** 2)).astype(np.float32)


class Bars(NamedTuple):
    """One row for each bar. Bar i has the ends 2i and 2i + 1."""

    axis: np.ndarray
    """(bars, stations, 2)"""
    length: np.ndarray
    width: np.ndarray
    colour: np.ndarray
    """(bars, 3), in opponent colours."""
    contrast: np.ndarray
    """(bars, 3): the colour less the nearest mixture of the two flanks."""
    rate: np.ndarray
    """Log odds of the bar against the background, for each pixel of its length."""
    gain: np.ndarray
    """The same for the whole bar, up to a limit: neighbouring pixels are far from independent."""

    @property
    def direction(self) -> np.ndarray:
        return unit(self.axis[:, -1] - self.axis[:, 0])

    def points_along(self, entries: np.ndarray) -> np.ndarray:
        """The axes of the bars with these ends, each starting at that end."""
        axes = self.axis[entries // 2]
        return np.where(entries[:, None, None] % 2, axes[:, ::-1], axes)

    def only(self, chosen: np.ndarray) -> Bars:
        return Bars(*(values[chosen] for values in self))


def fit_bars(image: Image, context: Context, axes: np.ndarray, settings: CurveSettings) -> Bars:
    """Fit a bar to each proposed axis, and keep those that could be part of a curve."""
    batches = [_measure(image, axes[i : i + _BATCH], settings.polarity) for i in range(0, len(axes), _BATCH)]
    centred, width, bands = map(np.concatenate, zip(*batches, strict=True))
    middle, length = centred.mean(1), norm(np.diff(axes, axis=1)).sum(1)
    contrast, evidence = _evidence(bands, context.surround(middle))
    rate = bar_rate(evidence, at_points(context.ridge, axes), context.clutter(middle), context.abundance, settings)
    possible = ~_wrong_polarity(contrast[:, 0], settings.polarity) & at_points(image.opaque, middle) & (rate > _HOPELESS)
    possible &= evidence > np.log(_FAINTEST)
    possible &= frame_distance(centred, image.shape).max(1) > width / 2 + 2
    bars = Bars(
        centred, length, width, bands[..., 0].mean(1), contrast, rate, rate.clip(None, settings.gain_limit) * length
    ).only(possible)
    return bars.only(~_explained_away(bars))


def _measure(image: Image, axes: np.ndarray, polarity: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The centred axes, the widths, and the (bars, stations, 3, 5) colours of the bands."""
    across = normal(unit(axes[:, -1] - axes[:, 0]))[:, None]
    profiles = sections(image.opponent, axes, across, 2 * _REACH + 1)
    best = _best_templates(profiles.mean(1), norm(axes[1:, 0] - axes[:-1, -1]) < 1, polarity)
    bands = profiles.reshape(len(axes), -1, profiles.shape[3]) @ _BANDS[best].transpose(0, 2, 1)
    return axes + across * _SHIFTS[best, None, None], _WIDTHS[best], bands.reshape(*profiles.shape[:3], -1)


def _best_templates(profiles: np.ndarray, follows: np.ndarray, polarity: str) -> np.ndarray:
    """For (bars, 3, samples) mean cross-sections, the width and shift at which the body stands out most from both flanks.

    Where one bar `follows` another, each has a say in the other's width. Else two curves that converge would fit as one wide bar.
    """
    flat, shape = profiles.reshape(-1, profiles.shape[2]), (len(profiles), 3, len(_BANDS))
    relief = (flat @ (_BANDS[:, 0] - (_BANDS[:, 1] + _BANDS[:, 2]) / 2).T).reshape(shape)
    step = (flat @ (_BANDS[:, 1] - _BANDS[:, 2]).T).reshape(shape)
    score = (np.sqrt((relief**2).sum(1)) - 0.4 * np.sqrt((step**2).sum(1))) * _PRIOR
    score = np.where(_wrong_polarity(relief[:, 0], polarity), 0, score.clip(0)).reshape(len(score), -1, _SHIFT_COUNT)
    votes = score.max(2) / (score.max((1, 2))[:, None] + 1e-6)
    support = np.full_like(votes, 0.3)
    support[1:] += votes[:-1] ** 2 * follows[:, None]
    support[:-1] += votes[1:] ** 2 * follows[:, None]
    return (score * support[..., None]).reshape(len(score), -1).argmax(1)


def _wrong_polarity(brighter: np.ndarray, polarity: str) -> np.ndarray:
    return brighter * {"dark": 1, "bright": -1, "both": 0}[polarity] > 0


def _evidence(bands: np.ndarray, surround: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each bar's contrast, and the log of that over the scatter which the background would have without it.

    Without a bar, the body is some mixture of its flanks, which covers a step edge of any blur; or it has the colour of the wider
    surroundings, which covers the gap between two bars.
    """
    body, left, right, far_left, far_right = np.moveaxis(bands.mean(1), -1, 0)
    step = right - left
    contrast = body - left - step * (dot(body - left, step) / (dot(step, step) + 1e-6)).clip(0, 1)[:, None]
    height = np.minimum(norm(contrast), 4 * norm(body - surround))
    grain = bands[..., :3].var(1).sum(1) @ np.array([0.2, 0.4, 0.4])
    shading = np.minimum(norm(far_left - left), norm(far_right - right))
    scatter = np.sqrt(grain + 3 * _NOISE**2 + (_HALO * norm(step)) ** 2 + shading**2)
    return contrast, np.log(height / scatter + 0.02)


def _explained_away(bars: Bars) -> np.ndarray:
    """Which bars lie mostly within a better one, or are only the ground between two thinner ones: a pixel is explained once."""
    middle, direction, rate = bars.axis.mean(1), bars.direction, bars.rate
    a, b = near_pairs(middle, middle, 18)
    parallel = abs(dot(direction[a], direction[b])) > 0.9
    a, b = a[parallel], b[parallel]
    offset, rank = middle[a] - middle[b], np.argsort(np.argsort(rate, kind="stable"))
    along, aside = abs(dot(direction[b], offset)) / bars.length[b], cross(direction[a], offset)
    within = (along < 0.55) & (abs(aside) < (bars.width[a] + bars.width[b]) / 2) & (rank[a] < rank[b])
    beside = (along < 0.9) & (abs(aside) < (bars.width[a] + bars.width[b]) / 2 + 4) & (bars.width[b] < bars.width[a])
    beside &= (rate[b] > 0) & (dot(bars.contrast[a], bars.contrast[b]) < 0)
    covered, left, right = (
        np.bincount(a[chosen], minlength=len(middle)) > 0 for chosen in (within, beside & (aside > 0), beside & (aside < 0))
    )
    return covered | (left & right)
