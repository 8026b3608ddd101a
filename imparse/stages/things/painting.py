"""From the atoms' owners to pixels."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from .energy import State
from .heads import Mask
from .problem import SUREST, priorities

_ATOM_SAY = 0.5  # the atom's share in a pixel's vote. The mask's own pixels have the rest, which keeps thin legs. Fitted.
_DOUBT = 0.02  # an atom is never surer than this allows, or a leg could not cross it
_STRAY = 0.04  # a separate piece under this share of its thing is dropped, unless the mask is sure of it


def paint(atoms: np.ndarray, masks: Sequence[Mask], covers: np.ndarray, extents: np.ndarray, state: State) -> np.ndarray:
    """For each pixel of the atoms' label image, 1 more than the proposal that shows there, or 0."""
    labels, best = np.zeros(atoms.shape, np.int32), np.zeros(atoms.shape, np.float32)
    for thing in np.flatnonzero(state.alive).tolist():
        place, log_odds = masks[thing].on(atoms.shape)
        own = np.log((covers[thing] + _DOUBT) / (1 - covers[thing] + _DOUBT))
        decided = np.r_[-np.inf, np.where(state.owners == thing, np.maximum(own, 0.3), np.minimum(own, -0.3))].astype(np.float32)
        votes = np.minimum(_ATOM_SAY * decided[atoms[place]] + (1 - _ATOM_SAY) * log_odds, SUREST)
        votes *= np.float32(priorities(extents[thing]))
        wins = (votes > best[place]) & _without_strays(votes > 0, log_odds)
        np.copyto(best[place], votes, where=wins)
        np.copyto(labels[place], thing + 1, where=wins)
    return labels


def _without_strays(mask: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    count, parts, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    if count < 3:
        return mask
    sizes, sure = stats[:, cv2.CC_STAT_AREA], np.bincount(parts[log_odds > SUREST], minlength=count)
    return mask & ((sizes > _STRAY * sizes[1:].sum()) | (sure > 0.3 * sizes))[parts]
