"""Shape from shading in two levels: folds on the sketch, and a stiff surface between them (Zhu and Wu, 7.3)."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.shading import Fold
from imparse.document.sketch import Sketch, Stroke
from imparse.document.units import Frame
from imparse.errors import InputError
from imparse.image import Image, resized

from .energy import Pull, bending, cohesion, fold_pull, proposal_pulls, shading_pull
from .folds import fit_folds
from .light import Lighting, fit_lighting, linear, normals_of, slopes_of
from .plate import Plate, free_slopes
from .proposal import propose_normals
from .settings import ShadingSettings

# How these were set is not recorded.
_ROUNDS = 3
_RIM = 2  # pixels of the object's rim that are mixed with the backdrop, so that their shading is not used


@dataclass(frozen=True)
class Shaded:
    height: np.ndarray
    """(rows, columns) float32, in pixels towards the viewer; 0 at the farthest point and on transparent pixels."""
    normals: np.ndarray
    """(rows, columns, 3) float32: x right, y up, z towards the viewer."""
    light: np.ndarray
    """A unit vector towards the light, in the same axes."""
    albedo: np.ndarray
    """Linear RGB, 0 to 1, times the light's intensity."""
    folds: list[Fold]


def from_shading(image: Image, sketch: Sketch, settings: ShadingSettings, light: tuple | None) -> Shaded:
    """The surface of one matte object of one colour. Transparent pixels are not part of it, and face the viewer."""
    direction = _direction(light)
    height = np.zeros(image.shape, np.float32)
    normals = np.tile(np.array([0, 0, 1], np.float32), (*image.shape, 1))
    if not image.opaque.any():
        return Shaded(height, normals, np.array([0.0, 0.0, 1.0]) if direction is None else direction, np.zeros(3), [])
    x, y, columns, rows = _object_box(image.opaque)
    window = np.s_[y : y + rows, x : x + columns]
    frame = Frame.fitting((columns, rows), settings.size)
    opaque = image.opaque[window]
    cover = resized(opaque.astype(np.float32), frame.working)
    colour = resized(linear(image.rgb[window]) * opaque[..., None], frame.working) / np.maximum(cover, 1e-6)[..., None]
    strokes = [replace(stroke, points=(stroke.points - [x, y] + 0.5) / frame.scale - 0.5) for stroke in sketch.strokes]
    solved, slopes, lighting, folds = _solve(colour.mean(2), cover > 0, strokes, direction, settings)

    solved = resized(solved, frame.full)[opaque] * np.float32(frame.scale.mean())
    height[window][opaque] = solved - solved.min()
    normals[window][opaque] = normals_of(np.stack([resized(slope, frame.full)[opaque] for slope in slopes])).T
    tint = colour[cover > 0].mean(0, dtype=float) + 1e-6
    albedo = ((lighting.strength + lighting.ambient) * tint / tint.mean()).clip(0, 1)
    placed = [
        Fold(id=fold.id, points=fold.points + np.array([x, y]), widths=fold.widths, heights=fold.heights)
        for fold in frame.to_full(folds)
    ]
    return Shaded(height, normals, lighting.direction, albedo, placed)


def _object_box(opaque: np.ndarray) -> list[int]:
    """Its left, top, width and height, with a margin, so that a silhouette does not look like the picture's frame."""
    corner, size = np.reshape(cv2.boundingRect(opaque.view(np.uint8)), (2, 2))
    margin = size.max() // 25 + 1
    low = (corner - margin).clip(0)
    high = np.minimum(corner + size + margin, opaque.shape[::-1])
    return np.r_[low, high - low].tolist()


def _direction(light: tuple | None) -> np.ndarray | None:
    if light is None:
        return None
    if not np.isfinite(light).all() or light[2] <= 0:
        raise InputError("the light must come from the viewer's side: give X,Y,Z with Z above 0")
    scaled = np.divide(light, np.abs(light).max())
    return scaled / np.linalg.norm(scaled)


def _solve(
    brightness: np.ndarray, mask: np.ndarray, strokes: list[Stroke], light: np.ndarray | None, settings: ShadingSettings
) -> tuple[np.ndarray, np.ndarray, Lighting, list[Fold]]:
    """Heights, slopes, light and folds, by Gauss-Newton steps from the proposal. The light is fitted again before each."""
    proposal = propose_normals(brightness, mask, light)
    inside = mask.astype(np.float32)
    trusted = settings.shading_weight * cv2.erode(inside, None, iterations=_RIM)

    def pulls(slopes: np.ndarray) -> tuple[list[Pull], Lighting]:
        normals = normals_of(slopes)
        lighting = fit_lighting(brightness[mask], normals[:, mask], light)
        shading = shading_pull(slopes, lighting.shade(brightness), lighting.direction, trusted)
        return [shading, *proposal_pulls(normals, proposal, inside)], lighting

    slopes = free_slopes(pulls(slopes_of(proposal))[0])
    lines = [stroke.points for stroke in strokes if len(stroke.points) > 1 and settings.fold_weight]
    bells, along_folds = fit_folds(slopes, mask, lines, settings.fold_fit)
    whole = cohesion(strokes, along_folds, settings)
    plate = Plate(bending(whole, inside, along_folds, settings))
    folded = fold_pull(along_folds, settings)
    for _ in range(_ROUNDS):
        terms, lighting = pulls(slopes)
        joined = plate.relax([term._replace(weight=term.weight * whole) for term in (*terms, folded)])
        slopes = whole * joined + (1 - whole) * free_slopes(terms)  # a jump in height is not a slope
    folds = [Fold(id=i, points=fold.crest, widths=fold.widths, heights=fold.heights) for i, fold in enumerate(bells, 1)]
    return plate.height, slopes, lighting, folds
