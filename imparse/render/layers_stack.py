"""The surfaces pulled apart, as panes of glass seen from the side."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from imparse.document.layers import Surface
from imparse.document.units import Frame
from imparse.geometry.polylines import arc_lengths
from imparse.image import resized
from imparse.stages.layers.cutouts import cutouts

from . import canvas
from .canvas import GREY, VERMILION

_MOST_PANES = 5
_SLANT = 0.28  # how far a pane's edge falls for each pixel across,
_MOST_FALL = 250  # and in all, in pixels, unless the pane is taller: a long strip would make a vast picture


def hidden_contours(surfaces: Sequence[Surface], shape: Sequence[int]) -> list[np.ndarray]:
    """Those that are long enough to dash, and do not just follow the frame."""
    paths = [path for surface in surfaces for path in surface.hidden]
    inner = [path for path in paths if (abs(path + 0.5 - np.divide(shape[::-1], 2)) < np.divide(shape[::-1], 2) - 1).all(1).any()]
    return [path for path in inner if arc_lengths(np.ascontiguousarray(path, float))[-1] > 6 * canvas.pen(shape)]


def draw_stack(rgb: np.ndarray, visible: np.ndarray, surfaces: Sequence[Surface], width: int) -> np.ndarray:
    """A picture of this width. Where there are many ranks, neighbouring ones share a pane."""
    (rows, columns), weight, panes = visible.shape, canvas.pen(visible.shape), _panes(surfaces, visible)
    margin = 12 * weight
    across = min((width - 2 * margin) / (0.86 * len(panes) + 0.14), 0.75 * columns)
    down = min(across / columns / 0.66, 1) * rows
    size = (max(round(across), 1), max(round(down), 1))
    small = Frame(size, (columns, rows))
    cut = cutouts(resized(rgb, size), _shrunk(visible, size), small.to_full(list(surfaces)), rim=False)
    sheets, pane_of = np.zeros((len(panes), size[1], size[0], 4), np.uint8), {s.id: i for i, p in enumerate(panes) for s in p}
    for surface, window, rgba in cut:
        np.copyto(sheets[pane_of[surface.id]][window], rgba, where=rgba[..., 3:] > 0)
    fall = min(_SLANT * size[0], max(size[1], _MOST_FALL))
    picture = canvas.blank((round(size[1] + fall + 3 * margin), width))
    for sheet, pane, left in zip(sheets, panes, np.linspace(margin, width - margin - size[0], len(panes)), strict=True):
        slant, corner = np.array([[1, 0], [fall / size[0], 1]]), np.array([int(left), margin])
        frame = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size - 0.5
        _lay(picture[:, int(left) : int(left) + size[0]], sheet, np.c_[slant, [0, margin]])
        rings, paths = [ring for surface in pane for ring in surface.outline], hidden_contours(pane, visible.shape)
        rings, paths = ([((line + 0.5) * small.scale - 0.5) @ slant.T + corner for line in lines] for lines in (rings, paths))
        canvas.lines(picture, [frame @ slant.T + corner, *rings], GREY, 1, closed=True)
        canvas.dashed(picture, paths, VERMILION, 1.6 * weight)
        low, high = min(surface.rank for surface in pane), max(surface.rank for surface in pane)
        label = f"rank {low}" if low == high else f"ranks {low} to {high}"
        canvas.write(picture, label, (left + size[0] / 2, picture.shape[0] - margin), 11 * weight, centred=True)
    return picture


def _shrunk(labels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)


def _panes(surfaces: Sequence[Surface], visible: np.ndarray) -> list[list[Surface]]:
    """The surfaces by rank, with the two neighbouring ranks that would hide least of each other joined until few are left."""
    ranks = sorted({surface.rank for surface in surfaces})
    panes = [[surface for surface in surfaces if surface.rank == rank] for rank in ranks]
    counts = np.bincount(visible[::2, ::2].ravel(), minlength=max((surface.id for surface in surfaces), default=0) + 1)
    while len(panes) > _MOST_PANES:
        areas = np.array([counts[[surface.id for surface in pane]].sum() for pane in panes], float)
        i = int((areas[1:] * areas[:-1]).argmin())
        panes[i : i + 2] = [panes[i] + panes[i + 1]]
    return panes


def _lay(strip: np.ndarray, sheet: np.ndarray, matrix: np.ndarray) -> None:
    """Lay a sheet of faint glass, with its surfaces, over a strip of the picture."""
    glass = cv2.merge([np.full(sheet.shape[:2], value, np.uint8) for value in (42, 45, 50, 56)])
    paint = cv2.warpAffine(cv2.copyTo(sheet, sheet[..., 3].copy(), glass), matrix, strip.shape[1::-1])
    clear = cv2.cvtColor(255 - paint[..., 3], cv2.COLOR_GRAY2RGB)
    strip[:] = cv2.add(cv2.multiply(strip, clear, scale=1 / 255), cv2.cvtColor(paint, cv2.COLOR_RGBA2RGB))
