"""Sample grain whose filter responses have the textures' stored quantiles (the Julesz ensemble; Zhu and Wu, section 3.5)."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist

import cv2
import numpy as np

from imparse.document.sketch import Texture
from imparse.geometry.rasters import paint_labels
from imparse.runtime.kernel import kernel

from .octaves import LEVELS, FilterBank

_ROUNDS = 4
_MOMENTUM = 0.8
_BINS = 128


def sample_grain(textures: Sequence[Texture], free: np.ndarray, shading: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Float32 opponent colours, 0 outside the texture domain `free`. `shading` is the brightness that they will lie on.

    Starting from noise, each round replaces every response by the target of the same rank within its texture, and rebuilds the
    plane that comes nearest to all of them. Stroke pixels stay at 0 throughout, as the boundary condition.
    """
    if not textures:
        return np.zeros((*free.shape, 3), np.float32)
    labels = paint_labels((free.shape[0], free.shape[1]), [(i, t.outline) for i, t in enumerate(textures, 1)]) * free
    labels = labels.clip(0, len(textures))
    targets = np.array([np.zeros_like(textures[0].quantiles), *(t.quantiles for t in textures)], float).transpose(1, 0, 2)
    bank = FilterBank((free.shape[0], free.shape[1]))
    plane = _start(shading, (np.ptp(targets[-1], axis=1) / 6).astype(np.float32)[labels], rng) * free
    before = plane
    for turn in range(_ROUNDS):
        ahead, before = plane + _MOMENTUM * (turn > 1) * (plane - before), plane
        spectrum, rebuilt = bank.spectrum(ahead), np.zeros(bank.padded, np.float32)
        for gain, target in zip(bank.gains, targets, strict=False):
            rebuilt += gain * bank.spectrum(matched(bank.plane(spectrum * gain), labels, target))
        plane = matched(bank.plane(rebuilt), labels, targets[-1])
    tints = np.array([(0, 0, 0), *((1, *t.tint) for t in textures)], np.float32)
    grain = tints.take(labels, 0) * plane[..., None]
    noise = rng.standard_normal((*free.shape, 2), np.float32)
    noise = 5 * (cv2.GaussianBlur(noise, (3, 3), 0) - cv2.GaussianBlur(noise, (0, 0), 1.5)).reshape(noise.shape)
    grain[..., 1:] += 0.6 * noise * np.array([0, *(t.chroma for t in textures)], np.float32)[labels][..., None]
    return grain


def _start(shading: np.ndarray, spread: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Noise that is stronger at the shading's small marks.

    Matching keeps ranks, so a texture's largest responses end up on the marks and not on the plain ground between them.
    """
    marks = shading - cv2.GaussianBlur(shading, (5, 5), 1.0)
    activity = cv2.GaussianBlur(abs(marks), (7, 7), 1.5) + 0.2 * spread + 0.1
    emphasis = (activity / cv2.blur(activity, (21, 21))).clip(0, 2)
    return rng.standard_normal(shading.shape, np.float32) * spread * emphasis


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
