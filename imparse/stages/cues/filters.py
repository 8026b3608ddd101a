"""Cues from a bank of Gaussian derivative filters, with no trained weights."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import OPPONENT, resized

_CHROMA_GAIN = np.array([[1], [2.2], [2.2]], np.float32)  # a change of hue marks a boundary more surely than one of brightness
_BOUNDARY_GAIN = np.array([[1], [3], [3]], np.float32)
_LIGHTNESS = (255 * np.linspace(0, 1, 256) ** 0.7).astype(np.float32)  # people see boundaries in shadows too


def measure(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Boundary, ridge and figure at the image's size, and an embedding on a coarser grid that spans it."""
    colour = cv2.transform(rgb.astype(np.float32), OPPONENT * _CHROMA_GAIN)
    brightness = np.ascontiguousarray(colour[..., 0])
    grain = np.sqrt(_blur((brightness - _blur(brightness, 1.5)) ** 2, 3))
    boundary = _boundary(rgb)
    grid = (max(rgb.shape[1] // 8, 1), max(rgb.shape[0] // 8, 1))
    embedding = np.zeros((grid[1], grid[0], 8), np.float32)
    embedding[..., :3], embedding[..., 3] = resized(colour, grid) / 110, 0.7 * np.log(resized(grain, grid) + 4)
    return boundary, _ridge(brightness), _figure(boundary), embedding


def _blur(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REPLICATE)


def derivative(values: np.ndarray, across: int, down: int) -> np.ndarray:
    """A first or second derivative per pixel, by its orders across and down."""
    return cv2.Sobel(values, -1, across, down, scale=1 / 8 if across + down == 1 else 1 / 4, borderType=cv2.BORDER_REPLICATE)


def magnitude(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """OpenCV's own rounds by where in memory its arrays happen to lie, so the same seed would not give the same bytes."""
    return np.sqrt(first * first + second * second)


def _step_height(values: np.ndarray, sigma: float) -> np.ndarray:
    """The gradient, scaled to the height of the step that would cause it."""
    smooth = _blur(values, sigma)
    power = derivative(smooth, 1, 0) ** 2 + derivative(smooth, 0, 1) ** 2
    return 2.5 * sigma * np.sqrt(power if power.ndim == 2 else cv2.transform(power, np.ones((1, 3))))


def _boundary(rgb: np.ndarray) -> np.ndarray:
    """Steps of colour or grain that hold over scales, and stand out from the median step around them."""
    size = (rgb.shape[1], rgb.shape[0])
    colour = cv2.transform(cv2.LUT(rgb, _LIGHTNESS), OPPONENT * _BOUNDARY_GAIN)
    half, fine = _shrunk(colour, 2), _step_height(colour, 1.5)
    # Medians remove the small marks of a texture, but keep the step between two textures sharp.
    plain = _step_height(resized(cv2.medianBlur(half, 5), size), 2)
    grain = _step_height(cv2.medianBlur(_shrunk(np.log(fine + 6), 4), 5), 1.3)
    broad = 0.5 * plain + 0.5 * resized(_step_height(half, 3), size) + 40 * resized(grain, size)
    clutter = resized(cv2.medianBlur(cv2.convertScaleAbs(fine[::4, ::4]), 7).astype(np.float32), size)
    own_share = fine / (fine + 0.1 * broad + 2)
    contrast = np.sqrt(fine * broad) * own_share / (25 + 1.5 * clutter)
    return 0.95 * (1 - 1 / (1 + 0.6 * np.square(contrast**2)))


def _shrunk(values: np.ndarray, factor: int) -> np.ndarray:
    return cv2.resize(
        values, (max(values.shape[1] // factor, 1), max(values.shape[0] // factor, 1)), interpolation=cv2.INTER_AREA
    )


def _ridge(brightness: np.ndarray) -> np.ndarray:
    """Curvature across a line, less what a blob or a step would explain, against the noise at the same scale."""
    best = np.zeros_like(brightness)
    for sigma in (1.2, 2.0, 3.2, 5.0):
        smooth = _blur(brightness, sigma)
        xx, xy, yy = (derivative(smooth, *order) for order in ((2, 0), (1, 1), (0, 2)))
        spread, mean = np.hypot((xx - yy) / 2, xy), abs(xx + yy) / 2
        slope = np.hypot(derivative(smooth, 1, 0), derivative(smooth, 0, 1))
        line = 2 * sigma**2 * np.minimum(spread, mean) - 0.8 * sigma * slope
        best = np.maximum(best, line / (1.5 + 4 * sigma**2 * np.median(spread[::4, ::4])))
    return best**2 / (best**2 + 0.4)


def _figure(boundary: np.ndarray) -> np.ndarray:
    """The lower side and the convex side of a boundary tend to be nearer; nearby boundaries gather on the convex side."""
    crowd = _blur(boundary, 8)
    towards = np.dstack([derivative(crowd, 1, 0), derivative(crowd, 0, 1)]) / (crowd[..., None] + 0.02)
    return 8 * towards + np.array([0, 0.7], np.float32)
