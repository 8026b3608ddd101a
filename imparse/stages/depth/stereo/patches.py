"""Small patches of like colour and disparity, and the graph of their borders."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.runtime.kernel import vector_kernel

_FEATURES = 6  # x, y, three colours, disparity
_COMPACTNESS, _DISPARITY = 20, 5  # the differences in colour that a patch's width and a pixel of disparity count as


class Patches(NamedTuple):
    labels: np.ndarray
    """(rows, columns) int32, from 0. A number may be unused."""
    centres: np.ndarray
    """(patches, 2): x and y."""
    areas: np.ndarray
    """(patches,) float32."""
    pairs: np.ndarray
    """(borders, 2) int64: the patches that meet."""
    middles: np.ndarray
    """(borders, 2): x and y of the middle of each border."""
    strengths: np.ndarray
    """(borders,): the sum of the links across each border."""


def find_patches(rgb: np.ndarray, disparity: np.ndarray, known: np.ndarray, strength: np.ndarray, size: int) -> Patches:
    """SLIC superpixels about `size` across, in which a `known` disparity counts as a fourth colour."""
    rows, columns = disparity.shape
    x, y = np.meshgrid(np.arange(columns, dtype=np.float32), np.arange(rows, dtype=np.float32))
    features = cv2.merge(
        [x * (_COMPACTNESS / size), y * (_COMPACTNESS / size), *cv2.split(rgb.astype(np.float32)), disparity * _DISPARITY]
    )
    centres = features[size // 2 :: size, size // 2 :: size] if min(rows, columns) > size else features[::size, ::size]
    centres = centres.copy()
    labels = _cluster(features, known, centres, size)
    places = centres.reshape(-1, _FEATURES)[:, :2] * (size / _COMPACTNESS)
    return Patches(
        labels, places, np.bincount(labels.ravel(), minlength=len(places)).astype(np.float32), *_borders(labels, strength)
    )


@vector_kernel
def _cluster(features: np.ndarray, known: np.ndarray, centres: np.ndarray, size: int) -> np.ndarray:
    rows, columns = known.shape
    down, across = centres.shape[:2]
    labels = np.empty((rows, columns), np.int32)
    for stride in (2, 2, 2, 1):
        sums = np.zeros((down, across, _FEATURES + 1), np.float32)
        for y in range(0, rows, stride):
            top = min(y // size, down - 1)
            for x in range(0, columns, stride):
                left = min(x // size, across - 1)
                nearest = np.float32(1e30)
                best_i = 0
                best_j = 0
                most = np.float32((8 * _DISPARITY) ** 2 if known[y, x] else 0)
                for i in range(max(top - 1, 0), min(top + 2, down)):
                    for j in range(max(left - 1, 0), min(left + 2, across)):
                        distance = min((features[y, x, 5] - centres[i, j, 5]) ** 2, most)
                        for k in range(5):
                            distance += (features[y, x, k] - centres[i, j, k]) ** 2
                        if distance < nearest:
                            nearest = distance
                            best_i = i
                            best_j = j
                labels[y, x] = best_i * across + best_j
                sums[best_i, best_j, _FEATURES] += 1
                for k in range(_FEATURES):
                    sums[best_i, best_j, k] += features[y, x, k]
        for i in range(down):
            for j in range(across):
                for k in range(_FEATURES if sums[i, j, _FEATURES] else 0):
                    centres[i, j, k] = sums[i, j, k] / sums[i, j, _FEATURES]
    return labels


def _borders(labels: np.ndarray, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    count, parts = int(labels.max()) + 1, []
    for axis, (dy, dx) in enumerate([(0, 1), (1, 0)]):
        y, x = np.nonzero(labels[dy:, dx:] != labels[: len(labels) - dy, : labels.shape[1] - dx])
        a, b = labels[y, x].astype(np.int64), labels[y + dy, x + dx]
        parts.append((np.minimum(a, b) * count + np.maximum(a, b), x + dx / 2, y + dy / 2, strength[axis, y + dy, x + dx]))
    keys, x, y, links = map(np.concatenate, zip(*parts, strict=True))
    keys, border, lengths = np.unique(keys, return_inverse=True, return_counts=True)
    middles = np.stack([np.bincount(border, x), np.bincount(border, y)], 1) / lengths[:, None]
    return np.stack(np.divmod(keys, count), 1), middles, np.bincount(border, links).astype(float)
