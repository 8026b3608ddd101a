"""The energy of the 3D sketch, in nats (Zhu and Wu, 7.2).

Each segment pays for its own type:

    wing_misfit, stroke_misfit   the likelihood: how badly the pixels beside it and on it match at the type's planes
    occlusion_prior              a price for hiding something, and more if the planes show no jump
    figure_support               less where the figure cue agrees on the front
    crease_prior                 a price for a crease, and more if its wings do not meet

and each two that meet pay `junction_energies`. The weights are in `ContourSettings`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .dictionary import AXIS, CARRIERS, KINDS, PLANES, ROLES
from .segments import ACROSS, SIDES, Sectors, Segments, pixels
from .settings import ContourSettings

# In pixels of disparity, unless they say otherwise. How these were set is not recorded.
_JUMP = 1.5  # the least difference that makes an occlusion
_SHORTFALL_COST = 3  # nats for each pixel by which an occlusion falls short of that
_MOST_SHORTFALL = 4
_MOST_GAP = 3  # between two wings that should meet; a wider gap costs no more
_MOST_FAVOUR = 3  # nats that the figure cue may give a side
_FORBIDDEN = 1e3  # nats

Misfit = Callable[[tuple[np.ndarray, np.ndarray], np.ndarray], np.ndarray]
"""The matching cost of pixels, given by their index, at disparities."""


class Planes(NamedTuple):
    """The three planes that are proposed for each segment."""

    levels: np.ndarray
    """(n, plane, points): the disparity along the stroke."""
    slopes: np.ndarray
    """(n, side, plane): the slope away from the stroke."""


def segment_energies(
    segments: Segments, planes: Planes, misfit: Misfit, shape: tuple[int, ...], figure: np.ndarray, settings: ContourSettings
) -> np.ndarray:
    """(n, types): what each segment pays for each type, whatever its neighbours are. `shape` is that of the matched picture."""
    kinds = np.array(KINDS)
    levels = planes.levels.mean(2)
    prior = occlusion_prior(segments, levels, settings)
    prior -= figure_support(segments, shape, figure, settings.figure)
    prior[:, kinds == "crease"] += crease_prior(levels, settings)
    prior[:, (PLANES == AXIS).any(1)] += settings.unsupported
    prior[np.ix_(~segments.thin, kinds == "wire")] = _FORBIDDEN
    costs = wing_misfit(segments, planes, misfit, shape) + stroke_misfit(segments, planes, misfit, shape)
    return settings.misfit * costs + prior


def wing_misfit(segments: Segments, planes: Planes, misfit: Misfit, shape: tuple[int, ...]) -> np.ndarray:
    """(n, types): the mean matching cost of each wing on its plane, summed over the two."""
    y, x = pixels(segments.wings(), shape)
    disparities = planes.levels[:, None, ..., None] + planes.slopes[..., None, None] * ACROSS
    return misfit((y[:, :, None], x[:, :, None]), disparities).mean((3, 4))[:, [0, 1], PLANES].sum(2)


def stroke_misfit(segments: Segments, planes: Planes, misfit: Misfit, shape: tuple[int, ...]) -> np.ndarray:
    """(n, types): that of the stroke itself. An edge runs between pixels, and is whichever of the two it explains better."""
    left, right = (pixels((segments.points + side / 2 * segments.normals)[:, None], shape) for side in SIDES)
    return np.minimum(misfit(left, planes.levels), misfit(right, planes.levels)).mean(2)[:, CARRIERS]


def occlusion_prior(segments: Segments, levels: np.ndarray, settings: ContourSettings) -> np.ndarray:
    """(n, types), from the (n, plane) mean `levels`. Salient strokes occlude more cheaply."""
    price = settings.occluding - settings.salience * segments.salience[:, None]
    clearance = levels[:, CARRIERS] - np.where(ROLES < 0, levels[:, PLANES], -np.inf).max(2)
    return (ROLES.min(1) < 0) * (price + _SHORTFALL_COST * (_JUMP - clearance).clip(0, _MOST_SHORTFALL))


def figure_support(segments: Segments, shape: tuple[int, ...], figure: np.ndarray, weight: float) -> np.ndarray:
    """(n, types): the weighted log odds of the figure cue for the wing that the type puts in front."""
    vectors = figure[pixels(segments.points * figure.shape[1] / shape[1], figure.shape)]
    leftward = (vectors * segments.normals).sum(2).mean(1)
    return weight * leftward.clip(-_MOST_FAVOUR, _MOST_FAVOUR)[:, None] * (ROLES @ SIDES) / 2


def crease_prior(levels: np.ndarray, settings: ContourSettings) -> np.ndarray:
    """(n, 1)."""
    return settings.crease + np.minimum((levels[:, :1] - levels[:, 1:2]) ** 2, _MOST_GAP**2)


def junction_energies(wedges: Sectors, levels: np.ndarray, settings: ContourSettings) -> np.ndarray:
    """(sectors, types, types): two wings that share a wedge should meet, and keep their role where the contour runs on."""
    tips = levels[:, :, [0, -1]][wedges.segments[..., None], PLANES.T[wedges.sides], wedges.ends[..., None]].astype(np.float32)
    roles = ROLES.T.astype(np.float32)[wedges.sides]
    apart, changed = (abs(values[:, 0, :, None] - values[:, 1, None, :]) for values in (tips, roles))
    return settings.sector * np.minimum(apart, _MOST_GAP) + settings.continuation * changed * wedges.straight[:, None, None]


def energy(alone: np.ndarray, pairs: np.ndarray, tables: np.ndarray, types: np.ndarray) -> float:
    """The total for these types, from the segments' energies and the `tables` of the `pairs` that meet."""
    return float(alone[np.arange(len(types)), types].sum() + tables[np.arange(len(pairs)), *types[pairs].T].sum())
