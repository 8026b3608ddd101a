"""Shading between the strokes, as a sparse sum of bell-shaped bases found by matching pursuit (Zhu and Wu, section 4.2).

A base is a cubic B-spline: one place of a pyramid's level, blurred by 1, 2, 1 and enlarged to the image. The blur makes
neighbouring bases overlap, so the dictionary is overcomplete and few of them are needed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from imparse.document.sketch import Bases
from imparse.errors import InputError
from imparse.runtime.kernel import kernel

from .energy import Costs

_FINEST, _COARSEST = 1, 6  # levels; the lattice of level k has a spacing of 2 ** k pixels
_GRAIN_PRICE = 30.0  # the squared error that is worth one bit, for each grey level of grain
_CHANCE = 0.8  # and for each squared grey level, where bases are small enough to match the grain by chance
_GIVE_WAY = 0.7  # a base must save this share of what a narrower one at its place would
_MOST = 0.03  # bases for each pixel


def _softened(values: np.ndarray, level: int) -> np.ndarray:
    return cv2.sepFilter2D(values, -1, _softening(level), _softening(level))


def _softening(level: int) -> np.ndarray:
    """The finest bases stay narrow, for highlights and pupils."""
    return np.array([1, 2, 1]) / 4 if level > _FINEST else np.array([0.0, 1.0, 0.0])


def _enlarged(values: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    return cv2.pyrUp(values, dstsize=(shape[1], shape[0]))


def _lattice(shape: Sequence[int], level: int) -> tuple[int, int]:
    return -(-shape[0] // 2**level), -(-shape[1] // 2**level)


@cache
def _overlaps(level: int, softened: bool) -> np.ndarray:
    """The products of an enlarged base with itself and its neighbours along one axis, per unit of the lattice."""
    base = _softening(level if softened else _FINEST)
    for _ in range(level):
        base = np.convolve(np.kron(base, [1, 0])[:-1], np.array([1, 4, 6, 4, 1]) / 8)
    return np.pad(np.correlate(base, base, "full"), 2**level)[len(base) - 1 + 2**level * np.arange(-2, 5)] / 2**level


def shade(shape: tuple[int, int], shading: Sequence[Bases]) -> np.ndarray:
    """The sum of the bases, as float32 opponent colours."""
    by_level = {round(math.log2(max(bases.spacing, 1))): bases for bases in shading}
    field = np.zeros((*_lattice(shape, _COARSEST), 3), np.float32)
    for level in range(_COARSEST, 0, -1):
        if bases := by_level.get(level):
            amplitudes = np.zeros_like(field)
            places = bases.skips.cumsum().astype(int)
            if bases.amplitudes.shape != (3, len(places)) or ((places < 0) | (places >= field.size // 3)).any():
                raise InputError(f"the shading's bases of spacing {bases.spacing:g} do not fit their lattice")
            amplitudes.reshape(-1, 3)[places] = bases.step * bases.amplitudes.T
            field += _softened(amplitudes, level)
        field = _enlarged(field, _lattice(shape, level - 1))
    return field


def pursue_shading(residual: np.ndarray, costs: Costs) -> list[Bases]:
    """Bases for a residual in opponent colours, from the widest to the narrowest.

    A base is kept if it saves more than it costs against the local grain, so a clear sky is followed more closely than gravel.
    """
    levels = [residual]
    for _ in range(_COARSEST):
        levels.append(cv2.pyrDown(levels[-1]))
    prices = _prices(levels, costs.base)
    shading, field, room = [], np.zeros_like(levels[-1]), int(_MOST * residual.size / 3) + 20
    for level in range(_COARSEST, _FINEST - 1, -1):
        matches, overlaps, price = _matches(levels[level], field, level), _overlaps(level, True), prices[level]
        if level > _FINEST:
            # Wide bases would ring around a small mark, so they give way where a narrower one saves more.
            narrower = _matches(levels[level - 1], _enlarged(field, levels[level - 1].shape), level - 1)
            saved = cv2.transform(narrower**2, np.ones((1, 3))) / _overlaps(level - 1, True)[3] ** 2 / 4
            price = np.maximum(price, _GIVE_WAY * cv2.dilate(saved, None)[::2, ::2])
        step = round(math.sqrt(costs.base * _GRAIN_PRICE / 4**level) / overlaps[3] + 0.25, 2)
        amplitudes = _match(matches, price.astype(np.float32), overlaps, step, room)
        if len(places := np.flatnonzero(amplitudes.any(2))):
            room -= len(places)
            chosen = amplitudes.reshape(-1, 3)[places].T.astype(np.int64)
            shading.append(Bases(2.0**level, matches.shape[1], np.diff(places, prepend=0), step, chosen))
        field = _enlarged(field + _softened(amplitudes * np.float32(step), level), levels[level - 1].shape)
    return shading


def _prices(levels: list[np.ndarray], bits: float) -> dict[int, np.ndarray]:
    """For each level, the squared error that a base must remove, per pixel of a lattice cell."""
    fine = levels[0][..., 0] - _enlarged(cv2.extractChannel(levels[1], 0), levels[0].shape)
    grain, prices = cv2.medianBlur(cv2.convertScaleAbs(cv2.pyrDown(abs(fine)), alpha=4), 11) / np.float32(4), {}
    for level in range(_FINEST, _COARSEST + 1):
        prices[level] = bits * (_GRAIN_PRICE * (1 + grain.clip(0, 6)) + (level < 3) * _CHANCE * grain**2) / 4**level
        grain = cv2.pyrDown(grain)
    return prices


def _matches(residual: np.ndarray, field: np.ndarray, level: int) -> np.ndarray:
    """The product of each base of a level with what the wider bases, summed in `field`, leave of the residual."""
    spline = _overlaps(level, False)
    return _softened(residual - cv2.sepFilter2D(field, -1, spline, spline), level)


@kernel
def _match(matches: np.ndarray, price: np.ndarray, overlaps: np.ndarray, step: float, room: int) -> np.ndarray:
    """Matching pursuit in sweeps with a falling threshold, in whole steps. Bases already taken are refitted on the way."""
    rows, columns = price.shape
    amplitudes, change, own = np.zeros((rows, columns, 3), np.float32), np.zeros(3), overlaps[3] ** 2
    for sweep in range(9):
        bar = own * 2.0 ** max(6 - sweep, 0)
        for y in range(rows):
            for x in range(columns):
                power = matches[y, x, 0] ** 2 + matches[y, x, 1] ** 2 + matches[y, x, 2] ** 2
                if amplitudes[y, x, 0] == 0 and amplitudes[y, x, 1] == 0 and amplitudes[y, x, 2] == 0:
                    if power < bar * price[y, x] or room == 0:
                        continue
                    rival = 0.0
                    for v in range(max(y - 1, 0), min(y + 2, rows)):
                        for u in range(max(x - 1, 0), min(x + 2, columns)):
                            rival = max(rival, matches[v, u, 0] ** 2 + matches[v, u, 1] ** 2 + matches[v, u, 2] ** 2)
                    if rival > power:
                        continue
                    room -= 1
                for c in range(3):
                    change[c] = np.rint(matches[y, x, c] / own / step)
                    amplitudes[y, x, c] += change[c]
                if change[0] == 0 and change[1] == 0 and change[2] == 0:
                    continue
                for v in range(y - 3, y + 4):
                    for u in range(x - 3, x + 4):
                        if 0 <= v < rows and 0 <= u < columns:
                            for c in range(3):
                                matches[v, u, c] -= step * change[c] * overlaps[v - y + 3] * overlaps[u - x + 3]
    return amplitudes
