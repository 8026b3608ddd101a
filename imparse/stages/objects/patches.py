"""Upright patches cut from turned rectangles of an image."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import resized

_LONGEST = 32000  # OpenCV warps only images whose sides fit 16 bits


def rectangle(centre: np.ndarray, width: float, height: float, angle: float = 0.0) -> np.ndarray:
    """(4, 2) corners, clockwise from the top left, of a rectangle turned clockwise by `angle` radians."""
    across, down = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return centre + np.outer([-1, 1, 1, -1], across * width / 2) + np.outer([-1, -1, 1, 1], down * height / 2)


def sides(corners: np.ndarray) -> np.ndarray:
    """A rectangle's width and height."""
    return np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)


def widened(corners: np.ndarray, across: float, down: float) -> np.ndarray:
    """A rectangle with margins added on each side."""
    width, height = sides(corners)
    centre = (np.array([width, height]) - 1) / 2
    return placed(rectangle(centre, width + 2 * across, height + 2 * down), corners, (width, height))


def placing(corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The 2 x 3 affine map from the pixels of a patch of (width, height) to the rectangle that it covers."""
    axes = (corners[[1, 3]] - corners[0]).T / size
    return np.column_stack([axes, corners[0] + axes.sum(1) / 2])


def placed(points: np.ndarray, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Where points of a patch lie in the image."""
    matrix = placing(corners, size)
    return points @ matrix[:, :2].T + matrix[:, 2]


def cut(image: np.ndarray, corners: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """The rectangle as a patch of (width, height), averaged down where it is larger. The image's rim continues outwards."""
    fine = int(np.clip(np.ceil((sides(corners) / size).max() - 0.2), 1, min(6, _LONGEST // max(size))))
    large = size[0] * fine, size[1] * fine
    limit = np.array(image.shape[1::-1]) - 1
    low, high = (corners.min(0) - 2).clip(0, limit).astype(int), (corners.max(0) + 3).clip(0, limit).astype(int)
    window = image[low[1] : high[1] + 1, low[0] : high[0] + 1]
    whole = np.array(window.shape[1::-1])
    held = np.minimum(whole, _LONGEST)
    window = resized(window, tuple(held.tolist()))
    corners = (corners - low + 0.5) * held / whole - 0.5
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(window, placing(corners, large), large, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA)


def bounding_box(polygon: np.ndarray) -> np.ndarray:
    return np.r_[polygon.min(0), np.ptp(polygon, axis=0)]


def _repeats(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether two convex polygons are about as thick, and half of the smaller lies in the other."""
    a, b = a.astype(np.float32), b.astype(np.float32)
    thin, thick = sorted(min(cv2.minAreaRect(polygon)[1]) for polygon in (a, b))
    return thick < 2 * thin and cv2.intersectConvexConvex(a, b)[0] > 0.5 * min(cv2.contourArea(a), cv2.contourArea(b))


def distinct(polygons: list[np.ndarray]) -> list[int]:
    """The indices of the convex polygons that do not repeat an earlier one that was kept."""
    boxes = np.reshape([bounding_box(polygon) for polygon in polygons], (-1, 4))
    low, high, kept = boxes[:, :2], boxes[:, :2] + boxes[:, 2:], np.zeros(len(boxes), bool)
    for i, polygon in enumerate(polygons):
        near = np.flatnonzero(kept & (low < high[i]).all(1) & (high > low[i]).all(1))
        kept[i] = not any(_repeats(polygon, polygons[j]) for j in near)
    return np.flatnonzero(kept).tolist()
