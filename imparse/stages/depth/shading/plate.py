"""The lower level: the height map whose slopes best meet the image, the folds and the proposal."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from .light import MISFIT, normals_of

_STEPS = 40  # of conjugate gradients, each time the terms are linearised
_SLACK = 5e-5  # the weight that holds the surface level where nothing else does


class Pull(NamedTuple):
    """A term of the energy: at each pixel, `weight` times (`axis` . slopes - `target`) squared."""

    axis: np.ndarray
    """(2, rows, columns)."""
    target: np.ndarray
    weight: np.ndarray


def shading_pull(slopes: np.ndarray, shade: np.ndarray, light: np.ndarray, weight: np.ndarray) -> Pull:
    """Lambert's law, linearised at these slopes. Cauchy's weights let shadows and marks go unexplained."""
    normals, (x, y, z) = normals_of(slopes), light.tolist()
    cosine = x * normals[0] + y * normals[1] + z * normals[2]
    axis = np.stack([cosine * normals[0] - x, y - cosine * normals[1]]) * normals[2]
    error = shade - np.maximum(cosine, 0)
    return Pull(axis, (axis * slopes).sum(0) + error, weight * (cosine > 0) / (1 + (error / MISFIT) ** 2))


def slope_pulls(target: np.ndarray, weight: np.ndarray) -> list[Pull]:
    """Both slopes drawn to a target, with errors measured as angles, so that steep places do not rule."""
    flatness = 1 / (1 + target[0] ** 2 + target[1] ** 2)
    turn = np.arctan2(target[1], target[0])
    uphill, level = np.stack([np.cos(turn), np.sin(turn)]), np.stack([-np.sin(turn), np.cos(turn)])
    return [Pull(uphill, np.hypot(*target), weight * flatness**2), Pull(level, 0 * turn, weight * flatness)]


def _normal_equations(pulls: list[Pull]) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's (2, 2) stiffness and (2,) force."""
    stiffness = sum(pull.weight * pull.axis * pull.axis[:, None] for pull in pulls)
    force = sum(pull.weight * pull.target * pull.axis for pull in pulls)
    return stiffness + _SLACK * np.eye(2, dtype=np.float32)[..., None, None], np.asarray(force)


def free_slopes(pulls: list[Pull]) -> np.ndarray:
    """The best slopes for each pixel alone, which need not be those of any surface."""
    ((a, b), (_, c)), (u, v) = _normal_equations(pulls)
    return np.stack([c * u - b * v, a * v - b * u]) / (a * c - b * b)


def slopes_from(corners: np.ndarray) -> np.ndarray:
    """The slopes at pixel centres, from heights at their corners."""
    falling, rising = corners[1:, 1:] - corners[:-1, :-1], corners[:-1, 1:] - corners[1:, :-1]
    return np.stack([falling + rising, falling - rising]) / 2


def _to_corners(force: np.ndarray) -> np.ndarray:
    """The transpose of `slopes_from`."""
    result = np.zeros((force.shape[1] + 1, force.shape[2] + 1), np.float32)
    falling, rising = (force[0] + force[1]) / 2, (force[0] - force[1]) / 2
    result[1:, 1:] += falling
    result[:-1, :-1] -= falling
    result[:-1, 1:] += rising
    result[1:, :-1] -= rising
    return result


class Plate:
    """Heights at the corners of the pixels, which minimise the pulls plus `stiffness` times their squared Laplacian."""

    def __init__(self, stiffness: np.ndarray) -> None:
        self.corners = np.zeros((stiffness.shape[0] + 1, stiffness.shape[1] + 1), np.float32)
        self.stiffness = np.pad(cv2.erode(stiffness, None)[1:, 1:] if min(stiffness.shape) > 1 else stiffness[1:, 1:], 1)
        rows, columns = (2 * cv2.getOptimalDFTSize((side + 1) // 2) for side in self.corners.shape)
        down, across = (2 - 2 * np.cos(np.pi * np.arange(side) / side) for side in (rows, columns))
        waves = down[:, None] + across + 1e-5
        self._spectrum = (waves + float(stiffness.max()) * waves**2).astype(np.float32)

    def _apply(self, weights: np.ndarray, corners: np.ndarray) -> np.ndarray:
        slopes = slopes_from(corners)
        bent = cv2.Laplacian(self.stiffness * cv2.Laplacian(corners, -1), -1, borderType=cv2.BORDER_CONSTANT)
        return _to_corners(weights[0] * slopes[0] + weights[1] * slopes[1]) + bent

    def _precondition(self, residual: np.ndarray) -> np.ndarray:
        """The exact solution for even weights, by the cosine transform."""
        padded = np.zeros_like(self._spectrum)
        padded[: len(residual), : residual.shape[1]] = residual
        return cv2.idct(cv2.dct(padded) / self._spectrum)[: len(residual), : residual.shape[1]]

    def relax(self, pulls: list[Pull]) -> np.ndarray:
        """Move towards the minimum by conjugate gradients, and return the slopes."""
        weights, force = _normal_equations(pulls)
        residual = _to_corners(force) - self._apply(weights, self.corners)
        direction, before = np.zeros_like(residual), 1.0
        for _ in range(_STEPS):
            step = self._precondition(residual)
            size = float(np.vdot(residual, step))
            if size < 1e-9:
                break
            direction, before = step + size / before * direction, size
            change = self._apply(weights, direction)
            length = size / float(np.vdot(direction, change))
            self.corners += length * direction
            residual -= length * change
        return slopes_from(self.corners)

    @property
    def height(self) -> np.ndarray:
        """At pixel centres."""
        return cv2.blur(self.corners, (2, 2))[1:, 1:]
