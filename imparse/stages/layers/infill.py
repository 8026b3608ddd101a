"""Hidden pixels, drawn from the visible ones: a smooth continuation, given detail by patches from coarse to fine.

The patches follow Wexler, Shechtman and Irani's completion, found by PatchMatch (Barnes and others). As with Newson and others, a
channel of grain keeps the search from favouring smooth patches. Each patch takes the mean and the slope of its new place.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.kernel import kernel, lean_kernel

from .continuation import continued

_PATCH = 8
_STRIDE = _PATCH // 2
_FEWEST_SOURCES = 16
# Set by PSNR and grain on objects pasted over training photos.
_COARSEST = 2.8  # the most units to a pixel of the coarsest level; larger patches invent more than they continue
_GRAIN_GAIN = 48.0  # grey levels that the root of the grain counts for
_ROUNDS = 2
_WARM_UP = 3  # searches before anything is painted, since a poor patch, once painted, finds itself again
_TRIALS = 8  # the random offsets that a patch tries in a round
_CRISP = 8.0  # the power of the finest level's blending window; an even blend would average the grain away


class Fill(NamedTuple):
    rgb: np.ndarray
    offsets: np.ndarray
    """(rows, columns, 2) int16: how far down and across each pixel's detail came from; 0 where it has none from elsewhere."""


class _Level(NamedTuple):
    pixels: np.ndarray
    """RGB and grain."""
    hole: np.ndarray
    usable: np.ndarray
    """The top left pixels of the patches that are wholly known."""


def filled(rgb: np.ndarray, known: np.ndarray, hole: np.ndarray, unit: float, textured: bool = True) -> Fill:
    """A copy of `rgb` with new pixels in the `hole`. Only `known` ones are read. `unit` is the scale of the texture in pixels."""
    offsets = np.zeros((*known.shape, 2), np.int16)
    if not (hole.any() and known.any()):
        return Fill(rgb.copy(), offsets)
    pixels = _with_grain(rgb, known)
    cv2.copyTo(continued(pixels, known), (~known).view(np.uint8), pixels)
    levels = _pyramid(pixels, known, hole, unit) if textured else []
    if levels:
        _synthesise(levels, offsets)
    return Fill(cv2.copyTo(cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB), hole.view(np.uint8), rgb.copy()), offsets)


def _with_grain(rgb: np.ndarray, known: np.ndarray) -> np.ndarray:
    """The colours, and the local strength of their finest detail."""
    grey, inner = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.erode(known.view(np.uint8), None).astype(np.float32)
    detail = cv2.absdiff(grey, cv2.blur(grey, (3, 3))) * inner
    grain = cv2.blur(detail, (9, 9)) / (cv2.blur(inner, (9, 9)) + 1e-3)
    return cv2.merge([rgb, cv2.convertScaleAbs(np.sqrt(grain.clip(0)), alpha=_GRAIN_GAIN)])


def _pyramid(pixels: np.ndarray, known: np.ndarray, hole: np.ndarray, unit: float) -> list[_Level]:
    """From fine to coarse, for as long as there are patches to copy."""
    levels: list[_Level] = []
    known, hole = known * np.uint8(255), hole * np.uint8(255)
    while 2 ** len(levels) <= _COARSEST * unit:
        usable = cv2.erode(known, np.ones((_PATCH, _PATCH), np.uint8), anchor=(0, 0), borderValue=0) == 255
        if np.count_nonzero(usable) < _FEWEST_SOURCES:
            break
        levels.append(_Level(pixels, hole > 0, usable))
        half = pixels.shape[1] // 2, pixels.shape[0] // 2
        pixels, known, hole = (resized(array, half) for array in (pixels, known, hole))
    return levels


def _synthesise(levels: list[_Level], offsets: np.ndarray) -> None:
    """Paint the holes of all levels in place, and note the finest one's offsets."""
    rng = np.random.default_rng(0)
    matches, coarser = np.zeros((1, 1, 2), np.int32), None
    for level in reversed(levels):
        pixels, hole, usable = level
        grid = [-(-(side - _PATCH) // _STRIDE) + 1 for side in hole.shape]
        rows, columns = (np.minimum(np.arange(count) // 2, side - 1) for count, side in zip(grid, matches.shape, strict=False))
        matches = np.ascontiguousarray(2 * matches[rows][:, columns])
        if coarser is not None:
            np.copyto(pixels[..., :3], resized(coarser, hole.shape[::-1])[..., :3], where=hole[..., None])
        touched = cv2.dilate(hole.view(np.uint8), np.ones((_PATCH, _PATCH), np.uint8), anchor=(0, 0))
        patches = np.argwhere(touched[::_STRIDE, ::_STRIDE][: grid[0], : grid[1]]).astype(np.int32, order="C")
        sources, flat = np.flatnonzero(usable), pixels.reshape(len(pixels), -1)
        for turn in range(_ROUNDS + _WARM_UP * (coarser is None)):
            inherit = coarser is not None and turn == 0  # a search from the blurred picture would find blurred patches
            _search(flat, usable, sources, patches, matches, rng.integers(0, 2**31, 4093), turn % 2 == 1, inherit)
            if coarser is not None or turn >= _WARM_UP:
                _vote(pixels, hole, patches, matches, _window(_CRISP if level is levels[0] else 1.0))
        coarser = pixels
    rows, columns = (
        ((np.arange(side) - _STRIDE // 2) // _STRIDE).clip(0, n - 1) for side, n in zip(hole.shape, grid, strict=True)
    )
    np.copyto(offsets, matches[rows][:, columns], where=hole[..., None], casting="unsafe")


def _window(power: float) -> np.ndarray:
    tent = (_PATCH / 2 - abs(np.arange(_PATCH) - (_PATCH - 1) / 2)) ** power
    return np.outer(tent, tent).astype(np.float32)


@lean_kernel
def _misfit(flat: np.ndarray, top: int, left: int, y: int, x: int, limit: int) -> int:
    """The squared difference of two patches, or something over `limit`. `flat` has four values a pixel in each row."""
    total: Any = 0
    for row in range(_PATCH):
        here, there = flat[top + row, 4 * left :], flat[y + row, 4 * x :]
        for i in range(4 * _PATCH):
            difference = np.int32(here[i]) - np.int32(there[i])
            total += np.int32(difference * difference)
        if total > limit:
            break
    return total


@lean_kernel
def _search(
    flat: np.ndarray,
    usable: np.ndarray,
    sources: np.ndarray,
    patches: np.ndarray,
    matches: np.ndarray,
    dice: np.ndarray,
    backwards: bool,
    inherit: bool,
) -> None:
    """Improve each patch's offset: by its neighbours', by random ones ever nearer to its best, and by one from anywhere.

    With `inherit`, an offset that leads to a usable patch stays.
    """
    rows, columns = usable.shape
    step, thrown = (1 if backwards else -1), 0
    for n in range(len(patches)):
        index = len(patches) - 1 - n if backwards else n
        i, j = patches[index, 0], patches[index, 1]
        top, left = min(i * _STRIDE, rows - _PATCH), min(j * _STRIDE, columns - _PATCH)
        lowest, best_y, best_x = 1 << 30, -1, -1
        for trial in range(4 + _TRIALS):
            thrown = (thrown + 1) % len(dice)
            if trial < 3:
                near_i = min(max(i + step * (trial == 1), 0), matches.shape[0] - 1)
                near_j = min(max(j + step * (trial == 2), 0), matches.shape[1] - 1)
                y, x = top + matches[near_i, near_j, 0], left + matches[near_i, near_j, 1]
            elif trial == 3:
                y, x = divmod(sources[(dice[thrown] + n) % len(sources)], columns)
            else:
                radius = 1 << (_TRIALS + 3 - trial)
                y = best_y + dice[thrown] % (2 * radius + 1) - radius
                x = best_x + (dice[thrown] >> 15) % (2 * radius + 1) - radius
            if 0 <= y < rows and 0 <= x < columns and usable[y, x] and (y != best_y or x != best_x):
                misfit = _misfit(flat, top, left, y, x, lowest)
                if misfit < lowest:
                    lowest, best_y, best_x = misfit, y, x
                if inherit and trial == 0:
                    break
        matches[i, j, 0], matches[i, j, 1] = best_y - top, best_x - left


@kernel
def _vote(pixels: np.ndarray, hole: np.ndarray, patches: np.ndarray, matches: np.ndarray, window: np.ndarray) -> None:
    """Give the hole the weighted mean of the patches that cover it, each levelled by the plane that best fits its error."""
    rows, columns = hole.shape
    sums, shift = np.zeros((rows, columns, 4), np.float32), np.zeros((3, 3), np.float32)
    middle, moment = (_PATCH - 1) / 2, _PATCH**2 * (_PATCH**2 - 1) / 12
    for n in range(len(patches)):
        i, j = patches[n, 0], patches[n, 1]
        top, left = min(i * _STRIDE, rows - _PATCH), min(j * _STRIDE, columns - _PATCH)
        y, x = top + matches[i, j, 0], left + matches[i, j, 1]
        for c in range(3):
            total = down = across = 0.0
            for v in range(_PATCH):
                for u in range(_PATCH):
                    difference = np.int32(pixels[top + v, left + u, c]) - np.int32(pixels[y + v, x + u, c])
                    total += difference
                    down += difference * (v - middle)
                    across += difference * (u - middle)
            shift[c, 0], shift[c, 1], shift[c, 2] = total / _PATCH**2, down / moment, across / moment
        for v in range(_PATCH):
            for u in range(_PATCH):
                sums[top + v, left + u, 3] += window[v, u]
                for c in range(3):
                    plane = shift[c, 0] + shift[c, 1] * (v - middle) + shift[c, 2] * (u - middle)
                    sums[top + v, left + u, c] += window[v, u] * (pixels[y + v, x + u, c] + plane)
    for y in range(rows):
        for x in range(columns):
            if hole[y, x]:
                for c in range(3):
                    pixels[y, x, c] = min(max(sums[y, x, c] / sums[y, x, 3] + 0.5, 0.0), 255.0)
