"""The scene's mesh seen from the side."""

from __future__ import annotations

import math

import cv2
import numpy as np

from imparse.image import resized
from imparse.pipeline.view import View
from imparse.runtime.kernel import kernel
from imparse.stages.depth.mesh import scene_mesh

from .canvas import blank

TURN, TILT = 25, 8  # degrees by which the eye moves to the left and up
_MOST = 500_000  # vertices
_FINE = 2_000_000  # pixels up to which the picture is drawn at twice its size, for antialiasing
_BACKDROP = (236, 238, 242)


def side_view(view: View) -> np.ndarray:
    """At the working size, in the image's colours: in perspective if the camera is known, else in parallel projection."""
    depth, (width, height) = view.part("depth"), view.frame.working
    mesh = scene_mesh(depth, view.maps["nearness.png"], view.image.rgb, _MOST)
    fine = 2 if 4 * width * height <= _FINE else 1
    picture = blank((height * fine, width * fine), _BACKDROP)
    if len(mesh.faces):
        nearest = np.full(picture.shape[:2], -np.inf, np.float32)
        _rasterise(
            _fitted(_turned(mesh.points, depth.camera is not None), picture.shape), mesh.colours, mesh.faces, nearest, picture
        )
    return resized(picture, (width, height))


def _turned(points: np.ndarray, perspective: bool) -> np.ndarray:
    """x across, y down and nearness, for an eye that has circled the middle of the scene."""
    turn, tilt = (cv2.Rodrigues(np.radians(axis))[0] for axis in ([0.0, TURN, 0.0], [TILT, 0.0, 0.0]))
    middle = np.array([0, 0, np.median(points[:, 2])], np.float32)
    turned = (points - middle) @ (np.diag([1, -1, 1]) @ tilt @ turn).T.astype(np.float32)
    if perspective:
        turned[:, :2] /= np.maximum(1.3 + turned[:, 2:] / middle[2], 0.05)
    return turned


def _fitted(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The points scaled and shifted so that nearly all lie in a picture of this shape."""
    low, high = np.percentile(points[:: len(points) // 20_000 + 1], [0.1, 99.9], axis=0)
    zoom = 0.94 * (np.array(shape[1::-1]) / (high - low + 1e-6)[:2]).min()
    return ((points - (low + high) / 2) * zoom + [(shape[1] - 1) / 2, (shape[0] - 1) / 2, 0]).astype(np.float32)


@kernel
def _rasterise(points: np.ndarray, colours: np.ndarray, faces: np.ndarray, nearest: np.ndarray, picture: np.ndarray) -> None:
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        ax, ay, bx, by, cx, cy = points[a, 0], points[a, 1], points[b, 0], points[b, 1], points[c, 0], points[c, 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        for y in range(max(math.ceil(min(ay, by, cy)), 0), min(math.floor(max(ay, by, cy)) + 1, len(nearest))):
            for x in range(max(math.ceil(min(ax, bx, cx)), 0), min(math.floor(max(ax, bx, cx)) + 1, nearest.shape[1])):
                u, v = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area, ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                z = (1 - u - v) * points[a, 2] + u * points[b, 2] + v * points[c, 2]
                if u >= -1e-4 and v >= -1e-4 and u + v <= 1 + 1e-4 and z > nearest[y, x]:
                    nearest[y, x] = z
                    for k in range(3):
                        picture[y, x, k] = (1 - u - v) * colours[a, k] + u * colours[b, k] + v * colours[c, k] + 0.4
