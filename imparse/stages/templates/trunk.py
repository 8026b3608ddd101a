"""The trunk's features as one more kind of patch."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.stages.features.stage import run_trunk

from .figures import cells_of
from .responses import Maps
from .statistics import statistics, unit

MARGIN = 0.14
"""What a close look shows around its object, on each side, as a share of the object's size."""
CLOSE_PATCHES = 81
_FULL_COSINE = 0.75  # where the response saturates; objects of one kind seldom agree better


class Seen(NamedTuple):
    """What the trunk shows of a box of the image."""

    tokens: Maps
    """Whitened unit features."""
    cells: Maps
    """For `figure_at`."""


def seen_in(patches: np.ndarray, box: np.ndarray, close: bool = False) -> Seen:
    natural = statistics()
    flat = patches.reshape(-1, patches.shape[2])[:, -len(natural.whitening) :]
    features = unit((flat - natural.means[int(close)]) @ natural.whitening)
    pitch = box[2:] / patches.shape[1::-1]
    return Seen(Maps(features.T.reshape(-1, *patches.shape[:2]), box[:2] + pitch / 2, pitch), cells_of(patches, box))


def surroundings(rgb: np.ndarray, box: np.ndarray, share: float = MARGIN) -> tuple[np.ndarray, np.ndarray]:
    """The pixels in and around a box, and the box that they fill. The image's rim continues."""
    margin = share * box[2:].prod() ** 0.5
    last = np.array(rgb.shape[1::-1])
    low = np.minimum(np.rint(box[:2] + 0.5 - margin), last - 1).astype(int)
    high = np.maximum(np.rint(box[:2] + 0.5 + box[2:] + margin), np.maximum(low, 0) + 1).astype(int)
    left, top = np.maximum(-low, 0)
    right, bottom = np.maximum(high - last, 0)
    inside = rgb[low[1] + top : high[1], low[0] + left : high[0]]
    return cv2.copyMakeBorder(inside, top, bottom, left, right, cv2.BORDER_REPLICATE), np.r_[low - 0.5, high - low]


def close_look(rgb: np.ndarray, box: np.ndarray, mirrored: bool = False) -> Seen:
    """The features of an object's surroundings alone, so at the same scale whatever its size."""
    window, filled = surroundings(rgb, box)
    order = slice(None, None, -1 if mirrored else 1)
    patches = run_trunk(np.ascontiguousarray(window[:, order]), CLOSE_PATCHES).patches[:, order]
    return seen_in(patches, filled, close=True)


def saturated(cosines: np.ndarray) -> np.ndarray:
    """A trunk patch's response."""
    return (cosines / _FULL_COSINE).clip(0, 1)


def trunk_responses(tokens: Maps, prototypes: np.ndarray) -> Maps:
    """A map for each prototype."""
    return tokens._replace(values=saturated(np.tensordot(prototypes, tokens.values, 1)))
