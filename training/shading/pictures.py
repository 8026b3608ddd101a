"""Photographs of the random surfaces: matte, under one distant light, with the flaws of real pictures."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.runtime.kernel import kernel
from imparse.stages.depth.shading.proposal import SIDE, planes

from .shapes import Rng, Shape, noise, normals_of, unit


@kernel
def _lit(height: np.ndarray, light: np.ndarray) -> np.ndarray:
    """1 where the light arrives and 0 in cast shadow, with a soft edge."""
    result = np.ones(height.shape, np.float32)
    step = 2 / np.hypot(light[0], light[1])
    for row in range(SIDE):
        for column in range(SIDE):
            for k in range(1, 14 * (height[row, column] != 0)):
                y, x = int(row + 0.5 - k * step * light[1]), int(column + 0.5 + k * step * light[0])
                if 0 <= y < SIDE and 0 <= x < SIDE:
                    clearance = height[row, column] + k * step * light[2] - height[y, x]
                    result[row, column] = min(result[row, column], max(1 + clearance / 2, 0))
    return result


def _turned(rng: Rng, shape: Shape, freely: bool) -> Shape:
    height, normals, mask = shape
    if rng.random() < 0.5:
        height, normals, mask = height[:, ::-1], normals[:, ::-1] * np.float32([-1, 1, 1]), mask[:, ::-1]
    if rng.random() < 0.5:
        height, normals, mask = height[::-1], normals[::-1] * np.float32([1, -1, 1]), mask[::-1]
    if freely and rng.random() < 0.5:
        height, normals, mask = height.T, normals.transpose(1, 0, 2)[..., [1, 0, 2]] * np.float32([-1, -1, 1]), mask.T
    return Shape(np.ascontiguousarray(height, np.float32), normals, mask)


def example(rng: Rng, shape: Shape, is_solid: bool) -> tuple[np.ndarray, np.ndarray]:
    """The network's input, and the true normals as (3, rows, columns), zero where there is no surface."""
    height, normals, mask = _turned(rng, shape, is_solid)
    if rng.random() < (0.7 if is_solid else 0.2):
        cells = int(8 * 6 ** rng.random())
        bumps = normals_of(noise(rng, cells) * rng.uniform(0, 22) / cells * (noise(rng, 4) * 0.5 + 0.6).clip(0, 1))
        normals = unit(normals + bumps * np.float32([1, 1, 0]) * normals[..., 2:])
    slant = rng.uniform(0.05 if is_solid else 0.3, 1)
    tilt = rng.uniform(-0.15, np.pi + 0.15) if rng.random() < 0.9 else rng.uniform(np.pi, 2 * np.pi)
    light = np.array([np.sin(slant) * np.cos(tilt), np.sin(slant) * np.sin(tilt), np.cos(slant)], np.float32)
    shade = (normals @ light).clip(0)
    if is_solid or rng.random() < 0.4:
        shade *= _lit(height, light)
    shade = shade ** np.exp(rng.normal(0, 0.2 if is_solid else 0.05)) + 0.4 * rng.random() ** 4 * (0.5 + 0.5 * normals[..., 2])
    if rng.random() < 0.2:
        shade *= np.exp(np.tanh(noise(rng, rng.integers(3, 30)) * rng.uniform(0.5, 5)) * rng.uniform(0, 0.25))
    cover = mask.astype(np.float32)
    if not mask.all() and rng.random() < 0.12:
        shade, cover = np.where(mask, shade, rng.random() ** 2), np.ones_like(cover)
        normals = np.where(mask[..., None], normals, np.float32([0, 0, 1]))
    soft = cv2.GaussianBlur(cover, (3, 3), blur := rng.uniform(0.3, 0.6))
    shade = cv2.GaussianBlur((shade * cover).astype(np.float32), (3, 3), blur) / (soft + 1e-6)
    shade = (shade + 0.005 + 0.02 * rng.random() ** 2 * rng.standard_normal(shade.shape, np.float32)).clip(0)
    return planes(shade, soft, light if rng.random() < 0.15 else None), normals.transpose(2, 0, 1) * cover
