"""Relative depth from one photo (7.4): the learned map, cut at the surfaces' outlines and made to agree with their order."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.layers import Layers
from imparse.geometry.graphs import contacts
from imparse.geometry.rasters import at_points
from imparse.runtime.kernel import kernel

_LEAST_STEP = 0.02  # in log disparity: how much nearer a surface is, along their border, than one that it hides
_MOST_SHIFT = 0.35  # by which a surface is moved for that
_BEND = 0.12  # of the picture's side: how far from the border two surfaces bend for it; set on rooms kept aside
_PURE = 0.9  # the share of a cell's surroundings that one surface must have for the cell to speak for it
_BEYOND = 0.15  # how much farther the sky is than anything else
_GROUND = 1.0  # without the learned map: the rise in log disparity from the top of a photo to its bottom
Borders = dict[tuple[int, int], np.ndarray]
"""For two surfaces that touch, (n, 2) flat indices of the pixels that face each other, in the order of the key."""


def from_layers(
    layers: Layers, surfaces: np.ndarray, log_disparity: np.ndarray | None, sky: list[int], flat: bool, fronts: np.ndarray
) -> np.ndarray:
    """Nearness as float32, from 0 at the farthest place and on transparent pixels to 1 at the nearest.

    `surfaces` holds the visible ids, and `sky` some of them. A `flat` picture has no slopes, only a step for each rank.
    Without a learned map, lower is nearer, and a surface that hides another is as near as its foot.
    `fronts` are the user's pairs of points.
    """
    surfaces = np.ascontiguousarray(surfaces, np.int32)
    shown = surfaces > 0
    if flat or not shown.any():
        ranks = np.zeros(max([surfaces.max(), *(surface.id for surface in layers.surfaces)]) + 1, np.float32)
        ranks[[surface.id for surface in layers.surfaces]] = [surface.rank for surface in layers.surfaces]
        nearness = ranks[surfaces]
    else:
        field = _by_rows(layers, surfaces) if log_disparity is None else _cut(log_disparity, surfaces)
        borders = _borders(surfaces)
        if log_disparity is not None:
            _open_steps(layers, surfaces, borders, field)
        field += _shifts(layers, surfaces, borders, field, fronts)[surfaces]
        if (is_sky := np.isin(surfaces, np.setdiff1d(sky, at_points(surfaces, fronts[:, 0])))).any() and (shown & ~is_sky).any():
            field[is_sky] = field[shown & ~is_sky].min() - _BEYOND
        nearness = np.exp(field)
    if not shown.any() or np.ptp(nearness[shown]) < 1e-6:
        return shown * np.float32(0.5)
    return (nearness - nearness[shown].min()) / np.ptp(nearness[shown]) * shown


def _by_rows(layers: Layers, surfaces: np.ndarray) -> np.ndarray:
    rows = np.linspace(0, _GROUND, len(surfaces), dtype=np.float32)[:, None].repeat(surfaces.shape[1], 1)
    feet = np.zeros(max([surfaces.max(), *(surface.id for surface in layers.surfaces)]) + 1, np.float32)
    feet[surfaces.ravel()] = rows.ravel()  # the last pixel of each is its lowest
    standing = np.isin(surfaces, [pair.front for pair in layers.occludes])
    return np.where(standing, (feet[surfaces] + rows) / 2, rows)


def _cut(log_disparity: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """The map at each pixel, from cells well inside its own surface, so that it breaks exactly at outlines."""
    rows, columns = log_disparity.shape
    fine = cv2.resize(surfaces, (3 * columns, 3 * rows), interpolation=cv2.INTER_NEAREST_EXACT)
    owners = np.ascontiguousarray(fine[1::3, 1::3])
    around = np.lib.stride_tricks.sliding_window_view(np.pad(fine, 2, "edge"), (7, 7))[::3, ::3]
    purity = (around == owners[..., None, None]).mean((2, 3))
    trust = np.where(purity > _PURE, 1.0, 0.05 * purity**4)
    return _spread(np.ascontiguousarray(log_disparity, np.float64), owners, trust, surfaces)


@kernel
def _spread(field: np.ndarray, owners: np.ndarray, trust: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """A pixel with no cell of its own surface nearby takes the others'."""
    rows, columns = surfaces.shape
    result = np.empty((rows, columns), np.float32)
    for row in range(rows):
        y = (row + 0.5) * field.shape[0] / rows - 0.5
        for column in range(columns):
            x = (column + 0.5) * field.shape[1] / columns - 0.5
            total, mass = 0.0, 1e-30
            for i in range(max(int(y + 1) - 3, 0), min(int(y + 1) + 3, field.shape[0])):
                for j in range(max(int(x + 1) - 3, 0), min(int(x + 1) + 3, field.shape[1])):
                    bell = (9 - (y - i) ** 2) * (9 - (x - j) ** 2) / 81
                    share = (trust[i, j] if owners[i, j] == surfaces[row, column] else 1e-9) * (bell * bell) ** 2
                    total += share * field[i, j]
                    mass += share
            result[row, column] = total / mass
    return result


def _borders(surfaces: np.ndarray) -> Borders:
    pairs, cracks, edge_of = contacts(surfaces)
    by_edge = np.split(cracks[np.argsort(edge_of, kind="stable")], np.bincount(edge_of).cumsum()[:-1])
    borders = {}
    for (first, second), sides in zip(pairs.tolist(), by_edge, strict=False):
        borders[first, second] = np.where(surfaces.ravel()[sides[:, :1]] == first, sides, sides[:, ::-1])
        borders[second, first] = borders[first, second][:, ::-1]
    return borders


def _rise(field: np.ndarray, sides: np.ndarray) -> float:
    return float((field.ravel()[sides[:, 0]] - field.ravel()[sides[:, 1]]).mean())


def _open_steps(layers: Layers, surfaces: np.ndarray, borders: Borders, field: np.ndarray) -> None:
    """Where the map lacks the step of an occlusion, bend both surfaces apart near their border, in place.

    The map is right about the rest of a wall more often than one border is about all of it.
    """
    reach = _BEND * surfaces.size**0.5
    for pair in layers.occludes:
        sides = borders.get((pair.front, pair.back))
        if sides is None or (missing := min(_LEAST_STEP - _rise(field, sides), _MOST_SHIFT)) <= 0:
            continue
        y, x = np.divmod(sides.ravel(), surfaces.shape[1])
        top, left = (max(int(places.min() - reach), 0) for places in (y, x))
        window = np.s_[top : int(y.max() + reach) + 1, left : int(x.max() + reach) + 1]
        away = np.ones(surfaces[window].shape, np.uint8)
        away[y - top, x - left] = 0
        closeness = np.maximum(1 - cv2.distanceTransform(away, cv2.DIST_L2, 5) / reach, 0) ** 2
        signs = (surfaces[window] == pair.front).astype(np.float32) - (surfaces[window] == pair.back)
        field[window] += missing / 2 * signs * closeness


def _shifts(layers: Layers, surfaces: np.ndarray, borders: Borders, field: np.ndarray, fronts: np.ndarray) -> np.ndarray:
    """How far each surface must come forward to lie in front of all that it hides: along their borders, and at hinted points."""
    gaps = {pair: _rise(field, sides) for pair, sides in borders.items()}
    hinted = set()
    for (front, back), (near, far) in zip(at_points(surfaces, fronts).tolist(), at_points(field, fronts).tolist(), strict=True):
        gaps[front, back] = min(gaps.get((front, back), np.inf), near - far)
        hinted.add((front, back))
    ranks, shifts = {surface.id: surface.rank for surface in layers.surfaces}, np.zeros(surfaces.max() + 1, np.float32)
    for pair in sorted(layers.occludes, key=lambda pair: ranks[pair.front]):
        if (pair.front, pair.back) in gaps:
            needed = shifts[pair.back] + _LEAST_STEP - gaps[pair.front, pair.back]
            shifts[pair.front] = max(
                shifts[pair.front], needed if (pair.front, pair.back) in hinted else min(needed, _MOST_SHIFT)
            )
    return shifts
