"""The Gibbs sampler that picks a 3D primitive for each segment (Zhu and Wu, 7.2)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imparse.document.chain import Chain
from imparse.mcmc.sampling import annealing, chain_record, gibbs
from imparse.runtime.kernel import kernel

from .dictionary import CARRIERS, PLANES, ROLES
from .energy import Misfit, Planes, energy, junction_energies, segment_energies
from .segments import SIDES, Segments, pixels, sectors, wing_planes
from .settings import ContourSettings

_COLD = 0.03  # where annealing ends; how it was set is not recorded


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
    planes = _proposed_planes(segments, dense, axis)
    wedges = sectors(segments)
    alone = segment_energies(segments, planes, misfit, dense.shape, figure, settings)
    types, chain = sample(alone, wedges.segments, junction_energies(wedges, planes.levels, settings), settings.sweeps, rng)
    each = np.arange(len(types))
    return Primitives(
        segments=segments,
        types=types,
        wings=planes.levels[each[:, None], PLANES[types]],
        outward=planes.slopes[each[:, None], [0, 1], PLANES[types]],
        disparity=planes.levels[each, CARRIERS[types]],
        chain=chain,
    )


def _proposed_planes(segments: Segments, dense: np.ndarray, axis: np.ndarray) -> Planes:
    wings, outward = wing_planes(dense[pixels(segments.wings(), dense.shape)])
    axis = np.where(np.isnan(axis), np.median(dense[pixels(segments.points, dense.shape)], 1), axis)
    levels = np.concatenate([wings, np.broadcast_to(axis[:, None, None], wings[:, :1].shape)], 1)
    leftward = np.c_[outward * SIDES, np.zeros(len(axis))]
    return Planes(levels, leftward[:, None] * SIDES[:, None])


def neighbourhoods(pairs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each segment's places in the flattened `pairs`, and where its run of them starts."""
    order = np.argsort(pairs.ravel(), kind="stable")
    return order, np.searchsorted(pairs.ravel()[order], np.arange(count + 1))


def sample(
    alone: np.ndarray, pairs: np.ndarray, tables: np.ndarray, sweeps: int, rng: np.random.Generator
) -> tuple[np.ndarray, Chain]:
    """Anneal the types, from those that the segments prefer alone."""
    alone = np.ascontiguousarray(alone, float)
    pairs = np.ascontiguousarray(pairs)
    tables = np.ascontiguousarray(tables, float)
    order, starts = neighbourhoods(pairs, len(alone))
    types = alone.argmin(1)
    start = energy(alone, pairs, tables, types)
    schedule = annealing(1.0, _COLD, sweeps, chunk=1)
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
