"""Hints in a picture whose things are shapes: they join and part regions, and cut one only if they must."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from imparse.geometry.rasters import at_points

from .describing import Whole
from .grouping import recut
from .pointing import Pointer, distances, enforce
from .wholes import Division

_BOXED = 0.7  # a hinted box takes the shapes that have this share inside it


def follow_in_shapes(wholes: list[Whole], regions: np.ndarray, pointers: Sequence[Pointer]) -> Division:
    """The shapes with the hinted things among them. What a hint cuts off and nothing claims is stuff."""
    numbers = np.zeros(regions.max() + 1, np.int32)
    for number, whole in enumerate(wholes, 1):
        numbers[[region for region in whole.regions if region < len(numbers)]] = number
    shapes = numbers[regions]
    hinted = _hinted_shapes(shapes, regions, pointers)
    by_number = [Whole("stuff", [], 1.0), *wholes[: shapes.max()]]
    for pointer in pointers:
        main = by_number[np.bincount(shapes[hinted == len(by_number)], minlength=1).argmax()]
        by_number.append(Whole("thing", [], 1.0, main.subject, pointer.name))
    cut, owners, _, origins = recut(hinted, np.zeros_like(regions), regions, pointers)
    return Division(
        cut, origins, [replace(whole, regions=(np.flatnonzero(owners == n) + 1).tolist()) for n, whole in enumerate(by_number)]
    )


def _hinted_shapes(shapes: np.ndarray, regions: np.ndarray, pointers: Sequence[Pointer]) -> np.ndarray:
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
