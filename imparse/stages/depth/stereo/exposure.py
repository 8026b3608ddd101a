"""Give the right view the left one's exposure, from the colours of a few matched pixels."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

# How these were set is not recorded.
_LEVELS = np.linspace(0.02, 0.98, 13)  # the quantiles that a tone curve passes through
_GRID = 16  # cells across and down of the gain that varies over the view
_REACH = 2.0  # in cells, over which that gain is averaged
_FEWEST = 130  # matched pixels that make an estimate
_SAME_TONE = 3  # the mean difference of the quantiles, out of 255, up to which no tone curve is used


class Samples(NamedTuple):
    ours: np.ndarray
    theirs: np.ndarray
    """With `ours`, the (n, 3) uint8 colours of matched pixels in the left and the right view."""
    places: np.ndarray
    """(n, 2): x and y in the right view, as shares of its size."""

    @property
    def exposure(self) -> float:
        return (int(self.theirs.sum()) + 1) / (int(self.ours.sum()) + 1)


def equally_exposed(left: np.ndarray, right: np.ndarray, samples: Samples) -> tuple[np.ndarray, np.ndarray]:
    """The views after a tone curve for each channel and a smooth gain, which takes up vignetting and changes in the light.

    What the right view has burnt out is burnt out in the left one too.
    """
    if len(samples.places) < _FEWEST:
        return left, right
    ranks = (_LEVELS * len(samples.places)).astype(int)
    wanted, given = (np.sort(colours, 0, kind="stable")[ranks].astype(float) for colours in samples[:2])
    theirs = samples.theirs
    if abs(wanted - given).mean() > _SAME_TONE:
        curves = np.stack([_tone_curve(*knots) for knots in zip(given.T, wanted.T, strict=True)], 1).astype(np.float32)
        left = np.minimum(left, curves[-1])
        right = cv2.LUT(right, curves[None])
        theirs = np.take_along_axis(curves, theirs, 0)
    return left, right * cv2.resize(_gains(samples.ours, theirs, samples.places), right.shape[1::-1])


def _tone_curve(given: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The 256 values of a curve through the knots, continued to black and with the gain of the brightest."""
    given, first = np.unique(given.clip(1, 254), return_index=True)
    wanted = wanted[first]
    return np.interp(np.arange(256), np.r_[0, given, 255], np.r_[0, wanted, 255 * wanted[-1] / given[-1]])


def _gains(ours: np.ndarray, theirs: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(_GRID, _GRID, 3) float32 ratios of left to right. Far from any sample they tend to the overall ratio."""
    cells, sums = (places * _GRID).astype(int) @ [1, _GRID], []
    for colours in (ours, theirs):
        grid = np.stack([np.bincount(cells, channel, _GRID**2) for channel in colours.T], 1).reshape(_GRID, _GRID, 3)
        sums.append(cv2.GaussianBlur(grid, (0, 0), _REACH) + 0.02 * grid.mean((0, 1)) + 1)
    return (sums[0] / sums[1]).astype(np.float32)
