"""Poses, which lay a template's lattice on an image. A pose is a row of six numbers, and functions take any stack of them."""

from __future__ import annotations

import cv2
import numpy as np

X, Y, SCALE, STRETCH, TURN, MIRROR = range(6)
"""The centre; the logarithms of the pixels for each of the lattice's and of the widening; radians clockwise; and 1 or -1."""
_MOST_STRETCH = 0.2


def pose_of(centre: np.ndarray, scale: float, turn: float = 0, mirror: float = 1, stretch: float = 0) -> np.ndarray:
    return np.array([centre[0], centre[1], np.log(scale), stretch, turn, mirror])


def axes(poses: np.ndarray) -> np.ndarray:
    """(..., 2, 2): where a step across and a step down the lattice lead."""
    across = np.exp(poses[..., SCALE] + poses[..., STRETCH]) * poses[..., MIRROR]
    down = np.exp(poses[..., SCALE] - poses[..., STRETCH])
    cosine, sine = np.cos(poses[..., TURN]), np.sin(poses[..., TURN])
    return np.stack([across * cosine, across * sine, -down * sine, down * cosine], -1).reshape(*poses.shape[:-1], 2, 2)


def placed(points: np.ndarray, poses: np.ndarray) -> np.ndarray:
    """(..., points, 2) in the image."""
    return points @ axes(poses) + poses[..., None, :2]


def framing(polygon: np.ndarray, size: np.ndarray, turn: float = 0, mirror: float = 1) -> np.ndarray:
    """The pose at which a lattice of this width and height, turned by so much, frames a polygon."""
    cosine, sine = np.cos(turn), np.sin(turn)
    linear = np.array([(cosine, sine), (-sine, cosine)])
    points = polygon @ linear.T
    low, high = points.min(0), points.max(0)
    across, down = np.log((high - low) / size)
    stretch = min(max((across - down) / 2, -_MOST_STRETCH), _MOST_STRETCH)
    return pose_of((low + high) / 2 @ linear, np.exp((across + down) / 2), turn, mirror, stretch)


def box_of(polygon: np.ndarray) -> np.ndarray:
    return np.r_[polygon.min(0), np.ptp(polygon, axis=0)]


def hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0].astype(float)


def shared_area(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """What two convex polygons have in common, as a share of their union and of the smaller."""
    if (first.min(0) >= second.max(0)).any() or (second.min(0) >= first.max(0)).any():
        return 0.0, 0.0
    polygons = [polygon.astype(np.float32) for polygon in (first, second)]
    areas = [max(cv2.contourArea(polygon), 1e-6) for polygon in polygons]
    common = min(cv2.intersectConvexConvex(*polygons)[0], *areas)
    return common / (sum(areas) - common), common / min(areas)


def rectified(image: np.ndarray, pose: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """The image on the lattice, in a window of (rows, columns) around its centre. The image's rim continues."""
    linear = axes(pose)
    matrix = np.column_stack([linear.T, pose[:2] - (np.array(shape[::-1]) - 1) / 2 @ linear])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, matrix, shape[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)
