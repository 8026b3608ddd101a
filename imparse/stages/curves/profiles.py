"""The cross-section of a curve: a bar of some width, blurred by the lens, the pixels and our own reading, on a sloping ground."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from .sections import dot, norm, unit

ACROSS = np.linspace(-1, 1, 25)
"""Where a cross-section is sampled, in units of its reach."""
STEP = ACROSS[1] - ACROSS[0]
REACHES = 4 * 1.15 ** np.arange(56)
"""A cross-section reaches this far to each side. It follows the curve's width, and has one bank of templates for each value."""
THINNEST = 1.0  # pixels; a thinner curve looks like a paler one of this width
BLURS = np.r_[0.1, np.geomspace(0.25, 1.3, 40), np.geomspace(1.45, 8, 15)]  # finest where a thin curve's width hangs on them
_WIDTH_COUNT = 24
_WIDTH_SHARES = (0.14, 1.6)  # of the reach
_FREQUENCIES = np.arange(128) + 0.5
_OBLIQUE = np.array([np.cos(np.pi / 8), np.sin(np.pi / 8)])  # a pixel's sides as an average curve sees them
_BATCH = 2048

# How a curve's blur is chosen. All were set on drawn curves from 1 to 3 pixels wide, under several blurs and noises.
_USUAL_BLUR = 0.6  # a sharp photo's
_USUAL_WEIGHT = 3.0
_SAME_BLUR = 0.04  # curves in one focal plane agree this well; the tails are heavy, for those in another
_SAME_WEIGHT = 3.0
_LEAST_MISFIT = 5e-4  # no lens is quite a Gaussian,
_MOST_BLOCKS = 16  # and that error is the same all along a curve
_RESOLVING = 12.0  # beyond this reach, the samples lie over a pixel apart and say little of the blur

_SHIFTS = np.linspace(-0.35, 0.35, 15)
_CENTRING_WIDTHS = np.array([0.24, 0.5, 0.8, 1.1])
_CENTRING_BLUR = 0.14


class Fit(NamedTuple):
    """One row for each cross-section."""

    width: np.ndarray
    blur: np.ndarray
    misfit: np.ndarray
    """The share of the cross-section that the bar leaves unexplained."""
    template: np.ndarray
    """(rows, samples): the levelled cross-section of this bar at a height of 1."""


def reach_for(width: np.ndarray, blur: np.ndarray | float = 0.0) -> np.ndarray:
    """The index of the reach that holds such a bar and some ground on each side."""
    return np.searchsorted(REACHES[:-1], 0.8 * width + np.maximum(2.6, 3 * blur))


def levelled(profiles: np.ndarray) -> np.ndarray:
    """Less what a sloping ground explains."""
    slope = unit(ACROSS).astype(profiles.dtype)
    return profiles - profiles.mean(-1, keepdims=True) - (profiles @ slope)[..., None] * slope


def best_shifts(relief: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For levelled cross-sections: how far aside a bar fits best, in units of the reach, and the share that it explains."""
    bank = _shifted_bank()
    scores = (relief @ bank.reshape(-1, len(ACROSS)).T).reshape(len(relief), *bank.shape[:2]).max(1)
    shifts = np.interp(_peaks(scores)[0], np.arange(len(_SHIFTS)), _SHIFTS)
    return shifts, (scores.max(1).clip(0) / (norm(relief) + 1e-6)) ** 2


def fit_profiles(relief: np.ndarray, reach: np.ndarray, curve: np.ndarray) -> Fit:
    """Fit levelled cross-sections, each with the index of its reach and of its curve.

    Below about three pixels a wider bar and a stronger blur look nearly alike. So a curve has one blur, drawn towards that of the
    image's other curves.
    """
    places = np.empty((len(relief), len(BLURS)))
    explained = np.empty_like(places)
    for index in np.unique(reach).tolist():
        rows, shapes = np.flatnonzero(reach == index), _bank(index).shapes
        for batch in np.array_split(rows, len(rows) // _BATCH + 1):
            scores = relief[batch] @ shapes.reshape(-1, len(ACROSS)).T
            places[batch], explained[batch] = _peaks(scores.reshape(len(batch), *shapes.shape[:2]))
    explained = explained.clip(0) ** 2
    column = _blurs(relief, explained, reach, curve)[curve]
    chosen = np.arange(len(relief)), column
    misfit = (1 - explained[chosen] / (dot(relief, relief) + 1e-3)).clip(0)
    width, template = _templates(reach, column, places[chosen])
    return Fit(width, BLURS[column], misfit, template)


def _blurs(relief: np.ndarray, explained: np.ndarray, reach: np.ndarray, curve: np.ndarray) -> np.ndarray:
    """Each curve's index into `BLURS`. Only the symmetric part of a cross-section has a say: the rest is a matter of centring."""
    even = (relief + relief[:, ::-1]) / 2
    costs = np.log((1 - explained / (dot(even, even)[:, None] + 1e-3)).clip(0) + _LEAST_MISFIT)
    firsts = np.flatnonzero(np.diff(curve, prepend=-1))
    costs *= np.minimum(_MOST_BLOCKS / np.bincount(curve), 1)[curve, None]
    shared = costs[REACHES[reach] <= _RESOLVING].sum(0) + _USUAL_WEIGHT * np.log(BLURS / _USUAL_BLUR) ** 2
    apart = _SAME_WEIGHT * np.log1p((np.log(BLURS / BLURS[shared.argmin()]) / _SAME_BLUR) ** 2)
    return (np.add.reduceat(costs, firsts) + apart).argmin(1)


def _templates(reach: np.ndarray, column: np.ndarray, place: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The widths and the cross-sections that lie between those of the banks."""
    below = place.astype(np.int64).clip(0, _WIDTH_COUNT - 2)
    share = place - below
    width, template = np.empty(len(reach)), np.empty((len(reach), len(ACROSS)))
    for index in np.unique(reach).tolist():
        rows, bank = reach == index, _bank(index)
        narrower, wider = (bank.levelled[column[rows], below[rows] + side] for side in (0, 1))
        width[rows] = np.interp(place[rows], np.arange(_WIDTH_COUNT), bank.widths)
        template[rows] = narrower + share[rows, None] * (wider - narrower)
    return width, template


def _peaks(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the scores peak between the places of their last axis, and how high."""
    best = scores.argmax(-1).clip(1, scores.shape[-1] - 2)
    flat = best + scores.shape[-1] * np.arange(best.size).reshape(best.shape)
    before, peak, after = (scores.take(flat + side).astype(float) for side in (-1, 0, 1))
    slope, bend = (after - before) / 2, 2 * peak - before - after
    offset = (slope / (abs(bend) + 1e-9)).clip(-1, 1)
    return best + offset, peak + slope * offset - bend * offset**2 / 2


class _Bank(NamedTuple):
    widths: np.ndarray
    levelled: np.ndarray
    """(blurs, widths, samples)"""
    shapes: np.ndarray
    """The same at unit length."""


@cache
def _bank(index: int) -> _Bank:
    reach = REACHES[index]
    widths = np.geomspace(max(THINNEST, _WIDTH_SHARES[0] * reach), _WIDTH_SHARES[1] * reach, _WIDTH_COUNT)
    frequencies = _FREQUENCIES / (4 * reach + 3 * BLURS[-1])
    pixel = np.minimum(BLURS * 12**0.5, 1)[:, None]  # a drawing without antialiasing lacks even the blur of a pixel's area
    lens = _gaussian(frequencies, np.sqrt((BLURS[:, None] ** 2 - pixel**2 / 12).clip(0)))
    reading = _square(frequencies) ** 2 * np.sinc(frequencies * STEP * reach)  # bilinear, and staggered over one step
    bars = _blurred_bars(widths, frequencies, lens * _square(frequencies * pixel) * reading, ACROSS * reach)
    return _Bank(widths, bars, unit(bars))


@cache
def _shifted_bank() -> np.ndarray:
    """(widths, shifts, samples), for any reach."""
    frequencies = _FREQUENCIES / 8
    response = _gaussian(frequencies, _CENTRING_BLUR)[None]
    return unit(np.stack([_blurred_bars(_CENTRING_WIDTHS, frequencies, response, ACROSS - shift)[0] for shift in _SHIFTS], 1))


def _blurred_bars(widths: np.ndarray, frequencies: np.ndarray, responses: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(responses, widths, places) levelled bars of height 1, summed from their cosines at these evenly spaced frequencies."""
    spectra = widths[:, None] * np.sinc(widths[:, None] * frequencies)
    cosines = 2 * (frequencies[1] - frequencies[0]) * np.cos(2 * np.pi * frequencies[:, None] * places)
    return (responses[:, None].astype(np.float32) * spectra.astype(np.float32)) @ levelled(cosines).astype(np.float32)


def _gaussian(frequencies: np.ndarray, deviation: np.ndarray | float) -> np.ndarray:
    return np.exp(-np.minimum(2 * (np.pi * deviation * frequencies) ** 2, 30))


def _square(frequencies: np.ndarray) -> np.ndarray:
    """The response to averaging over one pixel."""
    return np.sinc(frequencies * _OBLIQUE[0]) * np.sinc(frequencies * _OBLIQUE[1])
