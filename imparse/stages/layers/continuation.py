"""The expected values in a hole: what lies around it, carried across along the lines that run into it."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.kernel import vector_kernel

# Set by PSNR on objects pasted over training photos.
_CELLS = 30_000  # the rays are cast on a grid of at most so many
_ORIENTATIONS = 24
_TENSOR_SIGMA = 4.0  # cells
_FLAT = 4.0  # squared grey levels a cell; weaker gradients show no direction
_ALONG = 2.0  # the power of a ray's preference for running along a line
_AGREEMENT = 30.0  # grey levels between a ray's two ends at which it stops counting as one line
_BRIDGE = 20.0  # how much more a ray counts whose ends agree
_SEAM = 3.0  # how firmly the cells at the rim keep to their neighbours, whatever the rays bring from afar
_FADE = 1.5  # the power of the distance with which a ray loses weight


def spread(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """(rows, columns, channels) float32: the `known` values, and elsewhere a mean of the nearest ones, through a pyramid."""
    weights = known.astype(np.float32)
    return _spread(values * weights[..., None], weights)


def _spread(sums: np.ndarray, weights: np.ndarray) -> np.ndarray:
    if weights.size == 1 or weights.min() > 0:
        return sums / (weights[..., None] + 1e-20)
    coarse = cv2.pyrUp(_spread(cv2.pyrDown(sums), cv2.pyrDown(weights)), dstsize=weights.shape[::-1])
    lacking = (0.25 - weights).clip(0)[..., None]
    return (sums + lacking * coarse) / (weights[..., None] + lacking)


def continued(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """A smooth uint8 picture like `values`, whose first three channels are colours. Only `known` pixels are read."""
    rows, columns = known.shape
    shrink = min((_CELLS / known.size) ** 0.5, 1)
    grid = max(round(columns * shrink), 1), max(round(rows * shrink), 1)
    weights = resized(known.astype(np.float32), grid)
    sums = resized(cv2.copyTo(values, known.view(np.uint8)).astype(np.float32), grid)
    cells, sure = _spread(sums, weights), weights > 0.3
    totals, counts = cells * np.float32(1e-7), np.full(sure.shape, 1e-7, np.float32)
    tensor = _structure(cells, sure)
    for angle in np.arange(_ORIENTATIONS) * np.pi / _ORIENTATIONS:
        trust = _trust(tensor, angle)
        _cast(cells, sure, trust, np.cos(angle), np.sin(angle), totals, counts)
    seam = (_SEAM * cv2.GaussianBlur(weights, (0, 0), 1.5)).clip(max=1)[..., None]
    return resized(cv2.convertScaleAbs(seam * cells + (1 - seam) * totals / counts[..., None]), (columns, rows))


def _structure(cells: np.ndarray, sure: np.ndarray) -> list[np.ndarray]:
    """The structure tensor's xx, xy and yy, from known cells alone."""
    inner = cv2.erode(sure.view(np.uint8), None).astype(np.float32)
    across, down = (cv2.Scharr(cells[..., :3], -1, x, 1 - x, scale=1 / 32) for x in (1, 0))
    products = [np.einsum("ijk,ijk->ij", a, b) * inner for a, b in ((across, across), (across, down), (down, down))]
    support = 3 * cv2.GaussianBlur(inner, (0, 0), _TENSOR_SIGMA) + 1e-4
    return [cv2.GaussianBlur(product, (0, 0), _TENSOR_SIGMA) / support for product in products]


def _trust(tensor: list[np.ndarray], angle: float) -> np.ndarray:
    """How far each cell's value may be carried in a direction: more, the less it changes that way."""
    xx, xy, yy = tensor
    x, y = float(np.cos(angle)), float(np.sin(angle))
    change = x * x * xx + 2 * x * y * xy + y * y * yy
    mean = (xx + yy) / 2
    return ((mean + _FLAT) / (change + 0.02 * mean + _FLAT)) ** _ALONG


@vector_kernel
def _cast(
    cells: np.ndarray, sure: np.ndarray, trust: np.ndarray, dx: float, dy: float, totals: np.ndarray, counts: np.ndarray
) -> None:
    """Along every line of one direction, add the cells at both ends of each gap to the cells in it."""
    steep = abs(dy) > abs(dx)
    length, breadth = (sure.shape[0], sure.shape[1]) if steep else (sure.shape[1], sure.shape[0])
    slope = dx / dy if steep else dy / dx
    stride = np.sqrt(1 + slope * slope)
    ys, xs = np.empty(length, np.int64), np.empty(length, np.int64)
    fading = np.empty(length)
    for i in range(1, length):
        fading[i] = (stride * i) ** -_FADE
    reach = int(abs(slope) * length) + 1
    for start in range(-reach if slope > 0 else 0, breadth + (0 if slope > 0 else reach)):
        count = 0
        for i in range(length):
            j = start + int(np.floor(slope * i + 0.5))
            if 0 <= j < breadth:
                ys[count], xs[count] = (i, j) if steep else (j, i)
                count += 1
        before = -1
        for after in range(count + 1):
            if after < count and not sure[ys[after], xs[after]]:
                continue
            bonus = 1.0
            if before >= 0 and before + 1 < after < count:
                gap = 0.0
                for c in range(3):
                    gap += (cells[ys[before], xs[before], c] - cells[ys[after], xs[after], c]) ** 2
                bonus += _BRIDGE * np.exp(-gap / (3 * _AGREEMENT**2))
            for end in (before, after):
                if 0 <= end < count:
                    for i in range(before + 1, after):
                        weight = bonus * trust[ys[end], xs[end]] * fading[abs(i - end)]
                        counts[ys[i], xs[i]] += weight
                        for c in range(cells.shape[2]):
                            totals[ys[i], xs[i], c] += weight * cells[ys[end], xs[end], c]
            before = after
