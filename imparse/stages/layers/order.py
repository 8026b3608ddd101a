"""From a state of the field to surfaces and their partial order."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imparse.document.layers import Occlusion
from imparse.geometry.graphs import merged

_LEANING = 0.2  # the margin in probability at which ranks differ: about twice the error of sampling


@dataclass(frozen=True)
class Order:
    """Surfaces are numbered from 0, from back to front."""

    surfaces: np.ndarray
    """The surface of each region."""
    ranks: np.ndarray
    occludes: list[Occlusion]
    nearer: list[int]
    """For each surface, a bit for every surface that the relations put in front of it."""

    def in_front_of(self, surface: int) -> np.ndarray:
        """A mask over the surfaces, with a last False for the pixels of none."""
        bits = np.frombuffer(self.nearer[surface].to_bytes(len(self.ranks) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(bits, count=len(self.ranks) + 1, bitorder="little").view(bool)


def partial_order(
    layers: np.ndarray,
    unions: np.ndarray,
    contacts: np.ndarray,
    samples: np.ndarray,
    certainty: float,
    nearness: np.ndarray | None = None,
) -> Order:
    """Join the regions in `unions`, and relate the surfaces of the regions in `contacts`, as `layers` has them.

    A relation's probability is the share of the `samples` of layers that agree with it. They also break ties within a layer.
    With each region's `nearness`, all ranks differ, and follow it wherever the relations leave a choice.
    """
    groups = merged(len(layers), np.ascontiguousarray(unions, np.int64).reshape(-1, 2), np.ones(len(unions), bool))
    mean_layers = np.bincount(groups, samples.mean(0)) / np.bincount(groups)
    depths = np.argsort(np.lexsort([mean_layers, layers[np.unique(groups, return_index=True)[1]]]))
    gaps = depths[groups[contacts[:, 0]]] - depths[groups[contacts[:, 1]]]
    front, back = np.where(gaps[:, None] > 0, contacts, contacts[:, ::-1])[gaps != 0].T
    keys, first = np.unique(groups[front] * len(layers) + groups[back], return_index=True)
    signs = np.sign(samples[:, front[first]] - samples[:, back[first]])
    agreeing, against = (((signs == sign).sum(0) + 0.5) / (len(samples) + 1.5) for sign in (1, -1))
    front, back = keys // len(layers), keys % len(layers)
    leaning = (agreeing > against + _LEANING) | (agreeing >= certainty)
    if nearness is None:
        ranks = _ranks(depths, front[leaning], back[leaning])
    else:
        ranks = _ranks_by_depth(np.bincount(groups, nearness) / np.bincount(groups), front[leaning], back[leaning])
    numbers = np.argsort(np.argsort(ranks, kind="stable"))
    shown = agreeing >= certainty
    occludes, nearer = _relations(len(ranks), numbers[front[shown]], numbers[back[shown]], agreeing[shown])
    return Order(numbers[groups], np.sort(ranks), occludes, nearer)


def _ranks(depths: np.ndarray, front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """The length of the longest chain behind each surface."""
    ranks = np.zeros(len(depths), int)
    for i in np.argsort(depths[front]):
        ranks[front[i]] = max(ranks[front[i]], ranks[back[i]] + 1)
    return ranks


def _ranks_by_depth(nearness: np.ndarray, front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """From the front: each time, the nearest of the surfaces that nothing left lies in front of."""
    ranks, covers = np.zeros(len(nearness), int), np.bincount(back, minlength=len(nearness))
    for rank in reversed(range(len(nearness))):
        surface = np.where(covers == 0, nearness, -np.inf).argmax()
        ranks[surface], covers[surface] = rank, -1
        covers[back[front == surface]] -= 1
    return ranks


def _relations(count: int, front: np.ndarray, back: np.ndarray, chances: np.ndarray) -> tuple[list[Occlusion], list[int]]:
    """The relations and their transitive closure. Taking nearer backs and farther fronts first finds which are implied."""
    nearer, occludes = [0] * count, []
    for i in np.lexsort([front, -back]).tolist():
        near, far = int(front[i]), int(back[i])
        occludes.append(
            Occlusion(front=near + 1, back=far + 1, probability=float(chances[i]), implied=bool(nearer[far] >> near & 1))
        )
        nearer[far] |= nearer[near] | 1 << near
    return occludes[::-1], nearer
