"""Boxes as left, top, right and bottom."""

from __future__ import annotations

import numpy as np

_MARGIN = 0.12  # of a box's side, added all round: a thing may stick out of a proposed box
_LEAST_MARGIN = 0.008  # of the image's side


def windows_around(boxes: np.ndarray) -> np.ndarray:
    """Where the masks are drawn, for boxes in shares of the image."""
    margins = _MARGIN * (boxes[:, 2:] - boxes[:, :2]) + _LEAST_MARGIN
    return np.hstack([boxes[:, :2] - margins, boxes[:, 2:] + margins]).astype(np.float32)


def box_of(mask: np.ndarray) -> np.ndarray:
    """The box of a mask that is not empty, in shares of its size."""
    rows, columns = np.flatnonzero(mask.any(1)), np.flatnonzero(mask.any(0))
    return np.array([columns[0], rows[0], columns[-1] + 1, rows[-1] + 1]) / np.tile(mask.shape[::-1], 2)


def areas(boxes: np.ndarray) -> np.ndarray:
    return (boxes[..., 2:] - boxes[..., :2]).clip(0).prod(-1)


def overlaps(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The IoU of each of the first boxes with each of the second."""
    lows, highs = np.maximum(first[:, None, :2], second[:, :2]), np.minimum(first[:, None, 2:], second[:, 2:])
    common = (highs - lows).clip(0).prod(-1)
    return common / (areas(first)[:, None] + areas(second) - common + 1e-12)
