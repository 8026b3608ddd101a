"""The dictionary of 3D primitives, their energy, and the Gibbs sampler that picks one for each segment (Zhu and Wu, 7.2)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imparse.document.chain import Chain
from imparse.mcmc.sampling import annealing, chain_record, gibbs
from imparse.runtime.kernel import kernel

from .segments import ACROSS, SIDES, Sectors, Segments, pixels, sectors, wing_planes
from .settings import ContourSettings

# Three planes are proposed for a segment: one fitted to each wing, and a level one at the disparity of the stroke itself.
# That one is what a blank surface has to go by.
LEFT, RIGHT, AXIS = range(3)
KINDS = ("mark", "mark", "crease", "occluding", "occluding", "occluding", "occluding", "wire")
PLANES = np.array([[LEFT, LEFT], [RIGHT, RIGHT], *[[LEFT, RIGHT]] * 3, [AXIS, RIGHT], [LEFT, AXIS], [LEFT, RIGHT]])
"""For each type, the plane of its left and of its right wing."""
ROLES = np.array([[0, 0], [0, 0], [0, 0], [1, -1], [-1, 1], [1, -1], [-1, 1], [-1, -1]])
"""For each type, whether each wing is in front (1), level, or behind (-1)."""
_CARRIERS = np.array([LEFT, RIGHT, LEFT, LEFT, RIGHT, AXIS, AXIS, AXIS])  # the plane of the stroke itself
_JUMP = 1.5  # the least difference in disparity that makes an occlusion

Misfit = Callable[[tuple[np.ndarray, np.ndarray], np.ndarray], np.ndarray]
"""The matching cost of pixels, given by their index, at disparities."""


@dataclass(frozen=True)
class Primitives:
    segments: Segments
    types: np.ndarray
    """(n,) indices of KINDS."""
    wings: np.ndarray
    """(n, side, points): the disparity of each wing where it reaches the stroke."""
    outward: np.ndarray
    """(n, side): its slope away from the stroke."""
    disparity: np.ndarray
    """(n, points): of the stroke itself."""
    chain: Chain

    @property
    def roles(self) -> np.ndarray:
        """(n, side), as in ROLES."""
        return ROLES[self.types]


def find_primitives(
    segments: Segments,
    dense: np.ndarray,
    axis: np.ndarray,
    misfit: Misfit,
    figure: np.ndarray,
    settings: ContourSettings,
    rng: np.random.Generator,
) -> Primitives:
    """Type the segments.

    A `dense` disparity proposes the planes, with each segment's own disparity in `axis`, which is NaN where it has none.
    `misfit`, the cues and the junctions decide.
    """
    beside, on = pixels(segments.wings(), dense.shape), pixels(segments.points, dense.shape)
    levels, outward = wing_planes(dense[beside])
    axis = np.where(np.isnan(axis), np.median(dense[on], 1), axis)
    levels = np.concatenate([levels, np.broadcast_to(axis[:, None, None], levels[:, :1].shape)], 1)
    leftward = np.c_[outward * SIDES, np.zeros(len(axis))]
    slopes = leftward[:, None] * SIDES[:, None]
    wings = misfit((beside[0][:, :, None], beside[1][:, :, None]), levels[:, None, ..., None] + slopes[..., None, None] * ACROSS)
    costs = wings.mean((3, 4))[:, [0, 1], PLANES].sum(2)
    # An edge runs between pixels, and the stroke is whichever of the two it explains better.
    flanks = (pixels((segments.points + side / 2 * segments.normals)[:, None], dense.shape) for side in SIDES)
    costs = costs + np.minimum(*(misfit(flank, levels) for flank in flanks)).mean(2)[:, _CARRIERS]
    favour = (figure[pixels(segments.points * figure.shape[1] / dense.shape[1], figure.shape)] * segments.normals).sum(2).mean(1)
    alone, wedges = settings.misfit * costs + _priors(segments, levels.mean(2), favour, settings), sectors(segments)
    types, chain = sample(alone, wedges.segments, junction_energies(wedges, levels, settings), settings.sweeps, rng)
    each = np.arange(len(types))[:, None]
    return Primitives(
        segments,
        types,
        levels[each, PLANES[types]],
        slopes[each, [0, 1], PLANES[types]],
        levels[each[:, 0], _CARRIERS[types]],
        chain,
    )


def _priors(segments: Segments, levels: np.ndarray, favour: np.ndarray, settings: ContourSettings) -> np.ndarray:
    """(n, types): each type's price, and how far the planes' `levels` contradict it."""
    kinds, price = np.array(KINDS), settings.occluding - settings.salience * segments.salience[:, None]
    clearance = levels[:, _CARRIERS] - np.where(ROLES < 0, levels[:, PLANES], -np.inf).max(2)
    energies = (ROLES.min(1) < 0) * (price + 3 * (_JUMP - clearance).clip(0, 4))
    energies -= settings.figure * favour.clip(-3, 3)[:, None] * (ROLES @ SIDES) / 2
    energies[:, kinds == "crease"] += settings.crease + np.minimum((levels[:, :1] - levels[:, 1:2]) ** 2, 9)
    energies[:, (PLANES == AXIS).any(1)] += settings.unsupported
    energies[np.ix_(~segments.thin, kinds == "wire")] = 1e3
    return energies


def junction_energies(wedges: Sectors, levels: np.ndarray, settings: ContourSettings) -> np.ndarray:
    """(sectors, types, types): two wings that share a wedge should meet, and keep their role where the contour runs on."""
    tips = levels[:, :, [0, -1]][wedges.segments[..., None], PLANES.T[wedges.sides], wedges.ends[..., None]].astype(np.float32)
    roles = ROLES.T.astype(np.float32)[wedges.sides]
    apart, changed = (abs(values[:, 0, :, None] - values[:, 1, None, :]) for values in (tips, roles))
    return settings.sector * np.minimum(apart, 3) + settings.continuation * changed * wedges.straight[:, None, None]


def energy(alone: np.ndarray, pairs: np.ndarray, tables: np.ndarray, types: np.ndarray) -> float:
    return float(alone[np.arange(len(types)), types].sum() + tables[np.arange(len(pairs)), *types[pairs].T].sum())


def neighbourhoods(pairs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's places in the flattened `pairs`, and where its run of them starts."""
    order = np.argsort(pairs.ravel(), kind="stable")
    return order, np.searchsorted(pairs.ravel()[order], np.arange(count + 1))


def sample(
    alone: np.ndarray, pairs: np.ndarray, tables: np.ndarray, sweeps: int, rng: np.random.Generator
) -> tuple[np.ndarray, Chain]:
    """Anneal the types, from those that the segments prefer alone."""
    alone, pairs, tables = np.ascontiguousarray(alone, float), np.ascontiguousarray(pairs), np.ascontiguousarray(tables, float)
    types, (order, starts) = alone.argmin(1), neighbourhoods(pairs, len(alone))
    start, schedule = energy(alone, pairs, tables, types), annealing(1.0, 0.03, sweeps, chunk=1)
    changes = sum(sweep(rng, alone, pairs, tables, order, starts, types, temperature) for temperature, _ in schedule)
    return types, chain_record(["retype"], np.array([[sweeps * len(types), changes]]), start, energy(alone, pairs, tables, types))


@kernel
def sweep(
    rng: np.random.Generator,
    alone: np.ndarray,
    pairs: np.ndarray,
    tables: np.ndarray,
    order: np.ndarray,
    starts: np.ndarray,
    types: np.ndarray,
    temperature: float,
) -> int:
    """Draw each segment's type given its neighbours', and count the changes."""
    energies, changes = np.empty(alone.shape[1]), 0
    for i in range(len(types)):
        for t in range(len(energies)):
            energies[t] = alone[i, t]
            for k in range(starts[i], starts[i + 1]):
                wedge, second = order[k] >> 1, order[k] & 1
                theirs = types[pairs[wedge, 1 - second]]
                energies[t] += tables[wedge, theirs, t] if second else tables[wedge, t, theirs]
        drawn = gibbs(rng, energies, len(energies), temperature)
        changes += drawn != types[i]
        types[i] = drawn
    return changes
