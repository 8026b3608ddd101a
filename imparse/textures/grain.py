"""Sample grain whose filter responses have the textures' stored quantiles (the Julesz ensemble; Zhu and Wu, section 3.5)."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist

import cv2
import numpy as np

from imparse.document.sketch import Texture
from imparse.geometry.rasters import paint_labels
from imparse.runtime.kernel import kernel

from .echo import echo
from .octaves import LEVELS, filter_bank

_STRIDES = (1.0, 2.4)  # of each round; the filters overlap, so the way to their nearest plane falls short
# These were set by eye on grass, lawns, fur and drawn weaves.
_WHITE = 0.4  # times the grain's spread is the white noise in the start,
_LOUDEST = 2.0  # and at most this is the echo,
_EVEN = 15  # over so many pixels
_BINS = 128
_RANGE = 6  # standard deviations lie between the outermost quantiles of grain


def sample_grain(textures: Sequence[Texture], free: np.ndarray, textons: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Float32 opponent colours: the plane of `textons`, tinted, plus grain in the texture domain `free`.

    Starting from their echo, each round replaces every response by the target of the same rank within its texture, and rebuilds
    the plane that comes nearest to all of them. Stroke pixels stay at 0 throughout, as the boundary condition.
    """
    labels = paint_labels((free.shape[0], free.shape[1]), [(i, t.outline) for i, t in enumerate(textures, 1)]) * free
    labels = labels.clip(0, len(textures))
    targets = np.array([np.zeros_like(textures[0].quantiles), *(t.quantiles for t in textures)], float).transpose(1, 0, 2)
    bank = filter_bank((free.shape[0], free.shape[1]))
    spread = (np.ptp(targets[-1], axis=1) / _RANGE).astype(np.float32)[labels]
    plane = _start(textons, spread, rng)
    for stride in _STRIDES:
        spectrum, rebuilt = bank.spectrum(plane), np.zeros(bank.padded, np.float32)
        for gain, target in zip(bank.gains, targets, strict=False):
            rebuilt += gain * bank.spectrum(matched(bank.plane(spectrum * gain), labels, target))
        plane = matched(plane + stride * (bank.plane(rebuilt) - plane), labels, targets[-1])
    tints = np.array([(1, 0, 0), *((1, *t.tint) for t in textures)], np.float32)
    grain = tints.take(labels, 0) * _blended(plane, textons, spread)[..., None]
    noise = rng.standard_normal((*free.shape, 2), np.float32)
    noise = 5 * (cv2.GaussianBlur(noise, (3, 3), 0) - cv2.GaussianBlur(noise, (0, 0), 1.5)).reshape(noise.shape)
    grain[..., 1:] += 0.6 * noise * np.array([0, *(t.chroma for t in textures)], np.float32)[labels][..., None]
    return grain


def _start(textons: np.ndarray, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """White noise plus the textons' echo. Matching keeps ranks, so the largest responses end up among the textons."""
    streaks = echo(textons, rng)
    streaks *= spread / np.sqrt(cv2.blur(streaks**2, (_EVEN, _EVEN)).clip(0) / _LOUDEST**2 + spread**2 + 1e-6)
    return streaks + _WHITE * spread * rng.standard_normal(textons.shape, np.float32)


def _blended(grain: np.ndarray, textons: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Grain would break a blade up, so on a texton it hands a part of its variance over to it. The total stays the same.

    That part grows with the textons' share of the texture around, so that a lone one does not stand out as a scratch.
    """
    around = cv2.blur(textons**2, (_EVEN, _EVEN)).clip(0)
    claim = around / (around + spread**2 + 1e-6)
    kept = spread**2 / (spread**2 + claim * cv2.GaussianBlur(textons**2, (5, 5), 0) + 1e-6)
    return np.sqrt(kept) * grain + np.sqrt(1 + claim * kept) * textons


def matched(response: np.ndarray, labels: np.ndarray, quantiles: np.ndarray) -> np.ndarray:
    """The response with each label's values moved, in order, onto that label's quantiles."""
    scale = _BINS / (2.5 * abs(quantiles).max(1) + 0.5)
    bins, counts = _binned(response, labels, scale)
    ranks = np.pad(counts.cumsum(1), ((0, 0), (1, 0))) / np.maximum(counts.sum(1), 1)[:, None]
    # Between quantiles, a bell-shaped distribution is nearly straight against its normal scores.
    scores = np.interp(ranks, _SHARES, _SCORES)
    tables = np.array([np.interp(row, _LEVEL_SCORES, values) for row, values in zip(scores, quantiles, strict=True)], np.float32)
    return _looked_up(bins, labels, tables)


_SCORES = np.linspace(-3, 3, 61)
_SHARES = np.array([NormalDist().cdf(score) for score in _SCORES])
_LEVEL_SCORES = np.interp(LEVELS, _SHARES, _SCORES)


@kernel
def _binned(response: np.ndarray, labels: np.ndarray, scale: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    bins, counts = np.empty(response.shape, np.float32), np.zeros((len(scale), _BINS), np.int64)
    for y in range(response.shape[0]):
        for x in range(response.shape[1]):
            bins[y, x] = min(max(response[y, x] * scale[labels[y, x]] + _BINS / 2, 0.0), _BINS - 0.01)
            counts[labels[y, x], int(bins[y, x])] += 1
    return bins, counts


@kernel
def _looked_up(bins: np.ndarray, labels: np.ndarray, tables: np.ndarray) -> np.ndarray:
    for y in range(bins.shape[0]):
        for x in range(bins.shape[1]):
            label, low = labels[y, x], int(bins[y, x])
            bins[y, x] = tables[label, low] + (bins[y, x] - low) * (tables[label, low + 1] - tables[label, low])
    return bins
