"""Dense matches between two aligned views, checked from both sides."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.runtime.kernel import kernel
from imparse.runtime.parallel import side_by_side

from . import semiglobal
from .costs import cost_volume, from_right
from .energy import links
from .settings import Smoothness, StereoSettings

AGREEMENT = 1  # pixels of disparity within which two matches of a pixel are the same: the usual bound of a left-right check


@dataclass(frozen=True)
class Matches:
    """Maps over the left view. Disparities here count from `lowest`, so that they index `costs`."""

    lowest: int
    costs: np.ndarray
    contrasts: np.ndarray
    """Between neighbouring pixels, as `semiglobal.contrasts` gives them."""
    disparity: np.ndarray
    margin: np.ndarray
    """How much dearer the best other disparity was."""
    agreed: np.ndarray
    """Whether the right view found the same match."""
    backwards: np.ndarray
    """The disparity over the right view."""


def _best(costs: np.ndarray, contrasts: np.ndarray, smoothness: Smoothness) -> tuple[np.ndarray, np.ndarray]:
    return semiglobal.winners(semiglobal.aggregated(costs, links(contrasts, smoothness), smoothness))


def partners(disparity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The right column that each left pixel falls on, kept in the frame, and whether it was."""
    columns = np.rint(np.arange(disparity.shape[1], dtype=np.float32) - disparity).astype(np.intp)
    inside = columns.clip(0, disparity.shape[1] - 1)
    return inside, inside == columns


def match(left: np.ndarray, right: np.ndarray, lowest: int, count: int, settings: StereoSettings) -> Matches:
    costs = cost_volume(left, right, lowest, count, settings)
    contrasts = semiglobal.contrasts(left)
    (disparity, margin), (backwards, _) = side_by_side(
        [
            lambda: _best(costs, contrasts, settings.smoothness),
            lambda: _best(from_right(costs, lowest), semiglobal.contrasts(right), settings.smoothness),
        ]
    )
    columns, inside = partners(disparity + lowest)
    agreed = inside & (abs(np.take_along_axis(backwards, columns, 1) - disparity) < AGREEMENT)
    return Matches(lowest, costs, contrasts, disparity, margin, agreed, backwards)


def without_speckles(disparity: np.ndarray, known: np.ndarray, size: int, gap: float = 1) -> np.ndarray:
    """The known pixels that belong to a surface of more than `size` pixels with no step over `gap`. No disparity is negative."""
    fixed = np.where(known, disparity * 8, -99).astype(np.int16)
    return cv2.filterSpeckles(fixed, -99, size, round(8 * gap))[0] >= 0


@kernel
def filled_from_behind(disparity: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Each run of unknown pixels in a row takes the farther of the disparities at its ends."""
    filled, columns = disparity.copy(), disparity.shape[1]
    for y in range(len(disparity)):
        last = -1
        for x in range(columns + 1):
            if (last >= 0) if x == columns else known[y, x]:
                for between in range(last + 1, x):
                    filled[y, between] = min(disparity[y, last if last >= 0 else x], disparity[y, x if x < columns else last])
                last = x
    return filled
