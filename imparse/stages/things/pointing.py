"""Hints of things in working pixels, and making sure that they hold."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imparse.document.hints import ThingHint, said
from imparse.document.units import Frame
from imparse.errors import InputError
from imparse.geometry.rasters import at_points

_REACH = 0.012  # of the picture's side: so much around a point goes with it, if its pixel has to change hands


@dataclass(frozen=True)
class Pointer:
    points: np.ndarray
    """(n, 2) whole x and y, on the thing."""
    outside: np.ndarray
    """Those off it, the other hints' points among them."""
    box: np.ndarray | None
    """Left, top, right and bottom, as shares of the image."""
    name: str | None

    def window(self, shape: tuple[int, ...]) -> np.ndarray:
        """Which pixels of an image of this shape the box allows."""
        left, top, right, bottom = (np.array([0, 0, 1, 1]) if self.box is None else self.box) * np.tile(shape[1::-1], 2)
        allowed = np.zeros(shape[:2], bool)
        allowed[int(top) : max(round(bottom), int(top) + 1), int(left) : max(round(right), int(left) + 1)] = True
        return allowed


def working_pixels(points: Sequence[Sequence[float]], frame: Frame) -> np.ndarray:
    places = (np.array(points, float).reshape(-1, 2) + 0.5) / frame.scale - 0.5
    return np.rint(places).astype(int).clip(0, np.subtract(frame.working, 1))


def pointers_of(hints: Sequence[ThingHint], frame: Frame, opaque: np.ndarray) -> list[Pointer]:
    pointers = []
    for hint in hints:
        others = [point for other in hints if other is not hint for point in other.points]
        points, outside = working_pixels(hint.points, frame), working_pixels(hint.outside + others, frame)
        for point, pixel in zip(hint.points, points, strict=True):
            if not at_points(opaque, pixel):
                raise InputError(f"the hinted point {said(point)} lies on a transparent pixel")
            if (outside == pixel).all(1).any():
                raise InputError(f"the hinted point {said(point)} is too close to another; raise --working-size")
        corners = None if hint.box is None else np.r_[hint.box[:2], np.add(hint.box[:2], hint.box[2:])] + 0.5
        box = None if corners is None else (corners / np.tile(frame.full, 2)).clip(0, 1)
        pointers.append(Pointer(points, outside, box, hint.name))
    return pointers


def distances(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From each pixel to the nearest of some points, as a share of the picture's side."""
    x, y = np.arange(shape[1], dtype=np.float32), np.arange(shape[0], dtype=np.float32)[:, None]
    nearest = np.full(shape[:2], np.inf, np.float32)
    for across, down in points.tolist():
        np.minimum(nearest, (x - across) ** 2 + (y - down) ** 2, out=nearest)
    return np.sqrt(nearest / (shape[0] * shape[1]))


def enforce(things: np.ndarray, pointers: Sequence[Pointer], numbers: Sequence[int]) -> None:
    """Change the few pixels of a label image that still go against the hints, whose things have these numbers."""
    reach = max(_REACH, 1.5 / things.size**0.5)
    for pointer, number in zip(pointers, numbers, strict=True):
        allowed = pointer.window(things.shape)
        things[(things == number) & ~allowed] = 0
        wrong = pointer.outside[at_points(things, pointer.outside) == number]
        if len(wrong):
            things[
                (things == number) & (distances(wrong, things.shape) < np.minimum(distances(pointer.points, things.shape), reach))
            ] = 0
        missed = pointer.points[at_points(things, pointer.points) != number]
        if len(missed):
            near = distances(missed, things.shape) < np.minimum(distances(pointer.outside, things.shape), reach)
            things[near & allowed] = things[missed[:, 1], missed[:, 0]] = number
        if not (things == number).any():  # a box with nothing in it is taken at its word
            things[allowed & ~np.isin(things, numbers) & (distances(pointer.outside, things.shape) > reach)] = number
