"""A first guess at the normals, from a small network that was trained on drawn solids and cloth."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import resized
from imparse.networks import WEIGHTS, session

SIDE = 96
"""The network sees whole objects in pictures of about this size."""
_STRIDE = 16


def planes(brightness: np.ndarray, cover: np.ndarray, light: np.ndarray | None) -> np.ndarray:
    """The network's input, (6, rows, columns): linear and compressed brightness, transparency, and the light if it is known."""
    level = brightness / (np.sqrt((brightness**2 * cover).sum() / cover.sum()) + 1e-6)
    result = np.zeros((6, *cover.shape), np.float32)
    result[0], result[1], result[2] = 2 * (level - 1).clip(max=2) * cover, 3 * (np.sqrt(level) - 1) * cover, 1 - cover
    if light is not None:
        result[3:] = light[:, None, None]
    return result


def propose_normals(brightness: np.ndarray, mask: np.ndarray, light: np.ndarray | None) -> np.ndarray:
    """Unit normals at the size of `brightness`, which is linear."""
    rows, columns = mask.shape
    zoom = min(1.1 * SIDE / (rows * columns) ** 0.5, 4 * SIDE / max(rows, columns))
    width, height = (max(round(side * zoom / _STRIDE), 1) * _STRIDE for side in (columns, rows))
    cover = resized(mask.astype(np.float32), (width, height))
    small = resized(brightness * mask, (width, height)) / np.maximum(cover, 1e-6)
    guess = session(WEIGHTS / "shading.onnx").run(None, {"planes": planes(small, cover, light)[None]})[0][0]
    guess /= np.linalg.norm(guess, axis=0) + 1e-6
    weighted = cv2.resize(cv2.merge(list(guess * (cover + 1e-3))), (columns, rows))
    return weighted / (np.linalg.norm(weighted, axis=2, keepdims=True) + 1e-12)
