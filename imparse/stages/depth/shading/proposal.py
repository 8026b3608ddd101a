"""A first guess at the normals, from a small network that was trained on drawn solids and cloth."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.networks import network

from .light import fit_lighting

SIDE = 96
"""The network sees whole objects in pictures of about this size."""
_STRIDE = 16
_ZOOMS = 0.75, 1.0, 1.25, 1.6
_STEEPER = 1.15  # a mean of guesses is too flat; set on drawn solids
_OPPOSED = -0.1  # the product of two lights across the picture under which they are on opposite sides; how set is not recorded


def planes(brightness: np.ndarray, cover: np.ndarray, light: np.ndarray | None) -> np.ndarray:
    """The network's input, (6, rows, columns): linear and compressed brightness, transparency, and the light if it is known."""
    level = brightness / (np.sqrt((brightness**2 * cover).sum() / cover.sum()) + 1e-6)
    result = np.zeros((6, *cover.shape), np.float32)
    result[0] = 2 * (level - 1).clip(max=2) * cover
    result[1] = 3 * (np.sqrt(level) - 1) * cover
    result[2] = 1 - cover
    if light is not None:
        result[3:] = light[:, None, None]
    return result


def _guess(brightness: np.ndarray, mask: np.ndarray, light: np.ndarray | None, side: float, mirrored: bool) -> np.ndarray:
    """(3, rows, columns) normals from one view of the picture, about `side` pixels across."""
    rows, columns = mask.shape
    zoom = min(side / (rows * columns) ** 0.5, 4 * side / max(rows, columns))
    width, height = (max(round(length * zoom / _STRIDE), 1) * _STRIDE for length in (columns, rows))
    cover = resized(mask.astype(np.float32), (width, height))
    small = resized(brightness * mask, (width, height)) / np.maximum(cover, 1e-6)
    step = -1 if mirrored else 1
    seen = planes(small[:, ::step], cover[:, ::step], None if light is None else light * [step, 1, 1])
    guess = network("shading").run(None, {"planes": seen[None]})[0][0, :, :, ::step]
    guess[0] *= step
    return _unit(np.stack([cv2.resize(plane, (columns, rows)) for plane in _unit(guess) * (cover + 1e-3)]))


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=0) + 1e-12)


def propose_normals(brightness: np.ndarray, mask: np.ndarray, light: np.ndarray | None) -> np.ndarray:
    """(3, rows, columns) unit normals from linear brightness: the mean over several sizes, each also mirrored.

    Bumps lit from one side look like hollows lit from the other, and the network leans to bumps. So the light is settled
    first, that all views agree, and a known light from the other side turns the relief inside out.
    """

    def views(known: np.ndarray | None, zooms: tuple[float, ...]) -> np.ndarray:
        return _unit(np.sum([_guess(brightness, mask, known, zoom * SIDE, flip) for zoom in zooms for flip in (False, True)], 0))

    apparent = fit_lighting(brightness[mask], views(None, _ZOOMS[1:2])[:, mask], None).direction
    light = apparent if light is None else light
    sense = -1 if apparent[:2] @ light[:2] < _OPPOSED else 1
    normals = views(light * [sense, sense, 1], _ZOOMS)
    normals[:2] *= sense * _STEEPER
    return _unit(normals)
