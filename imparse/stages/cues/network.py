"""Cues from the trained network."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.runtime.networks import network

_STRIDE = 16


def measure(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Boundary and ridge at the image's size; figure and embedding on coarser grids that span it."""
    rows, columns = rgb.shape[:2]
    padded = cv2.copyMakeBorder(rgb, 0, -rows % _STRIDE, 0, -columns % _STRIDE, cv2.BORDER_REFLECT)
    planes = np.ascontiguousarray(padded.transpose(2, 0, 1)[None], np.float32)
    lines, figure, embedding = network("cues").run(None, {"image": planes})
    boundary, ridge = 1 / (1 + np.exp(-lines[0, :, :rows, :columns].clip(-30, 30)))
    return boundary, ridge, _unpadded(figure[0], 4, rows, columns), _unpadded(embedding[0], 8, rows, columns)


def _unpadded(planes: np.ndarray, stride: int, rows: int, columns: int) -> np.ndarray:
    return np.ascontiguousarray(planes[:, : max(round(rows / stride), 1), : max(round(columns / stride), 1)].transpose(1, 2, 0))
