"""Bars, the links of which a curve is a chain, and how much better each explains its pixels than the surfaces beside it."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.geometry.neighbours import near_pairs
from imparse.image import OPPONENT, Image
from imparse.stages.cues.stage import Cues

from .sections import cross, dot, frame_distance, norm, normal, pixels_at, sections, unit
from .settings import CurveSettings

_REACH = 16
_WIDTHS, _SHIFTS = np.array([(w, s) for w in (1.5, 2.5, 3.5, 5, 7, 9, 12, 15) for s in np.linspace(-1, 1, 7) * (1.2 + 0.2 * w)]).T
_NOISE = 1.2  # grey levels: rounding and compression, which even a flat surface has
_HALO = 0.12  # sharpening leaves an overshoot of about this share of a step beside it
_BATCH = 4096


def _bands() -> np.ndarray:
    """(templates, 3, samples) weights that average a cross-section over a bar's body and over each of its flanks."""
    across, half = np.arange(-_REACH, _REACH + 1) - _SHIFTS[:, None], _WIDTHS[:, None] / 2
    inner, outer = half + 0.75, 1.4 * half + 2.75
    limits = ((-0.9 * half, 0.9 * half), (-outer, -inner), (inner, outer))
    bands = np.stack([(np.minimum(across + 0.5, high) - np.maximum(across - 0.5, low)).clip(0) for low, high in limits], 1)
    return (bands / bands.sum(2, keepdims=True)).astype(np.float32)


_BANDS = _bands()
_PRIOR = (_WIDTHS**0.3 * np.exp(-0.25 * (_SHIFTS / (1.2 + 0.2 * _WIDTHS)) ** 2)).astype(np.float32)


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
    gain: np.ndarray
    """Log odds of the bar against the background, without the cost of its ends."""

    @property
    def direction(self) -> np.ndarray:
        return unit(self.axis[:, -1] - self.axis[:, 0])

    def only(self, chosen: np.ndarray) -> Bars:
        return Bars(*(values[chosen] for values in self))


def fit_bars(image: Image, cues: Cues, axes: np.ndarray, settings: CurveSettings) -> Bars:
    """Fit a bar to each proposed axis, and keep those that could be part of a curve."""
    surround = _surround(image.rgb)
    clutter = cv2.blur(cues.ridge, (41, 41))
    batches = [_fit(image, cues.ridge, surround, clutter, axes[i : i + _BATCH], settings) for i in range(0, len(axes), _BATCH)]
    bars = Bars(*map(np.concatenate, zip(*batches, strict=True)))
    bars = bars.only(bars.gain > -0.6 * bars.length)
    return bars.only(~_explained_away(bars))


def _surround(rgb: np.ndarray) -> np.ndarray:
    """The usual colour within about 25 pixels, at a quarter of the size."""
    return cv2.transform(cv2.medianBlur(np.ascontiguousarray(rgb[::4, ::4]), 13).astype(np.float32), OPPONENT)


def _best_templates(profiles: np.ndarray, polarity: str) -> np.ndarray:
    """For (bars, 3, samples) mean cross-sections, the width and shift at which the body stands out most from both flanks."""
    flat, shape = profiles.reshape(-1, profiles.shape[2]), (len(profiles), 3, len(_BANDS))
    relief = (flat @ (_BANDS[:, 0] - (_BANDS[:, 1] + _BANDS[:, 2]) / 2).T).reshape(shape)
    step = (flat @ (_BANDS[:, 1] - _BANDS[:, 2]).T).reshape(shape)
    score = (np.sqrt((relief**2).sum(1)) - 0.4 * np.sqrt((step**2).sum(1))) * _PRIOR
    return np.where(_wrong_polarity(relief[:, 0], polarity), -np.inf, score).argmax(1)


def _wrong_polarity(brighter: np.ndarray, polarity: str) -> np.ndarray:
    return brighter * {"dark": 1, "bright": -1, "both": 0}[polarity] > 0


def _fit(
    image: Image, ridge: np.ndarray, surround: np.ndarray, clutter: np.ndarray, axes: np.ndarray, settings: CurveSettings
) -> Bars:
    across = normal(unit(axes[:, -1] - axes[:, 0]))[:, None]
    profiles = sections(image.opponent, axes, across, 2 * _REACH + 1)
    best = _best_templates(profiles.mean(1), settings.polarity)
    bands = (profiles.reshape(len(axes), -1, profiles.shape[3]) @ _BANDS[best].transpose(0, 2, 1)).reshape(len(axes), -1, 3, 3)
    body, left, right = np.moveaxis(bands.mean(1), -1, 0)
    step = right - left
    contrast = body - left - step * (dot(body - left, step) / (dot(step, step) + 1e-6)).clip(0, 1)[:, None]
    centred, length = axes + across * _SHIFTS[best, None, None], norm(np.diff(axes, axis=1)).sum(1)
    middle = centred.mean(1)

    # The gap between two bars stands out from its flanks, but not from the wider surroundings.
    height = np.minimum(norm(contrast), 2 * norm(body - pixels_at(surround, middle / 4)))
    variance = bands.var(1).sum(1) @ np.array([0.2, 0.4, 0.4]) + 3 * _NOISE**2 + _HALO**2 * dot(step, step)
    cue = pixels_at(ridge, axes).clip(0.02, 0.98)
    odds = np.log(cue / (1 - cue)).mean(1)
    evidence = np.log(height / np.sqrt(variance) + 0.05)
    crowd = pixels_at(clutter, middle)
    rate = settings.cue_weight * odds + settings.image_weight * evidence - settings.length_cost - settings.clutter_cost * crowd
    void = _wrong_polarity(contrast[:, 0], settings.polarity) | ~pixels_at(image.opaque, middle)
    void |= frame_distance(centred, image.shape).max(1) < _WIDTHS[best] / 2 + 2
    return Bars(centred, length, _WIDTHS[best], body, contrast, np.where(void, -np.inf, rate * length))


def _explained_away(bars: Bars) -> np.ndarray:
    """Which bars lie mostly within a better one: a pixel is explained once."""
    middle, direction = bars.axis.mean(1), bars.direction
    a, b = near_pairs(middle, middle, 12)
    rank = np.argsort(np.argsort(bars.gain / bars.length, kind="stable"))
    offset = middle[a] - middle[b]
    alongside = abs(dot(direction[b], offset)) < 0.45 * bars.length[b]
    within = abs(cross(direction[b], offset)) < np.maximum(bars.width[a], bars.width[b]) / 2 + 0.5
    covered = (rank[a] < rank[b]) & alongside & within & (abs(dot(direction[a], direction[b])) > 0.9)
    return np.bincount(a[covered], minlength=len(middle)) > 0
