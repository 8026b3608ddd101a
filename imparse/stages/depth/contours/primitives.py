"""The dictionary of 3D primitives, their energy, and the Gibbs sampler that picks one for each segment (Zhu and Wu, 7.2)."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from imparse.document.chain import Chain
from imparse.kernel import kernel
from imparse.mcmc.sampling import annealing, chain_record, gibbs

from .segments import ACROSS, SIDES, Sectors, Segments, pixels, sectors, wing_planes
from .settings import ContourSettings

# A mark comes twice: on the plane that was fitted to the left wing, and on the right wing's.
KINDS = ("mark", "mark", "crease", "occluding", "occluding", "wire")
FRONT_LEFT, FRONT_RIGHT, WIRE = 3, 4, 5
_PLANES = np.array([[0, 0], [1, 1], [0, 1], [0, 1], [0, 1], [0, 1]])  # whose plane each wing lies on
_ROLES = np.array([[0, 0], [0, 0], [0, 0], [1, -1], [-1, 1], [-1, -1]])  # each wing is in front, level or behind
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


def find_primitives(
    segments: Segments, dense: np.ndarray, misfit: Misfit, figure: np.ndarray, settings: ContourSettings, rng: np.random.Generator
) -> Primitives:
    """Type the segments. A `dense` disparity proposes the planes; `misfit`, the cues and the junctions decide."""
    beside, on = pixels(segments.wings(), dense.shape), pixels(segments.points, dense.shape)
    levels, outward = wing_planes(dense[beside])
    wire = np.median(dense[on], 1, keepdims=True) + np.zeros_like(levels[:, 0])
    left, right = levels[:, 0], levels[:, 1]
    axes = np.stack([left, right, (left + right) / 2, left, right, wire], 1)
    own = misfit(beside, levels[..., None] + outward[..., None, None] * ACROSS).mean((2, 3))
    other = misfit(beside, levels[:, ::-1, :, None] - outward[:, ::-1, None, None] * ACROSS).mean((2, 3))
    costs = np.where(_PLANES == [0, 1], own[:, None], other[:, None]).sum(2)
    costs += misfit((on[0][:, None], on[1][:, None]), axes).mean(2) * np.where(segments.thin, 1, 0.3)[:, None]
    favour = (figure[pixels(segments.points * figure.shape[1] / dense.shape[1], figure.shape)] * segments.normals).sum(2).mean(1)
    alone = settings.misfit * costs + _priors(segments, levels.mean(2), wire[:, 0], favour, settings)
    wedges = sectors(segments)
    types, chain = sample(alone, wedges.segments, junction_energies(wedges, levels, settings), settings.sweeps, rng)
    return Primitives(segments, types, levels, outward, axes[np.arange(len(types)), types], chain)


def _priors(
    segments: Segments, levels: np.ndarray, wire: np.ndarray, favour: np.ndarray, settings: ContourSettings
) -> np.ndarray:
    """(n, types): each type's price, and how far the wings' levels contradict it."""
    gap, price = levels[:, 0] - levels[:, 1], settings.occluding - settings.salience * segments.salience
    energies = np.zeros((len(gap), len(KINDS)))
    energies[:, 2] = settings.crease + np.minimum(gap**2, 9)
    for side, sign in enumerate(SIDES):
        energies[:, FRONT_LEFT + side] = price - settings.figure * sign * favour.clip(-3, 3) + 3 * (_JUMP - sign * gap).clip(0, 4)
    energies[:, WIRE] = np.where(segments.thin, price + 3 * (_JUMP - wire + levels.max(1)).clip(0, 4), 1e3)
    return energies


def junction_energies(wedges: Sectors, levels: np.ndarray, settings: ContourSettings) -> np.ndarray:
    """(sectors, types, types): two wings that share a wedge should meet, and keep their role where the contour runs on."""
    tips = levels[:, :, [0, -1]][wedges.segments[..., None], _PLANES.T[wedges.sides], wedges.ends[..., None]]
    roles = _ROLES.T[wedges.sides]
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
    alone, pairs, tables = map(np.ascontiguousarray, (alone, pairs, tables))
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
