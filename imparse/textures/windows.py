"""Square windows of an image as rows of a matrix, so that a bank of filters is one product.

Images are (rows, columns, channels) float32. Samples live on a torus, which is what makes them tile.
"""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.runtime.kernel import vector_kernel


@dataclass(frozen=True)
class Places:
    """The top left corners of windows. A window that runs over the image's edge comes in at the opposite one."""

    rows: np.ndarray
    columns: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def part(self, which: slice | np.ndarray) -> Places:
        return Places(self.rows[which].copy(), self.columns[which].copy())


def lattice(shape: tuple[int, ...], stride: int = 1, rng: np.random.Generator | None = None) -> Places:
    """Places about `stride` apart all over the torus; with `rng`, shifted by chance."""
    axes = []
    for size in shape[:2]:
        count = -(-size // stride)
        shift = rng.integers(size) if rng else 0
        axes.append((np.arange(count) * size // count + shift) % size)
    return Places(np.repeat(axes[0], len(axes[1])), np.tile(axes[1], len(axes[0])))


def inside(mask: np.ndarray, side: int, most: int, rng: np.random.Generator) -> Places:
    """Up to `most` places, in random order, whose whole window lies in the mask."""
    window = np.ones((side, side), np.uint8)
    fits = cv2.erode(mask.astype(np.uint8), window, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=0)
    found = np.flatnonzero(fits)
    return Places(*np.divmod(rng.choice(found, min(most, len(found)), replace=False), mask.shape[1]))


def gather(image: np.ndarray, places: Places, side: int) -> np.ndarray:
    """(places, side * side * channels)."""
    flat = np.ascontiguousarray(image, np.float32).reshape(len(image), -1)
    windows = np.empty((len(places), side, side * image.shape[2]), np.float32)
    _gather(flat, places.rows, places.columns * image.shape[2], windows)
    return windows.reshape(len(places), side * side * image.shape[2])


def scatter(image: np.ndarray, places: Places, side: int, windows: np.ndarray) -> None:
    """Add windows to a contiguous image: the transpose of `gather`."""
    _scatter(image.reshape(len(image), -1), places.rows, places.columns * image.shape[2], windows.reshape(len(places), side, -1))


@vector_kernel
def _gather(flat: np.ndarray, tops: np.ndarray, lefts: np.ndarray, windows: np.ndarray) -> None:
    rows, width = flat.shape
    for n in range(len(tops)):
        y = tops[n]
        for down in range(windows.shape[1]):
            x = lefts[n]
            for across in range(windows.shape[2]):
                windows[n, down, across] = flat[np.uint32(y), np.uint32(x)]
                x = x + 1 if x + 1 < width else 0
            y = y + 1 if y + 1 < rows else 0


@vector_kernel
def _scatter(flat: np.ndarray, tops: np.ndarray, lefts: np.ndarray, windows: np.ndarray) -> None:
    rows, width = flat.shape
    for n in range(len(tops)):
        y = tops[n]
        for down in range(windows.shape[1]):
            x = lefts[n]
            for across in range(windows.shape[2]):
                flat[np.uint32(y), np.uint32(x)] += windows[n, down, across]
                x = x + 1 if x + 1 < width else 0
            y = y + 1 if y + 1 < rows else 0


def enlarged(image: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """A torus interpolated to a larger one."""
    down, across = np.divide(image.shape[:2], shape)
    back = np.array([[across, 0, (across - 1) / 2], [0, down, (down - 1) / 2]])
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, back, shape[::-1], flags=flags, borderMode=cv2.BORDER_WRAP).reshape(*shape, -1)
