"""The maps from which every stage draws its proposals."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from imparse.image import Image, resized

from . import filters, network
from .settings import CueSettings

OBJECT_AREA = 481 * 321  # the size of picture in which both sources see whole objects best
_MIRRORED = np.array([-1, 1], np.float32)
_Maps = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Cues:
    """Float32 maps. They are soft, a few pixels wide, and 0 on transparent pixels."""

    boundary: np.ndarray
    """(rows, columns), 0 to 1: how likely a person would draw a boundary here."""
    ridge: np.ndarray
    """(rows, columns), 0 to 1: how likely the axis of a thin dark or bright structure passes here."""
    figure: np.ndarray
    """(rows, columns, 2): near a boundary, its product with a unit (x, y) normal is the log odds that that side is nearer."""
    embedding: np.ndarray
    """(fewer rows, fewer columns, 8), stretched over the image: two places share a region with log odds 3 - distance ** 2."""


def find_cues(image: Image, settings: CueSettings) -> Cues:
    """Measure the cues at the working size and, where that differs much, at the size that shows whole objects.

    Thin structures are read from the working size alone, and what concerns whole objects from the other.
    """
    measure: Callable[[np.ndarray], _Maps] = network.measure if settings.source == "network" else filters.measure
    measure, size = partial(_both_ways, measure) if settings.mirror else measure, image.frame.working
    boundary, ridge, figure, embedding = measure(image.rgb)
    zoom = min((OBJECT_AREA / image.opaque.size) ** 0.5, 2)
    if not 0.8 < zoom < 1.3:
        other, _, figure, embedding = measure(resized(image.rgb, (max(round(size[0] * zoom), 1), max(round(size[1] * zoom), 1))))
        boundary = _blended(boundary, resized(other, size), zoom)
    if not image.opaque.all():
        near = cv2.dilate(image.opaque.view(np.uint8), None, iterations=2)
        boundary, ridge = boundary * near, ridge * image.opaque
    return Cues(boundary, ridge, resized(figure, size), embedding)


def _both_ways(measure: Callable[[np.ndarray], _Maps], rgb: np.ndarray) -> _Maps:
    boundary, ridge, figure, embedding = measure(rgb)
    other = [values[:, ::-1] for values in measure(cv2.flip(rgb, 1))]
    return (boundary + other[0]) / 2, (ridge + other[1]) / 2, (figure + other[2] * _MIRRORED) / 2, (embedding + other[3]) / 2


def _blended(native: np.ndarray, other: np.ndarray, zoom: float) -> np.ndarray:
    """The mean of two scales. A coarse map says how strong a boundary is, but leaves its course to the sharper one."""
    if zoom > 1:
        return (native + other) / 2
    window = np.ones((2 * round(1 / zoom) + 1,) * 2, np.uint8)
    peak, coarse_peak = (cv2.blur(cv2.dilate(values, window), window.shape) for values in (native, other))
    sharpened = coarse_peak * np.minimum(native / (peak + 0.02), 1)
    return 0.35 * native + 0.45 * sharpened + 0.2 * other
