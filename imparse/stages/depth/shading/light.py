"""Lambert's law: a matte surface under one distant light and an even glow."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

_LEVELS = np.arange(256) / 255
_LINEAR = np.where(_LEVELS < 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(np.float32)

# How these were set is not recorded.
_SAMPLES = 6000
_STEEPEST = 0.15  # the least z of a normal whose slopes are taken
_LOWEST = 0.1  # the least z of a fitted light
_UNLIT = 0.02  # the weight of a pixel that faces away from the light
_PRIORS = (1e-4, 1e-4, 1e-9, 1e-3)  # for each pixel, against the light's x, y and z, and against a glow
MISFIT = 0.12
"""An error in shade of this size is as likely to be a shadow, a gleam or a mark as a slope."""


class Lighting(NamedTuple):
    direction: np.ndarray
    """A unit vector towards the light: x right, y up, z towards the viewer."""
    strength: float
    """The brightness that it adds to a patch that faces it: albedo times intensity."""
    ambient: float

    def shade(self, brightness: np.ndarray) -> np.ndarray:
        """The cosine between normal and light that would give this brightness."""
        return (brightness - self.ambient) / self.strength


def linear(rgb: np.ndarray) -> np.ndarray:
    """8-bit sRGB as float32 light, 0 to 1."""
    return cv2.LUT(rgb, _LINEAR)


def normals_of(slopes: np.ndarray) -> np.ndarray:
    """From (2, ...) slopes, to the right and down, to (3, ...) unit normals."""
    return np.stack([-slopes[0], slopes[1], np.ones_like(slopes[0])]) / np.sqrt(1 + slopes[0] ** 2 + slopes[1] ** 2)


def slopes_of(normals: np.ndarray) -> np.ndarray:
    return np.stack([-normals[0], normals[1]]) / np.maximum(normals[2], _STEEPEST)


def fit_lighting(brightness: np.ndarray, normals: np.ndarray, direction: np.ndarray | None) -> Lighting:
    """Robust least squares over (n,) brightnesses and (3, n) normals. A known `direction` is kept.

    Weak priors settle what a flat surface leaves open: a light from the front, and no glow.
    """
    every = max(len(brightness) // _SAMPLES, 1)
    values, normals = brightness[::every].astype(float), normals[:, ::every].astype(float)
    axes = np.eye(3) if direction is None else direction[None]
    design = np.vstack([axes @ normals, np.ones_like(values)])
    ridge = len(values) * np.diag(_PRIORS[-len(design) :])
    weights = np.ones_like(values)
    for _ in range(6):
        solution = np.linalg.solve((design * weights) @ design.T + ridge, design @ (weights * values))
        light = solution[:-1] @ axes
        strength = max(float(np.linalg.norm(light)), 1e-4)
        lit = light @ normals
        weights = (_UNLIT + (lit > 0)) / (1 + ((lit + solution[-1] - values) / (MISFIT * strength)) ** 2)
    if direction is None:
        light[2] = max(light[2], _LOWEST * strength)
        direction = light / np.linalg.norm(light)
    return Lighting(direction, strength, float(solution[-1]))
