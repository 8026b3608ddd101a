"""The posterior over partitions, and the faces, text and curves in front of them, as an energy.

    pixel code          the likelihood: each region's `shortest_code` among the four models, tempered
    embedding_scatter   how unlike the learned embedding is within each region
    region_prior        a price for each region and for the root of its area (Tu and Zhu)
    border_costs        the prior on the borders' length, less the boundary cue along them
    rival_costs         each living face, text line or curve's own code

The weights are in `RegionSettings`.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from imparse.runtime.kernel import kernel, lean_kernel

from .models import AREA, COLUMNS, EMBEDDING, SCATTER, TERMS, shortest_code
from .settings import RegionSettings

# How `detail` scales the weights. How these were set is not recorded.
_DETAIL_RANGE = 4  # the coarseness at detail 0 over that at 1
_FINER = 1.5  # the power of a coarseness under 1 by which borders get cheaper
_COARSER = 0.8  # and of one over 1 by which they get dearer


class Weights(NamedTuple):
    pixels: float
    embedding: float
    area: float
    region: float


class Rivals(NamedTuple):
    """Faces, text lines and curves. Rival k has the parts from `part_starts[k]`, and the reliefs from `relief_starts[k]`."""

    costs: np.ndarray
    """The tempered code of its pixels under its own model, with its prior."""
    part_starts: np.ndarray
    part_atoms: np.ndarray
    part_sums: np.ndarray
    """The pixels that it takes from an atom."""
    relief_starts: np.ndarray
    relief_edges: np.ndarray
    """Rows of an edge and its two atoms."""
    reliefs: np.ndarray
    """The boundary cue that it explains away on an edge."""

    def beneath(self, atom_sums: np.ndarray, live: np.ndarray) -> np.ndarray:
        """The atoms' sums without the pixels that the living rivals take."""
        left = atom_sums.copy()
        parts = np.repeat(live, np.diff(self.part_starts))
        np.subtract.at(left, self.part_atoms[parts], self.part_sums[parts])
        return left

    def each(self, values: np.ndarray) -> np.ndarray:
        """For each rival, the sum of a value over its reliefs."""
        return np.diff(np.r_[0, values.cumsum()][self.relief_starts])

    def explained(self, edges: int, live: np.ndarray) -> np.ndarray:
        """The cue that the living rivals explain away on each edge."""
        return np.bincount(self.relief_edges[:, 0], np.repeat(live, np.diff(self.relief_starts)) * self.reliefs, edges)


class State(NamedTuple):
    """Regions live in slots, of which there are as many as atoms. An empty slot has size and cost 0."""

    labels: np.ndarray
    live: np.ndarray
    """Which rivals are part of the parse. All that follows is derived, and kept up to date by the moves."""
    atom_sums: np.ndarray
    border_costs: np.ndarray
    sums: np.ndarray
    sizes: np.ndarray
    costs: np.ndarray


class Posterior(NamedTuple):
    pairs: np.ndarray
    atom_sums: np.ndarray
    border_costs: np.ndarray
    """For each edge, its length times the prior's cost, less the boundary cue along it."""
    weights: Weights
    rivals: Rivals

    def state(self, labels: np.ndarray, live: np.ndarray) -> State:
        """A state computed from scratch."""
        atom_sums = self.rivals.beneath(self.atom_sums, live)
        border_costs = self.border_costs + self.rivals.explained(len(self.pairs), live)
        sums, costs = _regions(labels, atom_sums, self.weights)
        sizes = np.bincount(labels, minlength=len(labels))
        return State(labels.copy(), live.copy(), atom_sums, border_costs, sums, sizes, costs)

    def merged_down(self, state: State) -> State:
        """The state after merging neighbours for as long as that lowers the energy. A short run would miss many such merges."""
        count = len(state.labels)
        while (cut := self.cut(state.labels)).any():
            sides = np.sort(state.labels[self.pairs[cut]], axis=1)
            codes, inverse = np.unique(sides[:, 0] * count + sides[:, 1], return_inverse=True)
            first, second = np.divmod(codes, count)
            joint = _regions(np.arange(len(codes)), state.sums[first] + state.sums[second], self.weights)[1]
            rises = joint - state.costs[first] - state.costs[second] - np.bincount(inverse, state.border_costs[cut])
            if rises.min() >= 0:
                break
            slots = np.arange(count)
            busy = np.zeros(count, bool)
            for pair in np.argsort(rises, kind="stable")[: np.count_nonzero(rises < 0)]:
                if not busy[first[pair]] and not busy[second[pair]]:
                    slots[second[pair]] = first[pair]
                    busy[[first[pair], second[pair]]] = True
            state = self.state(slots[state.labels], state.live)
        return state

    def cut(self, labels: np.ndarray) -> np.ndarray:
        """Which edges are borders."""
        return labels[self.pairs[:, 0]] != labels[self.pairs[:, 1]]

    def energy(self, state: State) -> float:
        """Minus the log posterior: the regions, their borders, and the rivals that live."""
        return float(state.costs.sum() + state.border_costs @ self.cut(state.labels) + self.rivals.costs @ state.live)


def coarseness(detail: float) -> float:
    """1 at the detail of 0.5, for which the weights were fitted."""
    return _DETAIL_RANGE ** (0.5 - detail)


def region_weights(settings: RegionSettings, coarse: float) -> Weights:
    return Weights(
        pixels=settings.pixels / coarse,
        embedding=settings.embedding / coarse,
        area=settings.area * coarse**2,
        region=settings.region * coarse**2,
    )


def border_price(settings: RegionSettings, coarse: float) -> float:
    """The prior's cost for each pixel of border."""
    return settings.border * coarse ** (_FINER if coarse < 1 else _COARSER)


def border_costs(price: float, lengths: np.ndarray, cues: np.ndarray) -> np.ndarray:
    """What each edge costs if it is a border, from its length and the integral of the boundary cue along it."""
    return price * lengths - cues


def rival_costs(gains: np.ndarray, saved: np.ndarray, earned: np.ndarray, credited: np.ndarray, weight: float) -> np.ndarray:
    """The costs that make each rival worth its `gains` against the starting regions, which its pixels have `saved` so much.

    A `credited` one has also beaten the best region that its pixels could form, which would have `earned` its outlines' cue.
    """
    return np.where(credited, saved.clip(max=0) - earned, saved) - weight * gains


@lean_kernel
def embedding_scatter(sums: np.ndarray) -> float:
    """The sum of squared distances from the region's mean."""
    scatter = sums[SCATTER]
    for column in range(EMBEDDING, SCATTER):
        scatter -= sums[column] ** 2 / sums[AREA]
    return scatter


@lean_kernel
def region_prior(area: float, weights: Weights) -> float:
    return weights.area * math.sqrt(area) + weights.region


@lean_kernel
def region_cost(sums: np.ndarray, weights: Weights, scratch: np.ndarray) -> float:
    """All that a region pays, apart from its borders."""
    pixels = weights.pixels * shortest_code(sums, scratch)[0]
    return pixels + weights.embedding * embedding_scatter(sums) + region_prior(sums[AREA], weights)


@kernel
def _regions(labels: np.ndarray, atom_sums: np.ndarray, weights: Weights) -> tuple[np.ndarray, np.ndarray]:
    """The sums and the cost of each slot."""
    sums = np.zeros(atom_sums.shape)
    for atom in range(len(labels)):
        for column in range(COLUMNS):
            sums[labels[atom], column] += atom_sums[atom, column]
    costs = np.zeros(len(labels))
    scratch = np.zeros((TERMS + 1, TERMS))
    for slot in range(len(labels)):
        if sums[slot, AREA] > 0:
            costs[slot] = region_cost(sums[slot], weights, scratch)
    return sums, costs
