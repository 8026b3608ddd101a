"""Reading an image along straight lines, and the vector arithmetic that goes with it."""

from __future__ import annotations

import numpy as np

from imparse.runtime.kernel import kernel


def sections(planes: np.ndarray, centres: np.ndarray, steps: np.ndarray, count: int) -> np.ndarray:
    """`count` samples, one step apart, through each centre: (..., channels, count) for (..., 2) centres.

    `planes` is (rows, columns) or (rows, columns, channels), and is continued flat beyond its frame.
    """
    planes = np.require(np.atleast_3d(planes), np.uint8 if planes.dtype == np.uint8 else np.float32, ("C", "W"))
    origins, strides = (
        np.array(np.broadcast_to(array, centres.shape), float, order="C").reshape(-1, 2) for array in (centres, steps)
    )
    result = np.empty((*centres.shape[:-1], planes.shape[2], count), np.float32)
    _read(planes, origins, strides, result.reshape(-1, planes.shape[2], count))
    return result


@kernel
def _read(planes: np.ndarray, centres: np.ndarray, steps: np.ndarray, result: np.ndarray) -> None:
    rows, columns, channels = planes.shape
    for i in range(len(centres)):
        for k in range(result.shape[2]):
            along = k - (result.shape[2] - 1) / 2
            x = min(max(centres[i, 0] + along * steps[i, 0], 0.0), columns - 1.0)
            y = min(max(centres[i, 1] + along * steps[i, 1], 0.0), rows - 1.0)
            left, top = int(x), int(y)
            right, bottom, u, v = left + (left < columns - 1), top + (top < rows - 1), x - left, y - top
            for c in range(channels):
                upper = (1 - u) * planes[top, left, c] + u * planes[top, right, c]
                lower = (1 - u) * planes[bottom, left, c] + u * planes[bottom, right, c]
                result[i, c, k] = upper + v * (lower - upper)


def frame_distance(points: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """How far each point is from the outermost pixels; negative outside."""
    x, y = points[..., 0], points[..., 1]
    return np.minimum(np.minimum(x, shape[1] - 1 - x), np.minimum(y, shape[0] - 1 - y))


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...i,...i->...", a, b)


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (norm(vectors)[..., None] + 1e-9)


def normal(directions: np.ndarray) -> np.ndarray:
    """Turned a quarter, so that `dot(normal(a), b) == cross(a, b)`."""
    return directions[..., ::-1] * np.array([-1.0, 1.0])
