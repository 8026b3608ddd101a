"""Random surfaces with exact normals: solids of blended blocks and limbs, and sheets with folds."""

from __future__ import annotations

import math
from typing import NamedTuple

import cv2
import numpy as np

from imparse.runtime.kernel import vector_kernel
from imparse.stages.depth.shading.proposal import SIDE

Rng = np.random.Generator


class Shape(NamedTuple):
    height: np.ndarray
    normals: np.ndarray
    """x right, y up, z towards the viewer."""
    mask: np.ndarray


def noise(rng: Rng, cells: int, channels: int = 1) -> np.ndarray:
    """A smooth field of about unit spread, with this many cells across."""
    return cv2.resize(rng.standard_normal((cells, cells, channels), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def normals_of(height: np.ndarray) -> np.ndarray:
    down, right = np.gradient(height)
    return unit(np.dstack([-right, down, np.ones_like(down)]))


def unit(vectors: np.ndarray) -> np.ndarray:
    return (vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-9)).astype(np.float32)


@vector_kernel
def _distance(x: float, y: float, z: float, parts: np.ndarray, creases: np.ndarray) -> float:
    """About the distance to a smooth union of stretched, rounded boxes, which planes crease.

    A part is its centre, the rows of a matrix into its own space, its half sides there, its thickness and its blend.
    """
    nearest = 9.0
    for p in parts:
        u, v, w = x - p[0], y - p[1], z - p[2]
        a = max(abs(u * p[3] + v * p[4] + w * p[5]) - p[12], 0)
        b = max(abs(u * p[6] + v * p[7] + w * p[8]) - p[13], 0)
        c = max(abs(u * p[9] + v * p[10] + w * p[11]) - p[14], 0)
        here = (math.sqrt(a * a + b * b + c * c) - 1) * p[15]
        shared = max(p[16] - abs(nearest - here), 0)
        nearest = min(nearest, here) - shared * shared / (4 * p[16])
    for p in creases:
        nearest += p[4] * (min(abs(x * p[0] + y * p[1] + z * p[2] - p[3]), p[5]) - p[5] / 2)
    return nearest


@vector_kernel
def _trace(parts: np.ndarray, creases: np.ndarray, low: np.ndarray, span: float, side: int) -> np.ndarray:
    """Sphere tracing of a square: the normal and the depth at each pixel, or zeros."""
    result = np.zeros((side, side, 4), np.float32)
    for row in range(side):
        for column in range(side):
            x, y, z = low[0] + span * column / side, low[1] + span * row / side, 1.6
            for _ in range(50):
                gap = _distance(x, y, z, parts, creases)
                if gap < 0.003:
                    result[row, column, 0] = _distance(x + 0.004, y, z, parts, creases) - gap
                    result[row, column, 1] = gap - _distance(x, y + 0.004, z, parts, creases)
                    result[row, column, 2] = abs(_distance(x, y, z + 0.004, parts, creases) - gap)
                    result[row, column, 3] = z + 2
                    break
                z -= max(gap, 0.004)
                if z < -1.4:
                    break
    return result


def _part(rng: Rng, centre: np.ndarray, size: float, kind: int) -> np.ndarray:
    """An ellipsoid (0), a limb (1), a rounded block (2) or a thick plate that roughly faces the viewer (3)."""
    radii = size * np.array(
        [rng.uniform(0.55, 1.1, 3), rng.uniform(0.3, 0.5, 3), [rng.uniform(0.08, 0.5)] * 3, [1, 1, 0.3]][kind]
    )
    halves = size * np.array(
        [[0, 0, 0], [rng.uniform(0.5, 1.6), 0, 0], rng.uniform(0.2, 0.7, 3), [0, 0, rng.uniform(0, 0.3)]][kind]
    )
    turn = cv2.Rodrigues(rng.normal(0, [[2, 2, 2], [0.5, 0.5, 2], [2, 2, 2], [0.3, 0.3, 1]][kind]))[0]
    return np.r_[centre, (turn / radii[:, None]).ravel(), halves / radii, radii.min(), rng.uniform(0.02, 0.25)]


def solid(rng: Rng) -> Shape:
    """A body with parts growing from it and from each other, which fills the picture or is cut off by it."""
    size = rng.uniform(0.3, 0.7)
    parts, sizes = [_part(rng, np.zeros(3), size, rng.choice(4, p=[0.5, 0.2, 0.15, 0.15]))], [size]
    for _ in range(rng.integers(0, 12)):
        parent = rng.integers(len(parts)) * rng.integers(2)
        centre = parts[parent][:3] + unit(rng.normal([0, 0, 0.2], [1, 1, 0.7])) * sizes[parent] * rng.uniform(0.6, 1.15)
        sizes.append(max(sizes[parent] * rng.uniform(0.2, 0.8), 0.08))
        parts.append(_part(rng, centre, sizes[-1], rng.choice(3, p=[0.5, 0.4, 0.1])))
    count = rng.integers(3, 14) * (rng.random() < 0.3)
    planes = [
        unit(rng.normal(size=(count, 3))),
        rng.normal(0, 0.3, count),
        rng.normal(0, 0.2, count),
        rng.uniform(0.05, 0.5, count),
    ]
    model = np.array(parts), np.column_stack(planes)
    found = np.argwhere(_trace(*model, np.array([-2.0, -2.0]), 4.0, 40)[..., 3])[:, ::-1] / 10 - 2
    if len(found) < 8:
        return solid(rng)
    span = (np.ptp(found, axis=0).max() + 0.1) * (rng.uniform(0.9, 1.15) if rng.random() < 0.88 else rng.uniform(0.5, 0.9))
    traced = _trace(*model, (found.min(0) + found.max(0) - span) / 2, span, SIDE)
    mask = traced[..., 3] > 0
    return Shape(traced[..., 3] * SIDE / span, unit(traced[..., :3]), mask) if mask.mean() > 0.08 else solid(rng)


def sheet(rng: Rng) -> Shape:
    """Cloth whose folds hang, fan out or cross, on a gentle swell."""
    y, x = np.indices((SIDE, SIDE), np.float32) - SIDE / 2
    height = noise(rng, rng.integers(2, 5)) * rng.uniform(0.3, 3) + rng.normal(0, 0.04) * x + rng.normal(0, 0.04) * y
    course = rng.normal(0, 0.1) if rng.random() < 0.6 else rng.uniform(0, np.pi)
    scatter, width, steep = rng.choice([0.08, 0.15, 0.3, 0.8]), 1.6 * 3.5 ** rng.random(), rng.uniform(0.6, 1.7)
    for place in np.arange(-60, 60, width * rng.uniform(4, 8)):
        angle = course + rng.normal(0, scatter)
        across, along = x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle)
        across = (
            across
            - place
            - rng.normal(0, width * 0.8)
            + rng.uniform(0, 3) * np.sin(along / rng.uniform(10, 40) + rng.uniform(0, 7))
        )
        spread = width * rng.uniform(0.7, 1.4) * np.exp(rng.normal(0, 0.4) * along / SIDE)
        power = rng.choice([2, rng.uniform(1.5, 3)])
        fade = np.exp(-(((along - rng.uniform(-40, 40)) / (25 * 6 ** rng.random())) ** 2))
        height = height + steep * rng.uniform(0.65, 1.3) * spread * fade * np.exp(-0.5 * abs(across / spread) ** power)
    mask = np.ones(height.shape, bool) if rng.random() < 0.9 else np.hypot(x, y) + 5 * noise(rng, 4) < 46
    return Shape(height.astype(np.float32), normals_of(height), mask)
