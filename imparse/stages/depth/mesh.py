"""The visible surface as triangles, torn where one thing hides another."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from imparse.document.depth import Depth

from .maps import scene_points, shares_of


class Mesh(NamedTuple):
    points: np.ndarray
    """(n, 3) float32, as `scene_points` gives them."""
    colours: np.ndarray
    """(n, 3) uint8."""
    faces: np.ndarray
    """(m, 3) int32, anticlockwise as the viewer sees them."""


def scene_mesh(depth: Depth, nearness: np.ndarray, rgb: np.ndarray, most: int) -> Mesh:
    """A grid of at most about `most` of the opaque pixels. `depth` is at the working size."""
    stride, shares = math.ceil((nearness.size / most) ** 0.5), shares_of(nearness)
    grid = np.s_[::stride, ::stride]
    points, shares, opaque = scene_points(depth, shares)[grid], shares[grid], nearness[grid] > 0
    number = (opaque.cumsum(dtype=np.int32) - 1).reshape(opaque.shape)
    faces = []
    for corners in (np.s_[:-1, :-1], np.s_[1:, :-1], np.s_[:-1, 1:]), (np.s_[:-1, 1:], np.s_[1:, :-1], np.s_[1:, 1:]):
        a, b, c = (shares[corner] for corner in corners)
        whole = np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c) <= depth.tear * stride**0.5
        whole &= opaque[corners[0]] & opaque[corners[1]] & opaque[corners[2]]
        faces.append(np.stack([number[corner][whole] for corner in corners], 1))
    return Mesh(points[opaque], rgb[grid][opaque], np.concatenate(faces))
