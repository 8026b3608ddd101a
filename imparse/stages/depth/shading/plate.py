"""The lower level: the height map whose slopes best meet the image, the folds and the proposal."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from .energy import Pull

# How these were set is not recorded.
_STEPS = 40  # of conjugate gradients, each time the terms are linearised
_SOLVED = 3e-5  # the length of a residual at which they stop early
_SLACK = 5e-5  # the weight that holds the surface level where nothing else does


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

    def _operator(self, apply: Callable[[np.ndarray], np.ndarray]) -> LinearOperator:
        shape = self.corners.shape
        return LinearOperator((self.corners.size,) * 2, lambda flat: apply(flat.reshape(shape)).ravel(), dtype=np.float32)

    def relax(self, pulls: list[Pull]) -> np.ndarray:
        """Move towards the minimum by conjugate gradients, and return the slopes."""
        weights, force = _normal_equations(pulls)
        forward = self._operator(partial(self._apply, weights))
        rough_inverse = self._operator(self._precondition)
        start = self.corners.ravel()
        corners, _ = cg(forward, _to_corners(force).ravel(), start, rtol=0, atol=_SOLVED, maxiter=_STEPS, M=rough_inverse)
        self.corners = corners.reshape(self.corners.shape)
        return slopes_from(self.corners)

    @property
    def height(self) -> np.ndarray:
        """At pixel centres."""
        return cv2.blur(self.corners, (2, 2))[1:, 1:]
