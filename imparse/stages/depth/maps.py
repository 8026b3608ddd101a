"""What nearness.png means: values in the document's unit, points in space, and the surface between them."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.depth import Depth

_TOP = 65535


def stored_nearness(shares: np.ndarray, opaque: np.ndarray) -> np.ndarray:
    return np.rint((shares.clip(0, 1) * (_TOP - 1) + 1) * opaque).astype(np.uint16)


def shares_of(nearness: np.ndarray) -> np.ndarray:
    """A stored map as float32, from 0 at the farthest to 1 at the nearest."""
    return np.maximum(nearness.astype(np.float32) - 1, 0) / (_TOP - 1)


def stored_normals(normals: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(normals, alpha=127.5, beta=127.5)


def in_unit(depth: Depth, shares: np.ndarray) -> np.ndarray:
    if depth.kind == "metric":
        return 1 / (1 / depth.far + shares * (1 / depth.near - 1 / depth.far))
    return depth.far + shares * (depth.near - depth.far)


def scene_points(depth: Depth, shares: np.ndarray) -> np.ndarray:
    """(rows, columns, 3) float32, x right, y up, z towards the viewer: in millimetres if there is a camera, else pixels.

    `depth` is in pixels of the same size as `shares`.
    """
    rows, columns = shares.shape
    x, y = np.meshgrid(np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32))
    if depth.camera is None:
        return cv2.merge([x - (columns - 1) / 2, (rows - 1) / 2 - y, shares * depth.relief])
    distance, camera = in_unit(depth, shares), depth.camera
    pitch = distance / camera.focal_length
    return cv2.merge([(x - camera.x) * pitch, (camera.y - y) * pitch, -distance])


def slopes(values: np.ndarray, tear: float, reach: float) -> list[np.ndarray]:
    """The change per pixel across and down, averaged over a Gaussian of this `reach`, leaving out steps that are tears."""
    found = []
    for taps in (np.array([[0, -1, 1]]), np.array([[0], [-1], [1]])):
        steps = cv2.filter2D(values, -1, taps.astype(np.float32), borderType=cv2.BORDER_REPLICATE)
        whole = (abs(steps) < tear).astype(np.float32)
        whole[(slice(None), -1) if len(taps) == 1 else -1] = 0
        found.append(cv2.GaussianBlur(steps * whole, (0, 0), reach) / (cv2.GaussianBlur(whole, (0, 0), reach) + 1e-4))
    return found


def surface_normals(depth: Depth, shares: np.ndarray, reach: float) -> np.ndarray:
    """(rows, columns, 3) float32 unit normals of the surface through `scene_points`."""
    across, down = slopes(shares, depth.tear / 2, reach)
    if depth.camera is None:
        parts = [-across * depth.relief, down * depth.relief, np.ones_like(shares)]
    else:
        # Over the image, a plane's inverse distance is linear, and its three coefficients are the plane's normal.
        camera, span = depth.camera, max(depth.far / depth.near - 1, 1e-6)
        x, y = np.arange(shares.shape[1], dtype=np.float32), np.arange(len(shares), dtype=np.float32)[:, None]
        facing = 1 / span + shares - across * (x - camera.x) - down * (y - camera.y)
        parts = [-across * camera.focal_length, down * camera.focal_length, facing]
    length = np.sqrt(parts[0] ** 2 + parts[1] ** 2 + parts[2] ** 2) + 1e-9
    return cv2.merge([part / length for part in parts])
