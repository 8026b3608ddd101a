"""The energy of a shaded surface (Zhu and Wu, 7.3). Its weights are in `ShadingSettings`.

    shading_pull     the likelihood: the surface should shade like the image, by Lambert's law
    proposal_pulls   its normals should stay near the network's
    fold_pull        across a fold of the sketch, it should have that fold's slope
    bending          elsewhere it is a stiff plate
    cohesion         all of which weakens along a sharp stroke, where it may tear

Each pull is quadratic in the slopes, once it is linearised at the present ones.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.document.sketch import Stroke

from .light import MISFIT, normals_of, slopes_of
from .settings import ShadingSettings

# How these were set is not recorded.
_SHARP = 2.0  # pixels of blur under which a stroke may be where one part hides another
_TEAR = 0.3  # a proposed normal this far from the surface's probably lies at a hidden edge


class Pull(NamedTuple):
    """A term of the energy: at each pixel, `weight` times (`axis` . slopes - `target`) squared."""

    axis: np.ndarray
    """(2, rows, columns)."""
    target: np.ndarray
    weight: np.ndarray


def shading_pull(slopes: np.ndarray, shade: np.ndarray, light: np.ndarray, weight: np.ndarray) -> Pull:
    """Lambert's law, linearised at these slopes. Cauchy's weights let shadows and marks go unexplained."""
    normals = normals_of(slopes)
    x, y, z = light.tolist()
    cosine = x * normals[0] + y * normals[1] + z * normals[2]
    axis = np.stack([cosine * normals[0] - x, y - cosine * normals[1]]) * normals[2]
    error = shade - np.maximum(cosine, 0)
    return Pull(axis, (axis * slopes).sum(0) + error, weight * (cosine > 0) / (1 + (error / MISFIT) ** 2))


def proposal_pulls(normals: np.ndarray, proposal: np.ndarray, weight: np.ndarray) -> list[Pull]:
    """Towards the proposed normals, and the more weakly the farther the present `normals` are from them."""
    return slope_pulls(slopes_of(proposal), weight / (1 + ((normals - proposal) ** 2).sum(0) / _TEAR**2))


def slope_pulls(target: np.ndarray, weight: np.ndarray) -> list[Pull]:
    """Both slopes drawn to a target, with errors measured as angles, so that steep places do not rule."""
    flatness = 1 / (1 + target[0] ** 2 + target[1] ** 2)
    turn = np.arctan2(target[1], target[0])
    uphill = np.stack([np.cos(turn), np.sin(turn)])
    level = np.stack([-np.sin(turn), np.cos(turn)])
    return [Pull(uphill, np.hypot(*target), weight * flatness**2), Pull(level, 0 * turn, weight * flatness)]


def fold_pull(folds: Pull, settings: ShadingSettings) -> Pull:
    """`folds` holds the fitted slopes, weighted by how much each pixel belongs to a fold. Errors are angles here too."""
    return folds._replace(weight=settings.fold_weight * folds.weight / (1 + folds.target**2) ** 2)


def bending(whole: np.ndarray, inside: np.ndarray, folds: Pull, settings: ShadingSettings) -> np.ndarray:
    """The weight of the height's squared Laplacian at each pixel, given the `cohesion` and the object's mask."""
    return settings.bending * inside * whole * (1 - folds.weight)


def cohesion(strokes: list[Stroke], folds: Pull, settings: ShadingSettings) -> np.ndarray:
    """1 where the surface is whole, and less along the sharp strokes that are not part of a fold."""
    lines = [np.rint(stroke.points).astype(np.int32) for stroke in strokes if stroke.blur < _SHARP]
    edges = cv2.polylines(np.zeros(folds.weight.shape, np.float32), lines, False, 1, 2)
    return 1 - settings.tearing * edges * (1 - folds.weight)
