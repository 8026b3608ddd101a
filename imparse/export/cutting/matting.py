"""Soft opacity from a hard mask: closed-form matting (Levin, Lischinski and Weiss), with a pull towards the mask."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.runtime.kernel import vector_kernel

# Set by the error in opacity on furry and sharp objects laid over training photos. Lengths are in pixels.
_EPSILON = 2e-6  # the Laplacian's ridge, for colours from 0 to 1
_PULL = 0.02  # towards the mask, at its outline
_PULL_GROWTH = 0.001  # and more, times the squared distance from the outline
_INSIDE = 2.0  # times as much inside the mask: hair beyond it is more common than gaps within
_HAZE = 0.04  # opacities this near to 0 or 1 are mostly texture
_STEPS = 25


def matte(rgb: np.ndarray, mask: np.ndarray, behind: np.ndarray, band: float) -> np.ndarray:
    """Opacity as float32. It differs from `mask` only within `band` pixels of where the mask meets what lies `behind` it.

    Pixels in neither belong to nearer layers, and say nothing.
    """
    alpha = mask.astype(np.float32)
    if not (mask.any() and behind.any()):
        return alpha
    to_mask, to_behind = (cv2.distanceTransform((~side).view(np.uint8), cv2.DIST_L2, 5) for side in (mask, behind))
    depth, heard = np.maximum(to_mask, to_behind) - 0.5, mask | behind
    y, x = np.nonzero(heard & (depth < band))
    pull = (_PULL + _PULL_GROWTH * depth[y, x] ** 2) * np.where(mask[y, x], _INSIDE, 1)
    _relax(rgb, heard, alpha, y, x, pull.astype(np.float32))
    return ((alpha - _HAZE) / (1 - 2 * _HAZE)).clip(0, 1)


def _relax(rgb: np.ndarray, heard: np.ndarray, alpha: np.ndarray, y: np.ndarray, x: np.ndarray, hold: np.ndarray) -> None:
    """Minimise, in place, the matting Laplacian's energy plus `hold` times the squared change of the pixels at `y` and `x`."""
    index = np.full(alpha.shape, -1, np.int32)
    index[y, x] = np.arange(len(y))
    whole = cv2.erode(heard.view(np.uint8), None, borderValue=0)
    window_y, window_x = np.nonzero(whole & cv2.dilate((index >= 0).view(np.uint8), None))
    stencils = np.zeros((len(y), 25), np.float32)
    _laplacian(rgb, index, window_y, window_x, stencils)
    stencils[:, 12] += hold
    padded = np.pad(alpha, 2)
    places, columns = (y + 2) * padded.shape[1] + x + 2, padded.shape[1]
    values, product = alpha[y, x], np.empty(len(y), np.float32)
    _apply(stencils, places, padded.ravel(), columns, values, product)
    residual, scale = hold * values - product, 1 / stencils[:, 12]
    direction, canvas = scale * residual, np.zeros(padded.size, np.float32)
    size = residual @ direction
    for _ in range(_STEPS):  # conjugate gradients
        if size <= 1e-8 * len(y):
            break
        _apply(stencils, places, canvas, columns, direction, product)
        step = size / (direction @ product)
        values += step * direction
        residual -= step * product
        scaled = scale * residual
        size, before = residual @ scaled, size
        direction = scaled + size / before * direction
    alpha[y, x] = values


@vector_kernel
def _laplacian(rgb: np.ndarray, index: np.ndarray, ys: np.ndarray, xs: np.ndarray, stencils: np.ndarray) -> None:
    """Add each 3 x 3 window's part to the 5 x 5 stencils of its unsure pixels."""
    colours = np.empty((3, 9))
    for n in range(len(ys)):
        top, left = ys[n] - 1, xs[n] - 1
        for c in range(3):
            mean = 0.0
            for i in range(9):
                colours[c, i] = rgb[top + i // 3, left + i % 3, c] / 255
                mean += colours[c, i] / 9
            for i in range(9):
                colours[c, i] -= mean
        rr = gg = bb = _EPSILON
        rg = rb = gb = 0.0
        for i in range(9):
            r, g, b = colours[0, i], colours[1, i], colours[2, i]
            rr += r * r
            gg += g * g
            bb += b * b
            rg += r * g
            rb += r * b
            gb += g * b
        # The covariance's Cholesky factor whitens the colours, so that two pixels' affinity is a dot product.
        red = 1 / np.sqrt(rr)
        green = 1 / np.sqrt(gg - (rg * red) ** 2)
        across = (gb - rg * rb / rr) * green
        blue = 1 / np.sqrt(bb - (rb * red) ** 2 - across**2)
        for i in range(9):
            colours[0, i] *= red
            colours[1, i] = (colours[1, i] - rg * red * colours[0, i]) * green
            colours[2, i] = (colours[2, i] - rb * red * colours[0, i] - across * colours[1, i]) * blue
        for i in range(9):
            row = index[top + i // 3, left + i % 3]
            if row >= 0:
                stencils[row, 12] += 1
                for v in range(3):
                    for u in range(3):
                        j = 3 * v + u
                        alike = colours[0, i] * colours[0, j] + colours[1, i] * colours[1, j] + colours[2, i] * colours[2, j]
                        stencils[row, 12 + 5 * (v - i // 3) + u - i % 3] -= 1 / 9 + alike


@vector_kernel
def _apply(
    stencils: np.ndarray, places: np.ndarray, canvas: np.ndarray, columns: int, values: np.ndarray, product: np.ndarray
) -> None:
    """Write `values` at their `places` of the flat `canvas`, and weigh each place's surroundings by its stencil."""
    for n in range(len(places)):
        canvas[places[n]] = values[n]
    for n in range(len(places)):
        total = np.float32(0)
        for v in range(5):
            start = np.uint64(places[n] + (v - 2) * columns - 2)
            for u in range(5):
                total += stencils[n, 5 * v + u] * canvas[start + np.uint64(u)]
        product[n] = total
