"""The rivals of the regions: the pixels that each would take, and the borders that it would explain."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from imparse.stages.rival import Rival

from .atoms import Atoms
from .energy import Rivals
from .samples import Samples

# How these were set is not recorded.
_HALO = 3  # pixels around a rival that mix its colour with the ground's
_SLIVER = 0.75  # an atom of which a rival covers more is a sliver


def footprints(shape: tuple[int, int], rivals: Sequence[Rival]) -> np.ndarray:
    """The index of the rival at each pixel, or -1. Where they overlap, the one that gains most has the pixel."""
    owners = np.full(shape, -1, np.int32)
    for index in sorted(range(len(rivals)), key=lambda i: rivals[i].gain):
        paths = [np.rint(path).astype(np.int32) for path in rivals[index].paths]
        if rivals[index].has_body:
            cv2.fillPoly(owners, paths, index)
        cv2.polylines(owners, paths, rivals[index].has_body, index, rivals[index].width + _HALO)
    return owners


def pack_rivals(rivals: Sequence[Rival], atoms: Atoms, samples: Samples, sampled: np.ndarray, cues: np.ndarray) -> Rivals:
    """`sampled` is the atom of each sample, or -1, and `cues` the boundary cue at each crack. The costs are left at 0."""
    owners, count = footprints(atoms.labels.shape, rivals), len(atoms.areas)
    on_grid = samples.on_grid(owners).astype(np.int64)
    taken, rows = (on_grid >= 0) & (sampled >= 0), np.full(sampled.shape, -1)
    parts, rows[taken] = np.unique(on_grid[taken] * count + sampled[taken], return_inverse=True)

    at_cracks, edges = atoms.at_cracks(owners).astype(np.int64), len(atoms.pairs) + 1
    under = at_cracks >= 0
    codes, inverse = np.unique(at_cracks[under] * edges + atoms.edge_of[under], return_inverse=True)
    slivers = _covered(atoms, owners)[atoms.pairs[codes % edges]].max(1, initial=0) > _SLIVER
    shares = np.array([(rival.explains, rival.explains_slivers) for rival in rivals]).reshape(-1, 2)
    explained = shares[codes // edges, slivers.astype(int)]
    return Rivals(
        costs=np.zeros(len(rivals)),
        part_starts=np.searchsorted(parts // count, np.arange(len(rivals) + 1)),
        part_atoms=parts % count,
        part_sums=samples.sums(rows, len(parts)),
        relief_starts=np.searchsorted(codes // edges, np.arange(len(rivals) + 1)),
        relief_edges=np.ascontiguousarray(np.column_stack([codes % edges, atoms.pairs[codes % edges]])),
        reliefs=np.bincount(inverse, cues[under], len(codes)) * atoms.unit * explained,
    )


def _covered(atoms: Atoms, owners: np.ndarray) -> np.ndarray:
    """The share of each atom that lies under a rival."""
    return np.bincount(atoms.labels[owners >= 0], minlength=len(atoms.areas) + 1)[1:] * atoms.unit**2 / atoms.areas
