"""The blades, hairs and threads that are too short and crowded to be strokes, coded as textons."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.sketch import Textons
from imparse.errors import InputError
from imparse.textures.textons import SHAPES, draw_textons, pursue_textons

from .energy import Costs

# These were set for the likeness of the synthesis against the document's size, on BSDS500 training photos.
_PLAIN_PRICE = 100.0  # the squared error that is worth one bit on plain ground
_GRAIN_PRICE = 0.18  # and more for each squared grey level of mean grain around, which matches bars by chance
_AROUND = 21  # pixels
_STEP = 0.8  # of the least amplitude that pays
_MOST = 0.07  # textons for each pixel of a small photo
_LARGEST = 1e6  # no texton of an image has an amplitude near this


def find_textons(brightness: np.ndarray, opaque: np.ndarray, costs: Costs) -> Textons | None:
    """For what the strokes leave of the brightness."""
    grain = cv2.blur(abs(brightness - cv2.GaussianBlur(brightness, (7, 7), 1.5)), (_AROUND, _AROUND))
    price = costs.texton * (_PLAIN_PRICE + _GRAIN_PRICE * grain**2)
    step = max(round(_STEP * (costs.texton * _PLAIN_PRICE) ** 0.5, 1), 1.0)
    found = pursue_textons(brightness * opaque, price, step, int(_MOST * opaque.sum() / max(costs.zoom, 1)))
    if not len(found):
        return None
    return Textons(1.0, brightness.shape[1], np.diff(found[:, 0], prepend=0), found[:, 1:4].T.copy(), step, found[:, 4].copy())


def texton_plane(shape: tuple[int, int], textons: Textons | None) -> np.ndarray:
    """The brightness that they add."""
    if textons is None:
        return np.zeros(shape, np.float32)
    if not _fit(shape, textons):
        raise InputError("the sketch's textons need a place in the image, a known shape and an amplitude each")
    rows = np.vstack([textons.skips.cumsum(), textons.shapes, textons.amplitudes]).T
    return draw_textons(shape, rows.astype(np.int64), textons.step)


def _fit(shape: tuple[int, int], textons: Textons) -> bool:
    """The schema leaves the shapes of arrays open, and an edited document may get them wrong."""
    places = textons.skips.cumsum()
    return bool(
        textons.shapes.shape == (len(SHAPES), len(places))
        and textons.amplitudes.shape == places.shape
        and ((places >= 0) & (places < shape[0] * shape[1])).all()
        and ((textons.shapes >= 0) & (textons.shapes.T < SHAPES).T).all()
        and (abs(textons.amplitudes) < _LARGEST / (abs(textons.step) + 1)).all()
    )
