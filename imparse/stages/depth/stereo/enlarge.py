"""From the size at which the views were matched to their full size."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.runtime.kernel import kernel

from .alignment import texture

_STRIP = 1_000_000  # pixels polished at once
_TILE = 2**15 - 2  # the longest side that cv2.remap takes

# How these were set is not recorded.
_CLOSENESS = 30  # the summed difference in colour that a neighbour's full bilinear weight makes up for
_SAME_SURFACE = 1.5  # pixels of disparity


def enlarged(disparity: np.ndarray, small: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The disparity over `small`, carried to the full-size views: jumps follow their edges, and their detail refines the rest."""
    if small.shape == left.shape:
        return disparity
    zoom = left.shape[1] / small.shape[1]
    large = _guided(disparity, small, left) * np.float32(zoom)
    step = min(max(_STRIP // left.shape[1], 64), _TILE // 2)
    rim = min(round(6 * zoom) + 8, _TILE // 4)
    for top in range(0, len(large) if left.shape[1] <= _TILE else 0, step):
        start = max(top - rim, 0)
        window = slice(start, top + step + rim)
        large[top : top + step] = _polished(large[window], left[window], right[window], zoom)[top - start :][:step]
    return large


@kernel
def _guided(disparity: np.ndarray, small: np.ndarray, large: np.ndarray) -> np.ndarray:
    """Bilinear interpolation among those of the four neighbours that lie on the surface of the one closest in colour."""
    rows, columns = disparity.shape
    result = np.empty(large.shape[:2], np.float32)
    values = np.empty(4)
    weights = np.empty(4)
    for y in range(large.shape[0]):
        v = max((y + 0.5) * rows / large.shape[0] - 0.5, 0.0)
        for x in range(large.shape[1]):
            u = max((x + 0.5) * columns / large.shape[1] - 0.5, 0.0)
            closest = 1e9
            anchor = 0.0
            for k in range(4):
                i, j = min(int(v) + (k >> 1), rows - 1), min(int(u) + (k & 1), columns - 1)
                values[k] = disparity[i, j]
                weights[k] = (1 - abs(v - i)) * (1 - abs(u - j)) + 1e-6
                distance = -_CLOSENESS * weights[k]
                for channel in range(3):
                    distance += abs(np.int32(large[y, x, channel]) - np.int32(small[i, j, channel]))
                if distance < closest:
                    closest, anchor = distance, values[k]
            total = share = 0.0
            for k in range(4):
                if abs(values[k] - anchor) < _SAME_SURFACE:
                    total, share = total + weights[k] * values[k], share + weights[k]
            result[y, x] = total / share
    return result


def _polished(disparity: np.ndarray, left: np.ndarray, right: np.ndarray, zoom: float) -> np.ndarray:
    """A damped Lucas-Kanade step along the rows, of at most half a pixel of the smaller size."""
    x, y = np.meshgrid(np.arange(left.shape[1], dtype=np.float32), np.arange(len(left), dtype=np.float32))
    ours, theirs = (cv2.GaussianBlur(texture(view), (0, 0), 0.3 * zoom) for view in (left, right))
    theirs = cv2.remap(theirs, x - disparity, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    slope = cv2.Sobel(ours + theirs, -1, 1, 0, ksize=1, scale=0.25)
    miss = theirs - ours
    window = (2 * round(2 * zoom) + 3,) * 2
    # What is left unexplained damps the step, so that hidden and mismatched pixels stay as they are.
    damping = cv2.blur(miss**2, window) / zoom**2 + 1e-3
    return disparity + (cv2.blur(slope * miss, window) / (cv2.blur(slope**2, window) + damping)).clip(-zoom / 2, zoom / 2)
