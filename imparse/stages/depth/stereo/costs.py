"""How badly each left pixel matches each right pixel of its row."""

from __future__ import annotations

from functools import partial

import cv2
import numpy as np

from imparse.kernel import kernel, vector_kernel
from imparse.networks import WEIGHTS, session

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
    return session(WEIGHTS / "stereo.onnx").run(None, {"image": padded[None]})[0][0]


def _census(padded: np.ndarray, calm: float) -> np.ndarray:
    """Whether each of 16 neighbours is brighter than the pixel, softened where the difference may be noise."""
    grey = 0.3 * padded[0] + 0.59 * padded[1] + 0.11 * padded[2]
    rows, columns = np.subtract(grey.shape, 2 * MARGIN)
    differences = np.stack([grey[MARGIN + y :, MARGIN + x :][:rows, :columns] for x, y in _CENSUS])
    differences -= cv2.GaussianBlur(grey, (3, 3), 0.6)[MARGIN:-MARGIN, MARGIN:-MARGIN]
    return differences / (abs(differences) + 2) + float(calm) * _UNLIKELY


def cost_volume(left: np.ndarray, right: np.ndarray, lowest: int, count: int, settings: StereoSettings) -> np.ndarray:
    """(rows, columns, count) uint8 costs of the disparities from `lowest` up: the angle between descriptors, and colour."""
    describe = _learned if settings.descriptor == "network" else partial(_census, calm=settings.calm)
    views = [cv2.copyMakeBorder(view, *[MARGIN] * 4, cv2.BORDER_REFLECT_101) for view in (left, right)]
    costs, step = np.empty((*left.shape[:2], count), np.uint8), max(_STRIP // left.shape[1], 48)
    for top in range(0, len(costs), step):
        ours, theirs = (
            np.ascontiguousarray(view[top : top + step + 2 * MARGIN].transpose(2, 0, 1), np.float32) for view in views
        )
        _compare(describe(ours), describe(theirs), ours, theirs, float(settings.colour), lowest, costs[top : top + step])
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
    lowest: int,
    costs: np.ndarray,
) -> None:
    rows, columns, count = costs.shape
    left, right = np.empty((CHANNELS + 3, columns), np.float32), np.empty((CHANNELS + 3, columns), np.float32)
    # A row's costs are found one disparity at a time, in long loops that vectorise well, and then turned.
    turned, slope = np.full((count, columns), UNSEEN, np.uint8), np.float32(colour / _COLOUR_REACH)
    for y in range(rows):
        _read_row(ours, our_rgb, y, left)
        _read_row(theirs, their_rgb, y, right)
        for d in range(count):
            first, partner = max(lowest + d, 0), max(-lowest - d, 0)
            for k in range(columns - abs(lowest + d)):
                x, i, cosine, apart = np.uint64(first + k), np.uint64(partner + k), np.float32(0), np.float32(0)
                for c in range(CHANNELS):
                    cosine += left[c, x] * right[c, i]
                for c in range(CHANNELS, CHANNELS + 3):
                    apart += abs(left[c, x] - right[c, i])
                angle = np.float32(UNRELATED + 0.5) - np.float32(UNRELATED) * max(cosine, np.float32(0))
                turned[d, x] = np.int32(angle + slope * min(apart, np.float32(_COLOUR_REACH)))
        for column in range(columns):
            for d in range(count):
                costs[y, column, d] = turned[d, column]


@kernel
def from_right(costs: np.ndarray, lowest: int) -> np.ndarray:
    """The same costs, indexed by the right view's pixels."""
    rows, columns, count = costs.shape
    turned = np.empty((rows, columns, count), np.uint8)
    for y in range(rows):
        for x in range(columns):
            for d in range(count):
                other = x + lowest + d
                turned[y, x, d] = costs[y, np.uint64(other), d] if 0 <= other < columns else UNSEEN
    return turned
