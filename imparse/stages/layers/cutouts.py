"""Surfaces as hard-edged pixels, for pictures. The exports' soft layers are made in `export/cutting`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from imparse.document.layers import Surface
from imparse.geometry.rasters import fill

from .contours import unit_of
from .infill import filled

Window = tuple[slice, slice]


class Cutout(NamedTuple):
    surface: Surface
    window: Window
    rgba: np.ndarray


def window_around(rings: Sequence[np.ndarray]) -> tuple[Window, np.ndarray]:
    """The rows and columns that hold the rings, and the x and y of their top left pixel."""
    left, top, width, height = cv2.boundingRect(np.concatenate(rings).clip(0).astype(np.float32))
    return np.s_[top : top + height + 1, left : left + width + 1], np.array([left, top])


def visible_surfaces(regions: np.ndarray, surfaces: Sequence[Surface]) -> np.ndarray:
    """The id of the surface that shows at each pixel of a region label image. Illusory surfaces show too."""
    owners, ranks = np.zeros(regions.max() + 1, np.int32), _ranks(surfaces)
    for surface in surfaces:
        owners[[region for region in surface.regions if region < len(owners)]] = surface.id
    visible = owners[regions]
    for surface in surfaces:
        if not surface.regions:
            window, inside = _inside(surface, visible)
            visible[window][inside & (ranks[visible[window]] < surface.rank) & (visible[window] > 0)] = surface.id
    return visible


def cutouts(rgb: np.ndarray, visible: np.ndarray, surfaces: Sequence[Surface], rim: bool = True) -> Iterator[Cutout]:
    """Each surface, from back to front, with its hidden part filled. Stacked, they give back `rgb`.

    Without the `rim`, the pixels next to an occluder, which carry a trace of its colour, are filled too.
    """
    ranks, unit = _ranks(surfaces), unit_of(visible)
    for surface in sorted(surfaces, key=lambda surface: surface.rank):
        window, inside = _inside(surface, visible)
        shown, hidden = visible[window] == surface.id, inside & (ranks > surface.rank)[visible[window]]
        renewed = hidden if rim else cv2.dilate(hidden.view(np.uint8), None, iterations=round(2 * unit)) > 0
        rgba = cv2.cvtColor(filled(rgb[window], shown & ~renewed, renewed, unit).rgb, cv2.COLOR_RGB2RGBA)
        yield Cutout(surface, window, cv2.bitwise_and(rgba, rgba, mask=(shown | hidden).view(np.uint8)))


def _ranks(surfaces: Sequence[Surface]) -> np.ndarray:
    ranks = np.full(max((surface.id for surface in surfaces), default=0) + 1, -1)
    ranks[[surface.id for surface in surfaces]] = [surface.rank for surface in surfaces]
    return ranks


def _inside(surface: Surface, labels: np.ndarray) -> tuple[Window, np.ndarray]:
    window, corner = window_around(surface.outline)
    return window, fill(labels[window].shape, [ring - corner for ring in surface.outline])
