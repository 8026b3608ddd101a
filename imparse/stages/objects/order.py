"""Reading order, on a page that may be turned and may have columns."""

from __future__ import annotations

import numpy as np

from imparse.document.objects import Object

_PROSE = 8  # a line of running text is at least this many times as long as high; a table's cells are shorter
_COLUMN = 4  # so many long lines, each with another beside it, make a column
_AGREED = 0.7  # the length of the lines' mean direction from which a page counts as turned as a whole


def in_reading_order(found: list[Object]) -> list[Object]:
    """Column by column where there is prose, and otherwise row by row, as the page looks when its text is upright."""
    way = _way(found)
    upright = [entry.polygon @ np.array([[way[0], -way[1]], [way[1], way[0]]]) for entry in found]
    boxes = np.reshape([(*polygon.min(0), *polygon.max(0)) for polygon in upright], (-1, 4))
    return [found[index] for index in _ordered(boxes, np.arange(len(found)))]


def _way(found: list[Object]) -> np.ndarray:
    """The unit vector along which the text runs. Upright rows are the default, and hold for lines that disagree."""
    ways = np.reshape([entry.polygon[1] - entry.polygon[0] for entry in found if entry.text], (-1, 2))
    total = ways.sum(0)
    return total / np.hypot(*total) if np.hypot(*total) > _AGREED * np.hypot(*ways.T).sum() else np.array([1.0, 0.0])


def _ordered(boxes: np.ndarray, indices: np.ndarray) -> list[int]:
    """Boxes are left, top, right and bottom. A line across a gutter, such as a heading, ends the columns above it."""
    gutter = _gutter(boxes[indices])
    if gutter is None:
        return _by_rows(boxes, indices)
    left, top, right, _ = boxes[indices].T
    side = np.where(right <= gutter, 1, np.where(left >= gutter, 2, 0))
    blocks = 3 * np.searchsorted(np.sort(top[side == 0]), top, "right") + side
    return [index for block in np.unique(blocks) for index in _ordered(boxes, indices[blocks == block])]


def _gutter(boxes: np.ndarray) -> float | None:
    """The x that most often lies between a long line and its long neighbour to the right, if that makes a column."""
    is_long = boxes[:, 2] - boxes[:, 0] > _PROSE * (boxes[:, 3] - boxes[:, 1])
    left, top, right, bottom = boxes[is_long].T
    if len(left) < max(2 * _COLUMN, len(boxes) / 2):
        return None
    is_beside = (left > right[:, None]) & (top < bottom[:, None]) & (bottom > top[:, None])
    neighbour = np.where(is_beside, left, np.inf).min(1)
    has_one = np.isfinite(neighbour)
    votes = ((right[has_one] < left[:, None]) & (left[:, None] <= neighbour[has_one])).sum(1)
    return float(left[votes.argmax()]) if votes.max() >= _COLUMN else None


def _by_rows(boxes: np.ndarray, indices: np.ndarray) -> list[int]:
    middles = boxes[:, 1::2].mean(1)
    rows: list[list[int]] = []
    for index in sorted(indices.tolist(), key=lambda index: middles[index]):
        if not rows or boxes[index, 1] > middles[rows[-1][0]]:
            rows.append([])
        rows[-1].append(index)
    return [index for row in rows for index in sorted(row, key=lambda index: boxes[index, 0])]
