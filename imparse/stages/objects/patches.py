"""Upright patches cut from turned rectangles of an image."""

from __future__ import annotations

import cv2
import numpy as np


def rectangle(centre: np.ndarray, width: float, height: float, angle: float = 0.0) -> np.ndarray:
    """(4, 2) corners, clockwise from the top left, of a rectangle turned clockwise by `angle` radians."""
    across, down = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return centre + np.outer([-1, 1, 1, -1], across * width / 2) + np.outer([-1, -1, 1, 1], down * height / 2)


def sides(corners: np.ndarray) -> np.ndarray:
    """A rectangle's width and height."""
    return np.linalg.norm(corners[[1, 3]] - corners[0], axis=1)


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
    fine = int(np.clip(np.ceil((sides(corners) / size).max() - 0.2), 1, 6))
    large = size[0] * fine, size[1] * fine
    limit = np.array(image.shape[1::-1]) - 1
    low, high = (corners.min(0) - 2).clip(0, limit).astype(int), (corners.max(0) + 3).clip(0, limit).astype(int)
    window = image[low[1] : high[1] + 1, low[0] : high[0] + 1]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    patch = cv2.warpAffine(window, placing(corners - low, large), large, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return cv2.resize(patch, size, interpolation=cv2.INTER_AREA)


def bounding_box(polygon: np.ndarray) -> np.ndarray:
    return np.r_[polygon.min(0), np.ptp(polygon, axis=0)]


def overlap(a: np.ndarray, b: np.ndarray) -> float:
    """The share of the smaller of two convex polygons that lies in the other."""
    if (a.min(0) >= b.max(0)).any() or (b.min(0) >= a.max(0)).any():
        return 0.0
    a, b = a.astype(np.float32), b.astype(np.float32)
    return cv2.intersectConvexConvex(a, b)[0] / max(min(cv2.contourArea(a), cv2.contourArea(b)), 1e-6)
