"""The learned shape prior: how likely a thing is to go on behind what covers it, from the silhouettes alone."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.runtime.networks import network

from .cutouts import Window

CELLS = 48  # along each side of the network's window
_MARGIN = 0.35  # of the visible part's longer side: the farthest that a thing may go on beyond its box


def window_of(box: tuple[int, ...], shape: tuple[int, ...]) -> Window:
    """Where the hidden parts may lie, given the x, y, width and height of what shows."""
    left, top, width, height = box
    margin = round(_MARGIN * max(width, height)) + 1
    rows = slice(max(top - margin, 0), min(top + height + margin, shape[0]))
    return rows, slice(max(left - margin, 0), min(left + width + margin, shape[1]))


def shares(mask: np.ndarray) -> np.ndarray:
    """How much of each of the window's cells a mask fills."""
    return cv2.resize(mask.view(np.uint8) * np.uint8(255), (CELLS, CELLS), interpolation=cv2.INTER_AREA) / np.float32(255)


def hidden_chances(shown: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """For each pixel of a window, the probability that the thing which shows there goes on behind the cover."""
    covered = shares(cover)
    (logits,) = network("completion").run(None, {"silhouettes": np.stack([shares(shown), covered])[None]})
    # Only covered cells were trained, so the others must not leak into the interpolation.
    cells = cv2.GaussianBlur(np.dstack([covered / (1 + np.exp(-logits[0, 0].clip(-20, 20))), covered]), (3, 3), 0.6)
    pixels = cv2.resize(cells, shown.shape[::-1], interpolation=cv2.INTER_LINEAR)
    return cover * pixels[..., 0] / (pixels[..., 1] + 1e-6)
