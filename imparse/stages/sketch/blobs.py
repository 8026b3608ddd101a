"""Blobs: an edge profile turned about a centre."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imparse.geometry.rasters import at_points

from .energy import Costs
from .profiles import Dictionary, Shape, pooled
from .proposals import Proposals

_REACH = 8
_SPOKES = np.linspace(0, np.pi, 6, endpoint=False)
_LEAST_FIT = 2.2  # explained over unexplained variance; the end of a line and the tip of a corner fit worse
_CLEAN_FIT, _CONTOUR = 12.0, 0.12  # the fit that it takes to displace a contour, and the boundary cue that marks one


class Blob(NamedTuple):
    x: float
    y: float
    shape: Shape
    """Its width is the diameter."""
    colours: np.ndarray
    """RGB inside and outside."""


@cache
def _dictionary() -> Dictionary:
    shapes = [Shape(blur, width) for blur in (0.4, 0.9) for width in (2, 3, 4, 5, 6, 7, 8, 10)]
    return Dictionary.of(shapes, [[shape.width / 2] for shape in shapes], abs(np.arange(-_REACH, _REACH + 1.0)))


def pursue_blobs(rgb: np.ndarray, boundary: np.ndarray, proposals: Proposals, costs: Costs) -> list[Blob]:
    """The proposals that save more than a blob costs, best first, leaving out those that overlap a better one."""
    centres, words = proposals.blobs, _dictionary()
    spokes = np.tile(np.stack([np.cos(_SPOKES), np.sin(_SPOKES)], 1), (len(centres), 1))
    bounds = np.arange(len(centres) + 1) * len(_SPOKES)
    means, squares = pooled(rgb, np.repeat(centres, len(_SPOKES), 0), spokes, bounds, 2 * _REACH + 1)
    explained, left = words.variances(means, squares)
    rim = np.array([np.pi * (shape.width / 2 + 3) for shape in words.shapes])
    savings = words.savings(means, squares, costs.texture_floor(at_points(proposals.clutter, centres)))
    best = (explained / (left + 1)).argmax(1)
    crossed = at_points(cv2.dilate(boundary, np.ones((9, 9), np.uint8)), centres) > _CONTOUR
    fitting = explained > np.where(crossed, _CLEAN_FIT, _LEAST_FIT)[:, None] * left
    gains = (costs.fit_weight * savings * rim * fitting)[np.arange(len(best)), best] - costs.nodes[0]
    blobs, taken = [], np.zeros(rgb.shape[:2], bool)
    for i in np.argsort(-gains, kind="stable")[: (gains > 0).sum()]:
        (x, y), shape = centres[i].clip(0, np.array(rgb.shape[1::-1]) - 1).tolist(), words.shapes[best[i]]
        if not taken[round(y), round(x)]:
            reach = round(shape.width / 2) + 1
            taken[max(round(y) - reach, 0) : round(y) + reach + 1, max(round(x) - reach, 0) : round(x) + reach + 1] = True
            colours = np.rint(words.solvers[best[i]] @ means[:, i].T + 128).clip(0, 255).astype(np.int64)
            blobs.append(Blob(round(x, 1), round(y, 1), shape, colours))
    return blobs
