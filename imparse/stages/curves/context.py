"""What lies around a bar: within about 25 pixels, and in the image as a whole."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.geometry.rasters import at_points
from imparse.image import OPPONENT, Image, resized

from .silhouettes import Silhouettes, silhouette_cue

_SHRINK = 4
_WINDOW = 15
_ABUNDANT = (0.03, 0.07)  # shares of the image under a sure cue; few photos reach the first
_PLAIN = 14  # a stroke is plain to see if it differs from its surroundings this many times more than they vary
_PLAIN_CUE = 0.9


class Context:
    def __init__(self, image: Image, ridge: np.ndarray, silhouettes: Silhouettes | None) -> None:
        size = (-(-image.shape[1] // _SHRINK), -(-image.shape[0] // _SHRINK))
        small, coarse = cv2.resize(image.rgb, size, interpolation=cv2.INTER_NEAREST_EXACT), np.ascontiguousarray(ridge[::2, ::2])
        self._surround = cv2.medianBlur(small, _WINDOW)
        undecided, total = (cv2.blur(values, (31, 31))[::2, ::2] for values in (np.minimum(coarse, 1 - coarse), coarse))
        self._clutter = undecided / (total + 0.02)
        self.abundance = float(np.interp((coarse > 0.7).mean(), _ABUNDANT, (0, 1)))
        """How full of clear curves the whole image is, from 0 to 1."""
        overlooked = resized(_plain_strokes(small, self._surround), image.shape[::-1])
        if silhouettes:
            overlooked = np.maximum(overlooked, silhouette_cue(image, silhouettes))
        self.ridge = np.maximum(ridge, overlooked * image.opaque)
        """The ridge cue, with the strokes that it overlooks."""

    def surround(self, points: np.ndarray) -> np.ndarray:
        """The median colour, in opponent colours."""
        return at_points(self._surround, (points - 1.5) / _SHRINK) @ OPPONENT.T

    def clutter(self, points: np.ndarray) -> np.ndarray:
        """The share of the cue that is undecided. It is high in texture, and low among real curves."""
        return at_points(self._clutter, points / _SHRINK)


def _plain_strokes(small: np.ndarray, surround: np.ndarray) -> np.ndarray:
    """A cue that peaks along whatever is at least two cells wide and lies on an even ground."""
    relief = cv2.absdiff(small, surround).max(2)
    plain = relief > _PLAIN * (cv2.medianBlur(relief, _WINDOW) + 1.0)
    cores = cv2.blur(plain.astype(np.float32), (3, 3)) > 0.6
    return _PLAIN_CUE * cv2.GaussianBlur(np.float32(cores), (0, 0), 1.3) ** 2
