"""What the mask head is told about each box: the detector's query, the other things about, and the user's points."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .boxes import areas, overlaps, windows_around

NO_QUERY = -1
_NOWHERE = np.zeros((0, 2))
_RIVAL_SURENESS, _OWN_BOX = 0.5, 0.65  # a query is a rival if it is this sure, and its box's IoU with ours is under that
_POINT_SPREAD = 0.7  # patches


class Queries(NamedTuple):
    """As in `Detections`."""

    chances: np.ndarray
    boxes: np.ndarray
    attention: np.ndarray


class Prompt(NamedTuple):
    """In shares of the image."""

    box: np.ndarray
    query: int = NO_QUERY
    points: np.ndarray = _NOWHERE
    outside: np.ndarray = _NOWHERE


def _covered(boxes: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """(boxes, rows, columns): the share of each cell that lies in each box."""

    def along(axis: int, count: int) -> np.ndarray:
        cells = np.arange(count)
        return (np.minimum(boxes[:, axis + 2, None] * count, cells + 1) - np.maximum(boxes[:, axis, None] * count, cells)).clip(0)

    return (along(1, shape[0])[:, :, None] * along(0, shape[1])[:, None]).astype(np.float32)


def _spots(points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    down, across = (
        (np.arange(count) + 0.5 - points[:, axis, None] * count) ** 2 for axis, count in ((1, shape[0]), (0, shape[1]))
    )
    return 2 * np.exp(-(down[:, :, None] + across[:, None]) / (2 * _POINT_SPREAD**2)).max(0, initial=0)


def _stretched(maps: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    return np.array([cv2.resize(one, shape[::-1]) for one in maps], np.float32).reshape(-1, *shape)


def _strongest(weights: np.ndarray, maps: np.ndarray) -> np.ndarray:
    return (weights.astype(np.float32)[:, :, None, None] * maps).max(1, initial=0)


def encode(prompts: Sequence[Prompt], queries: Queries, shape: tuple[int, int]) -> dict[str, np.ndarray]:
    """The head's inputs for each prompt, on a grid of patches of this shape.

    The "marks" are the box, where its query looked, where its rivals did, the points on and off it, and the boxes of the smaller
    and of the larger rivals.
    """
    boxes, asked = np.array([one.box for one in prompts]), np.array([one.query for one in prompts])
    used, sureness = (asked != NO_QUERY).astype(np.float32), 1 - queries.chances[:, -1]
    rivals = np.flatnonzero(sureness > _RIVAL_SURENESS)
    own, others = (
        np.log1p(queries.attention[rows].astype(np.float32) * queries.attention[0, 0].size) for rows in (asked, rivals)
    )
    own *= used[:, None, None, None]
    weights = sureness[rivals] ** 2 * (overlaps(boxes, queries.boxes[rivals]) < _OWN_BOX)
    smaller, covered = areas(queries.boxes[rivals]) < areas(boxes)[:, None], _covered(queries.boxes[rivals], shape)
    marks = [
        _covered(boxes, shape),
        _stretched(own.mean(1), shape),
        _strongest(weights, _stretched(others.mean(1), shape)),
        np.array([_spots(one.points, shape) for one in prompts]),
        np.array([_spots(one.outside, shape) for one in prompts]),
        _strongest(weights * smaller, covered),
        _strongest(weights * ~smaller, covered),
    ]
    return {
        "windows": windows_around(boxes),
        "attention": own,
        "marks": np.stack(marks, 1, dtype=np.float32),
        "kinds": (queries.chances[asked] * used[:, None]).astype(np.float32),
    }
