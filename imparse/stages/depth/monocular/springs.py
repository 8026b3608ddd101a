"""A Gaussian Markov field on a coarse grid, as springs between its cells, and its way back to the pixels."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.runtime.kernel import kernel


class Springs(NamedTuple):
    """Each costs `weight` times the square of: the nearness of cell `second`, less that of `first`, less `rise`."""

    first: np.ndarray
    second: np.ndarray
    rise: np.ndarray
    weight: np.ndarray


def settle(springs: list[Springs], rest: np.ndarray, anchor: float) -> np.ndarray:
    """The field of least energy, where each cell is also held to `rest` with the weight `anchor`."""
    first, second, rise, weight = (np.concatenate([np.ravel(part) for part in parts]) for parts in zip(*springs, strict=True))
    force = weight * (rise - (rest.ravel()[second] - rest.ravel()[first]))
    residual = np.bincount(second, force, rest.size) - np.bincount(first, force, rest.size)
    return rest + _conjugate_gradients(first, second, weight.astype(float), float(anchor), residual.astype(float)).reshape(
        rest.shape
    )


@kernel
def _conjugate_gradients(
    first: np.ndarray, second: np.ndarray, weight: np.ndarray, anchor: float, residual: np.ndarray
) -> np.ndarray:
    count = len(residual)
    field, direction, change, before = np.zeros(count), np.zeros(count), np.zeros(count), 1.0
    for _ in range(400):
        size = curvature = 0.0
        for i in range(count):
            size += residual[i] ** 2
        if size < 1e-9:
            break
        for i in range(count):
            direction[i] = residual[i] + size / before * direction[i]
            change[i] = anchor * direction[i]
        for k in range(len(first)):
            pull = weight[k] * (direction[second[k]] - direction[first[k]])
            change[second[k]] += pull
            change[first[k]] -= pull
        for i in range(count):
            curvature += direction[i] * change[i]
        for i in range(count):
            field[i] += size / curvature * direction[i]
            residual[i] -= size / curvature * change[i]
        before = size
    return field


@kernel
def spread(field: np.ndarray, owners: np.ndarray, surfaces: np.ndarray) -> np.ndarray:
    """The field at each pixel, from the cells of its own surface alone, so that it breaks exactly at borders.

    A pixel with no such cell nearby takes any others that are opaque.
    """
    rows, columns = surfaces.shape
    result = np.empty((rows, columns), np.float32)
    for row in range(rows):
        y = (row + 0.5) * field.shape[0] / rows - 0.5
        for column in range(columns):
            x = (column + 0.5) * field.shape[1] / columns - 0.5
            surface, total, mass = surfaces[row, column], 0.0, 1e-30
            for i in range(max(int(y + 1) - 2, 0), min(int(y + 1) + 2, field.shape[0])):
                for j in range(max(int(x + 1) - 2, 0), min(int(x + 1) + 2, field.shape[1])):
                    trust = 1.0 if owners[i, j] == surface else 1e-5 if owners[i, j] else 1e-10
                    share = trust * (2 - abs(y - i)) * (2 - abs(x - j))
                    total += share * field[i, j]
                    mass += share
            result[row, column] = total / mass
    return result
