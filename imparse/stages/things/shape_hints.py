"""Hints in a picture whose things are shapes: they join and part regions, and cut one only if they must."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from imparse.geometry.rasters import at_points

from .pointing import Pointer, distances, enforce

_BOXED = 0.7  # a hinted box takes the shapes that have this share inside it


def hinted_shapes(shapes: np.ndarray, regions: np.ndarray, pointers: Sequence[Pointer]) -> np.ndarray:
    """The label image of the shapes, in which the hinted things have the numbers after theirs."""
    things, first = shapes.copy(), int(shapes.max()) + 1
    for number, pointer in enumerate(pointers, first):
        allowed, picked = pointer.window(shapes.shape), at_points(shapes, pointer.points)
        if pointer.box is not None:
            inside = np.bincount(shapes[allowed], minlength=first) / np.maximum(np.bincount(shapes.ravel()), 1)
            picked = np.r_[picked, np.flatnonzero(inside > _BOXED)]
        mask = np.isin(shapes, picked) & allowed & (regions > 0)
        outside = pointer.outside[at_points(mask, pointer.outside)]
        if len(outside):
            mask &= _nearer(regions, mask, pointer.points, outside)
        things[mask] = number
    enforce(things, pointers, range(first, first + len(pointers)))
    return things


def _nearer(regions: np.ndarray, mask: np.ndarray, points: np.ndarray, outside: np.ndarray) -> np.ndarray:
    """Each region goes whole to the side of the point in it, or else to the nearer side. One with both kinds is cut."""
    own, other = (np.isin(regions, at_points(regions, some)) for some in (points, outside))
    nearer = distances(points, regions.shape) <= distances(outside, regions.shape) if len(points) else ~other
    votes = np.bincount(regions[mask], nearer[mask] - 0.5, regions.max() + 1)[regions] > 0
    return np.where(own & other, nearer, own | (votes & ~other))
