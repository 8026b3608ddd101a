"""Whether a line of a drawing only repeats others."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.geometry.polylines import resampled
from imparse.geometry.rasters import at_points

# These were set by eye on photos, drawings and handwriting.
_BESIDE = 3  # working pixels; this near to a stroke or a mark, another one repeats it
_REPEATED = 0.7  # the share of a line from which it is left out for that


def around(lines: list[np.ndarray], shape: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(shape, np.uint8)
    cv2.polylines(mask, [np.rint(line).astype(np.int32) for line in lines], False, 1, 2 * _BESIDE)
    return mask


def repeats(line: np.ndarray, near_others: np.ndarray) -> bool:
    return len(line) < 2 or at_points(near_others, resampled(line.astype(float), 1.0)).mean() > _REPEATED
