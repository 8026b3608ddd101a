"""The partition with the least expected loss over the chain's samples.

The loss between two partitions is their variation of information, plus the share of pixel pairs on which they disagree
(Binder's loss). Up to a constant, both are sums over the regions of the one that is chosen. So wherever two candidates agree
on the outline of an area, each can be judged within it, and the better one taken there alone.
"""

from __future__ import annotations

import math

import numpy as np

from imparse.geometry.graphs import merged
from imparse.runtime.kernel import kernel

from .atoms import Atoms
from .merging import merge_heights

PAIRS = 3.0  # bits that disagreeing on every pair would cost: how VI and the Rand index vary together between good settings
_AGREEMENTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # the shares of the samples under which a candidate drops a border


def least_loss(atoms: Atoms, samples: np.ndarray) -> np.ndarray:
    """Labels for the atoms, from (samples, atoms) labels. The regions are connected, and lose no more than any sample would.

    The candidates are the samples themselves, and greedy mergings across the borders that the fewest of them have.
    """
    lengths = atoms.along()
    heights = merge_heights(atoms.pairs, lengths, lengths * cut_shares(atoms.pairs, samples), atoms.areas, 0)
    mergings = [merged(len(atoms.areas), atoms.pairs, heights <= level) for level in _AGREEMENTS]
    shares = atoms.areas / atoms.areas.sum()
    best = samples[-1]
    losses = atom_losses(best, samples, shares)
    for other in (*mergings, *samples[:-1]):
        others = atom_losses(other, samples, shares)
        areas = merged(len(best), atoms.pairs, cut_shares(atoms.pairs, np.array([best, other])) < 1)
        better = (np.bincount(areas, others - losses) < -1e-12)[areas]
        mixed = np.where(better, other + len(best), best)
        best = merged(len(best), atoms.pairs, mixed[atoms.pairs[:, 0]] == mixed[atoms.pairs[:, 1]])
        losses = np.where(better, others, losses)
    return best


def cut_shares(pairs: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """For each edge, the share of the samples in which it is a border."""
    return (samples[:, pairs[:, 0]] != samples[:, pairs[:, 1]]).mean(0)


def atom_losses(labels: np.ndarray, samples: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Each atom's part in the expected loss of `labels`, without the constant. `shares` are the atoms' parts of the image."""
    return _atom_losses(labels, np.argsort(labels, kind="stable"), samples, shares, PAIRS)


@kernel
def _atom_losses(labels: np.ndarray, order: np.ndarray, samples: np.ndarray, shares: np.ndarray, pairs: float) -> np.ndarray:
    losses = np.zeros(len(labels))
    overlaps = np.zeros(len(labels))
    start = 0
    while start < len(order):
        end, size = start, 0.0
        while end < len(order) and labels[order[end]] == labels[order[start]]:
            size += shares[order[end]]
            end += 1
        loss = size * (math.log2(size) + pairs * size)
        for row in range(len(samples)):
            sample = samples[row]
            for atom in order[start:end]:
                overlaps[sample[atom]] += shares[atom]
            for atom in order[start:end]:
                overlap = overlaps[sample[atom]]
                if overlap > 0:
                    loss -= 2 * overlap * (math.log2(overlap) + pairs * overlap) / len(samples)
                    overlaps[sample[atom]] = 0.0
        for atom in order[start:end]:
            losses[atom] = loss * shares[atom] / size
        start = end
    return losses
