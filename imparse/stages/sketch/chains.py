"""Many polylines in one array, so that numpy treats them all at once."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np


def starts_of(counts: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


@dataclass(frozen=True)
class Chains:
    """Chain i is `points[starts[i]:starts[i + 1]]`, and has at least two points."""

    points: np.ndarray
    starts: np.ndarray

    @classmethod
    def joined(cls, parts: Sequence[Chains]) -> Chains:
        return cls(np.concatenate([part.points for part in parts]), starts_of(np.concatenate([part.counts for part in parts])))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.starts)

    @cached_property
    def place(self) -> np.ndarray:
        """For each point, how many come before it in its chain."""
        return np.arange(len(self.points)) - self.spread(self.starts[:-1])

    @cached_property
    def remaining(self) -> np.ndarray:
        """For each point, how many come after it."""
        return self.spread(self.counts - 1) - self.place

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each chain's value at all of its points."""
        return np.repeat(values, self.counts, axis=0)

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts[:-1]) if len(self) else values[:0]

    def means(self, values: np.ndarray) -> np.ndarray:
        return self.sums(values) / self.counts

    def only(self, kept: np.ndarray) -> Chains:
        return Chains(self.points.compress(self.spread(kept), axis=0), starts_of(self.counts[kept]))

    def neighbours(self, values: np.ndarray, reach: int | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values `reach` points behind and ahead, or at the chain's end if that comes first."""
        index = np.arange(len(values))
        return values.take(index - np.minimum(self.place, reach), 0), values.take(index + np.minimum(self.remaining, reach), 0)

    def blurred(self, values: np.ndarray, *reaches: int) -> np.ndarray:
        """Values averaged along each chain, with weights 1, 2, 1 at each of these distances in turn."""
        for reach in reaches:
            behind, ahead = self.neighbours(values, reach)
            values = (behind + ahead + 2 * values) / 4
        return values

    def smoothed(self, *reaches: int) -> Chains:
        """As `blurred` for the points, but the ends stay and straight lines keep their spacing."""
        points, room = self.points, np.minimum(self.place, self.remaining)
        for reach in reaches:
            behind, ahead = self.neighbours(points, np.minimum(room, reach))
            points = (behind + ahead + 2 * points) / 4
        return Chains(points, self.starts)

    def evened(self) -> Chains:
        """The same lines with their points about a pixel apart."""
        if not len(self):
            return self
        along = np.concatenate([[0], np.cumsum(norms(np.diff(self.points, axis=0)) + 1e-6)])
        first, length = along[self.starts[:-1]], along[self.starts[1:] - 1] - along[self.starts[:-1]]
        steps = np.maximum(length.round().astype(np.int64), 1)
        starts = starts_of(steps + 1)
        place = np.arange(starts[-1]) - np.repeat(starts[:-1], steps + 1)
        stops = np.repeat(first, steps + 1) + place * np.repeat(length / steps, steps + 1)
        return Chains(np.stack([np.interp(stops, along, axis) for axis in self.points.T], 1), starts)

    @cached_property
    def normals(self) -> np.ndarray:
        """Unit vectors that point to the right on screen."""
        behind, ahead = self.neighbours(self.points, 2)
        x, y = units(ahead - behind).T
        return np.stack([-y, x], 1)

    def turns(self, reach: int) -> np.ndarray:
        """The angle between the chords to the points `reach` behind and ahead."""
        behind, ahead = self.neighbours(self.points, reach)
        (x, y), (u, v) = (self.points - behind).T, (ahead - self.points).T
        return np.arctan2(x * v - y * u, x * u + y * v)


def norms(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(vectors[..., 0] ** 2 + vectors[..., 1] ** 2)


def units(vectors: np.ndarray) -> np.ndarray:
    return vectors / (norms(vectors)[..., None] + 1e-9)
