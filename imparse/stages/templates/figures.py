"""Figure and ground: how far the object reaches on which a template has matched.

The trunk's patches say what an object is, so a piece of it matches about as well as the whole, and no lattice fits every pose.
A small network, which knows no kinds, places each quarter of a patch in a space where those of one object lie close together.
"""

from __future__ import annotations

import cv2
import numpy as np

from .poses import hull
from .responses import Maps
from .statistics import statistics

CELLS = 2
"""Along each side of a patch."""
_FINER = 2  # the log odds are enlarged so much before they are cut
_CUT = -0.8  # log odds; under 0, since a thin limb covers less than half of its cells
_ROUNDS = 3  # of mean shift, which leads from a seed on several objects to one of them


def cells_of(patches: np.ndarray, box: np.ndarray) -> Maps:
    """For each cell of the patches that cover a box: the most log odds that it can have, and then its place in that space."""
    hidden, output = statistics().figure_hidden, statistics().figure_output
    values = (patches.reshape(-1, patches.shape[2]) @ hidden[:-1] + hidden[-1]).clip(0) @ output[:-1] + output[-1]
    rows, columns = patches.shape[:2]
    values = values.reshape(rows, columns, CELLS, CELLS, -1).transpose(4, 0, 2, 1, 3).reshape(-1, rows * CELLS, columns * CELLS)
    pitch = box[2:] / values.shape[:0:-1]
    return Maps(values, box[:2] + pitch / 2, pitch)


def inside(maps: Maps, polygon: np.ndarray) -> np.ndarray:
    """1 at the sites within a convex polygon, and 0 elsewhere."""
    corners = np.rint(maps.sites(polygon) * 16).astype(np.int32)
    return cv2.fillConvexPoly(np.zeros(maps.values.shape[1:], np.float32), corners, 1, shift=4)


def mean_response(responses: Maps, polygon: np.ndarray) -> float:
    """Within a polygon, of whichever of a template's patches responds most."""
    within = inside(responses, polygon)
    return float((within * responses.values.max(0)).sum() / max(within.sum(), 1))


def figure_at(cells: Maps, responses: Maps, polygon: np.ndarray) -> np.ndarray | None:
    """The convex hull of the object that responds within a polygon, or None if no object stands out there."""
    seed = inside(cells, polygon) * cv2.resize(responses.values.max(0), None, fx=CELLS, fy=CELLS) ** 2
    if not seed.any():
        return None
    weights = seed
    for _ in range(_ROUNDS):
        centre = np.tensordot(cells.values[1:], weights / weights.sum())
        log_odds = cells.values[0] - ((cells.values[1:] - centre[:, None, None]) ** 2).sum(0)
        weights = seed * np.exp(log_odds.clip(-20, 0))
    log_odds, seed = (cv2.resize(plane, None, fx=_FINER, fy=_FINER) for plane in (log_odds, seed))
    figure = log_odds > _CUT
    pieces = cv2.connectedComponents(figure.view(np.uint8))[1]
    held = np.bincount(pieces.ravel(), (seed * figure).ravel())
    if not held.any():
        return None
    points = hull(np.argwhere(pieces == held.argmax())[:, ::-1])
    corners = hull((points[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]).reshape(-1, 2))
    return cells.origin + cells.pitch * (corners / _FINER - 0.5)
