"""Textons: the short bars that grass, fur and threads are made of, found by matching pursuit (Zhu and Wu, section 4.2).

A bar is a bright or dark line between two faint flanks of the other sign, and has unit norm. A texton is a row of five whole
numbers: its pixel in reading order, its shape (an index each for direction, length and width), and its amplitude in steps.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imparse.runtime.kernel import kernel, lean_kernel

# Documents index this dictionary, so it cannot change.
DIRECTIONS = 16
LENGTHS = (6, 9, 13, 19, 27)  # pixels
WIDTHS = (0.6, 1.0)  # the standard deviation of the line's profile
SHAPES = (DIRECTIONS, len(LENGTHS), len(WIDTHS))
_FLANK_WIDTH = 2.2  # times the line's
_FLANK_MASS = 0.85  # of the line's
_FAINTEST = 0.08  # weights below this are cut off
_REACH = 14  # pixels from the middle, at most

# These were set for the likeness of the synthesis against the time of the search, on BSDS500 training photos.
_COARSE = 2.5  # what this blur keeps is shading, not texture
_SWEEPS = (2.0, 1.0)  # times the price is asked in each, so that the strongest bars go first
_SEED = 0.017  # of the price must be in one pixel's square for a search to start there,
_PROMISE = 0.5  # and this much in the best of the first guesses for it to go on
_CLIMBS = 4
_OUTSIDE = np.float32(1e30)  # the price in the margin
_SIDEWAYS = np.rint([(np.cos(turn), -np.sin(turn)) for turn in np.arange(DIRECTIONS) * np.pi / DIRECTIONS]).astype(np.int64)
"""For each direction, the rows and columns to the next pixel across the bar."""
_MOVES = np.array([(0, 0, 0, 1), (0, 0, 0, -1), (0, 1, 0, 0), (0, -1, 0, 0), (1, 0, 0, 0), (-1, 0, 0, 0), (0, 0, 1, 0)])
"""Changes of direction, length, width and place across the bar."""


class _Stamps(NamedTuple):
    """Bar k has the weights from `starts[k]` to `starts[k + 1]`, at these offsets in a flattened plane."""

    offsets: np.ndarray
    weights: np.ndarray
    starts: np.ndarray


@cache
def _bars() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each weight of each bar in turn: its row and column from the middle, its value, and the bar."""
    grid = np.mgrid[-_REACH : _REACH + 1, -_REACH : _REACH + 1].reshape(2, -1)
    y, x = grid.astype(np.float32)
    turns = np.linspace(0, np.pi, DIRECTIONS, endpoint=False, dtype=np.float32)[:, None, None]
    along = (x * np.cos(turns) + y * np.sin(turns)) / np.array(LENGTHS, np.float32)[:, None]
    across = (y * np.cos(turns) - x * np.sin(turns)) / np.array(WIDTHS, np.float32)[:, None]
    profiles = np.exp(-(across**2) / 2) - _FLANK_MASS / _FLANK_WIDTH * np.exp(-((across / _FLANK_WIDTH) ** 2) / 2)
    tapers = (1 - np.square(4 * along**2)).clip(0)
    bars = (tapers[:, :, None] * profiles[:, None]).reshape(-1, len(x))
    bars *= abs(bars) > _FAINTEST
    bars /= np.linalg.norm(bars, axis=1, keepdims=True)
    owners, places = np.nonzero(bars)
    return grid[:, places].T, bars[owners, places], owners


def _stamps(columns: int) -> _Stamps:
    steps, weights, owners = _bars()
    offsets = (steps[:, 0] * columns + steps[:, 1]).astype(np.int32)
    return _Stamps(offsets, weights, np.searchsorted(owners, np.arange(owners[-1] + 2)))


def pursue_textons(plane: np.ndarray, price: np.ndarray, step: float, most: int) -> np.ndarray:
    """Up to `most` textons, in reading order. Each removes more squared error from the plane than the price at its pixel."""
    rest = np.pad(plane - cv2.GaussianBlur(plane, (11, 11), _COARSE), _REACH)
    price = np.pad(price.astype(np.float32), _REACH, constant_values=_OUTSIDE)
    columns = rest.shape[1]
    stamps = _stamps(columns)
    found = np.zeros((0, 5), np.int64)
    for times in _SWEEPS:
        asked = price * np.float32(times)
        more = _pursue(rest.ravel(), columns, _seeds(rest, asked), asked.ravel(), stamps, step, most - len(found))
        found = np.vstack([found, more])
    y, x = np.divmod(found[:, 0], columns)
    found[:, 0] = (y - _REACH) * plane.shape[1] + x - _REACH
    return found[np.argsort(found[:, 0], kind="stable")]


def _seeds(rest: np.ndarray, price: np.ndarray) -> np.ndarray:
    """The peaks and pits that might be on a bar worth its price, the likeliest first."""
    worth = cv2.GaussianBlur(rest, (3, 3), 0.6) ** 2 / price
    seeds = np.flatnonzero((worth > _SEED) & (worth >= cv2.dilate(worth, None)))
    return seeds[np.argsort(-worth.ravel()[seeds], kind="stable")]


def draw_textons(shape: tuple[int, int], textons: np.ndarray, step: float) -> np.ndarray:
    """Their sum, as a float32 plane."""
    plane = np.zeros((shape[0] + 2 * _REACH, shape[1] + 2 * _REACH), np.float32)
    y, x = np.divmod(textons[:, 0], shape[1])
    places = (y + _REACH) * plane.shape[1] + x + _REACH
    bars = np.ravel_multi_index(tuple(textons[:, 1:4].T), SHAPES)
    _draw(plane.ravel(), places, bars, float(step) * textons[:, 4], _stamps(plane.shape[1]))
    return plane[_REACH:-_REACH, _REACH:-_REACH]


@lean_kernel
def _draw(plane: np.ndarray, places: np.ndarray, bars: np.ndarray, amounts: np.ndarray, stamps: _Stamps) -> None:
    for i in range(len(places)):
        _add(plane, places[i], bars[i], amounts[i], stamps)


@lean_kernel
def _add(plane: np.ndarray, place: int, bar: int, amount: float, stamps: _Stamps) -> None:
    for k in range(np.uint64(stamps.starts[bar]), np.uint64(stamps.starts[bar + 1])):
        plane[np.uint64(place + stamps.offsets[k])] += np.float32(amount) * stamps.weights[k]


@lean_kernel
def _match(plane: np.ndarray, place: int, bar: int, stamps: _Stamps) -> np.float32:
    total = np.float32(0)
    for k in range(np.uint64(stamps.starts[bar]), np.uint64(stamps.starts[bar + 1])):
        total += plane[np.uint64(place + stamps.offsets[k])] * stamps.weights[k]
    return total


@lean_kernel
def _bar(direction: int, length: int, width: int) -> int:
    return (direction * len(LENGTHS) + length) * len(WIDTHS) + width


@kernel
def _pursue(
    rest: np.ndarray, columns: int, seeds: np.ndarray, price: np.ndarray, stamps: _Stamps, step: float, most: int
) -> np.ndarray:
    """From each seed, guess the direction, climb to the best bar nearby, and take it out of `rest` if it pays."""
    found = np.empty((most, 5), np.int64)
    count = 0
    for seed in seeds:
        if count == most:
            break
        texton = found[count]
        best = _guess(rest, seed, stamps, texton)
        if best**2 < _PROMISE * price[seed]:
            continue
        best = _climb(rest, columns, price, stamps, texton, best)
        texton[4] = round(best / step)
        if best**2 > price[texton[0]] and texton[4]:
            _add(rest, texton[0], _bar(texton[1], texton[2], texton[3]), -step * texton[4], stamps)
            count += 1
    return found[:count]


@lean_kernel
def _guess(rest: np.ndarray, seed: int, stamps: _Stamps, texton: np.ndarray) -> np.float32:
    """Set the texton to the best short thin bar through the seed, of every other direction, and return its match."""
    texton[0], texton[1], texton[2], texton[3] = seed, 0, 1, 0
    best = np.float32(0)
    for direction in range(0, DIRECTIONS, 2):
        match = _match(rest, seed, _bar(direction, texton[2], texton[3]), stamps)
        if abs(match) > abs(best):
            best = match
            texton[1] = direction
    return best


@lean_kernel
def _climb(
    rest: np.ndarray, columns: int, price: np.ndarray, stamps: _Stamps, texton: np.ndarray, best: np.float32
) -> np.float32:
    """Make every move that betters the texton's match, until a whole round of them fails, and return the match."""
    failed = 0
    for turn in range(_CLIMBS * len(_MOVES)):
        move = turn % len(_MOVES)
        direction = (texton[1] + _MOVES[move, 0]) % DIRECTIONS
        length = texton[2] + _MOVES[move, 1]
        width = (texton[3] + _MOVES[move, 2]) % len(WIDTHS)
        place = texton[0] + _MOVES[move, 3] * (_SIDEWAYS[direction, 0] * columns + _SIDEWAYS[direction, 1])
        failed += 1
        if 0 <= length < len(LENGTHS) and price[place] < _OUTSIDE:
            match = _match(rest, place, _bar(direction, length, width), stamps)
            if abs(match) > abs(best):
                best = match
                texton[0], texton[1], texton[2], texton[3] = place, direction, length, width
                failed = 0
        if failed == len(_MOVES):
            break
    return best
