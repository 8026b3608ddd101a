"""Marks: thin dark lines and spots on plain ground, such as handwriting, print, eyes and lips.

They are too short and bent to pay for strokes, but a line drawing cannot do without them.
"""

from __future__ import annotations

import cv2
import numpy as np

from imparse.geometry.polylines import key_points, smoothed
from imparse.geometry.tracing import trace
from imparse.image import Image

# These were set by eye on handwriting, print, portraits and foliage.
_WIDEST = 11  # pixels
_GROUND = 25  # the side of the window whose median is the ground
_FAINT, _CLEAR = 0.09, 0.27  # a mark is this much darker than its ground all along, and this much somewhere
_ABOVE_ROUGHNESS = 2.0, 5.5  # and likewise so many times the ground's own median departure from itself
_NOISE = 1.5  # grey levels that are added to that
_CORE = 0.52  # of the darkness nearby; fainter pixels are left out, which keeps the loops of letters open
_ZOOM = 2  # the axes are traced at this size, for smooth lines
_SPUR = 4  # traced pixels; a shorter branch with a free end is the thinning's own
_TOLERANCE = 0.25  # pixels


def find_marks(image: Image) -> list[np.ndarray]:
    """Their axes, from branch to branch."""
    darkness, mask = _ink(image.grey, image.opaque)
    size = _ZOOM * image.shape[1], _ZOOM * image.shape[0]
    darkness = cv2.GaussianBlur(cv2.resize(darkness, size, interpolation=cv2.INTER_CUBIC), (0, 0), 1.0)
    core = darkness > _CORE * cv2.dilate(darkness, np.ones((2 * _ZOOM + 1,) * 2, np.uint8))
    pixels, starts = trace(core & (cv2.resize(mask.astype(np.float32), size) > 0.4), darkness)
    if len(starts) < 2:
        return []
    tips = pixels[np.stack([starts[:-1], starts[1:] - 1])] @ (1, size[0])
    _, places, arms = np.unique(tips, return_inverse=True, return_counts=True)
    spur = (np.diff(starts) <= _SPUR) & (arms[places].min(0) == 1) & (arms[places].max(0) > 1)
    lines = [smoothed((pixels[starts[i] : starts[i + 1]] + 0.5) / _ZOOM - 0.5, 3) for i in np.flatnonzero(~spur)]
    return [line[key_points(line, _TOLERANCE)] for line in lines if len(line) > 1]


def _ink(grey: np.ndarray, opaque: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How much darker each pixel is than the ground on both its sides, and the pixels of the marks."""
    ground = cv2.medianBlur(grey, _GROUND)
    roughness = cv2.medianBlur(cv2.absdiff(grey, ground), _GROUND) + np.float32(_NOISE)
    closed = cv2.morphologyEx(grey, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_WIDEST, _WIDEST)))
    darkness = np.minimum(closed, ground).astype(np.float32) - grey
    faint, clear = (
        (darkness > share * ground) & (darkness > times * roughness) & opaque
        for share, times in zip((_FAINT, _CLEAR), _ABOVE_ROUGHNESS, strict=True)
    )
    count, pieces = cv2.connectedComponents(faint.view(np.uint8))
    return darkness, (np.bincount(pieces[clear], minlength=count) > 0)[pieces] & faint
