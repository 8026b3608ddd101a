"""How badly each left pixel matches each right pixel of its row."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from imparse.runtime.kernel import kernel, vector_kernel
from imparse.runtime.networks import network

from .lanes import LANES, load, store
from .settings import StereoSettings

CHANNELS = 16
UNRELATED = 128  # the cost of descriptors at a right angle; equal ones cost 0
UNSEEN = 45  # the cost of a match beyond the frame: between a true match and a chance one
_COLOUR_REACH = 18  # the summed difference in red, green and blue that costs the most
MARGIN = 5  # pixels that the network loses on each side
_STRIP = 40_000  # pixels described at once, so that the network's layers stay in the processor's cache
_CENSUS = [(x * reach, y * reach) for reach in (1, 2) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]
# A pattern of signs that pictures hardly hold. Blank pixels are drawn towards it, so that their noise matches everywhere.
_UNLIKELY = np.outer([1, -1], [1, -1, 1, -1, -1, 1, -1, 1]).astype(np.float32).reshape(CHANNELS, 1, 1)


def _learned(padded: np.ndarray) -> np.ndarray:
    return network("stereo").run(None, {"image": padded[None]})[0][0]


def _census(padded: np.ndarray, calm: float) -> np.ndarray:
    """Whether each of 16 neighbours is brighter than the pixel, softened where the difference may be noise."""
    grey = 0.3 * padded[0] + 0.59 * padded[1] + 0.11 * padded[2]
    rows, columns = np.subtract(grey.shape, 2 * MARGIN)
    differences = np.stack([grey[MARGIN + y :, MARGIN + x :][:rows, :columns] for x, y in _CENSUS])
    differences -= cv2.GaussianBlur(grey, (3, 3), 0.6)[MARGIN:-MARGIN, MARGIN:-MARGIN]
    return differences / (abs(differences) + 2) + float(calm) * _UNLIKELY


def _sheared(describe: Callable[[np.ndarray], np.ndarray], padded: np.ndarray) -> np.ndarray:
    """The descriptors of supports that lean to the left by a pixel a row, as a grazing floor does in the right view."""
    _, rows, columns = padded.shape
    wide = np.pad(padded, ((0, 0), (0, 0), (rows, rows)), "edge")
    found = describe(np.ascontiguousarray(_leaning(wide[..., rows:], columns + rows, -1)))
    return np.ascontiguousarray(_leaning(found[..., MARGIN:], columns - 2 * MARGIN, 1))


def _leaning(planes: np.ndarray, columns: int, shift: int) -> np.ndarray:
    """A view in which each row starts `shift` columns after the one above."""
    between, down, across = planes.strides
    return as_strided(planes, (*planes.shape[:2], columns), (between, down + shift * across, across))


def cost_volume(left: np.ndarray, right: np.ndarray, lowest: int, count: int, settings: StereoSettings) -> np.ndarray:
    """(rows, columns, count) uint8 costs of the disparities from `lowest` up: the angle between descriptors, and colour.

    Low in the picture, a match may also be one between an upright support and a sheared one. `count` is a multiple of `LANES`.
    """
    describe = _learned if settings.descriptor == "network" else partial(_census, calm=settings.calm)
    views = [cv2.copyMakeBorder(view, *[MARGIN] * 4, cv2.BORDER_REFLECT_101) for view in (left, right)]
    costs, step = np.empty((*left.shape[:2], count), np.uint8), min(max(_STRIP // left.shape[1], 48), 128)
    floor = len(costs) - round(settings.floor * len(costs))
    for top, bottom in pairwise([*range(0, floor, step), *range(floor, len(costs), step), len(costs)]):
        ours, theirs = (np.ascontiguousarray(view[top : bottom + 2 * MARGIN].transpose(2, 0, 1), np.float32) for view in views)
        own, supports = describe(ours), [(describe(theirs), 0.0)]
        if top >= floor:
            supports.append((_sheared(describe, theirs), float(settings.grazing)))
        for other, price in supports:
            _compare(own, other, ours, theirs, float(settings.colour), price, lowest, costs[top:bottom])
    return costs


@vector_kernel
def _read_row(descriptors: np.ndarray, rgb: np.ndarray, y: int, row: np.ndarray) -> None:
    """One row's descriptors at unit length, above its colours."""
    for x in range(row.shape[1]):
        squares = np.float32(1e-4)
        for c in range(CHANNELS):
            squares += descriptors[c, y, x] * descriptors[c, y, x]
        row[CHANNELS, x] = np.float32(1) / np.sqrt(squares)
    for c in range(CHANNELS + 3):
        for x in range(row.shape[1]):
            row[c, x] = descriptors[c, y, x] * row[CHANNELS, x] if c < CHANNELS else rgb[c - CHANNELS, y + MARGIN, x + MARGIN]


@vector_kernel
def _compare(
    ours: np.ndarray,
    theirs: np.ndarray,
    our_rgb: np.ndarray,
    their_rgb: np.ndarray,
    colour: float,
    price: float,
    lowest: int,
    costs: np.ndarray,
) -> None:
    """Set the costs. With a `price`, only lower those that this comparison beats by more."""
    rows, columns, count = costs.shape
    left, row = np.empty((CHANNELS + 3, columns), np.float32), np.empty((CHANNELS + 3, columns), np.float32)
    # The right row is mirrored, so that a pixel's partners follow each other by rising disparity.
    right, slope = np.zeros((CHANNELS + 3, columns + count), np.float32), np.float32(colour / _COLOUR_REACH)
    last = columns - 1 - lowest
    for y in range(rows):
        _read_row(ours, our_rgb, y, left)
        _read_row(theirs, their_rgb, y, row)
        for c in range(CHANNELS + 3):
            for x in range(max(last - columns - count + 1, 0), min(last + 1, columns)):
                right[c, np.uint64(last - x)] = row[c, np.uint64(x)]
        for x in range(columns):
            for d in range(0, count, LANES):
                at = columns - 1 - x + d
                cosine, apart = load(right, (0, at)) * left[0, x], abs(load(right, (CHANNELS, at)) - left[CHANNELS, x])
                for c in range(1, CHANNELS):
                    cosine = cosine + load(right, (c, at)) * left[c, x]
                for c in range(CHANNELS + 1, CHANNELS + 3):
                    apart = apart + abs(load(right, (c, at)) - left[c, x])
                cost = max(cosine, 0) * -UNRELATED + min(apart, _COLOUR_REACH) * slope + (UNRELATED + 0.5 + price)
                store(costs, (y, x, d), min(cost, load(costs, (y, x, d))) if price else cost)
            for d in range(min(x - lowest - columns + 1, count)):
                costs[y, x, d] = UNSEEN
            for d in range(max(x - lowest + 1, 0), count):
                costs[y, x, d] = UNSEEN


@kernel
def from_right(costs: np.ndarray, lowest: int) -> np.ndarray:
    """The same costs, indexed by the right view's pixels."""
    rows, columns, count = costs.shape
    turned = np.full((rows, columns, count), UNSEEN, np.uint8)
    for y in range(rows):
        for x in range(columns):
            for d in range(np.uint64(max(-x - lowest, 0)), np.uint64(max(min(columns - x - lowest, count), 0))):
                turned[y, x, d] = costs[y, np.uint64(x + lowest) + d, d]
    return turned
