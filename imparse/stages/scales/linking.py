"""Link the strokes of a pyramid from level to level, and name what happens to them (Zhu and Wu, section 9.5)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imparse.document.scales import Origin, Trace
from imparse.document.sketch import Stroke
from imparse.geometry.neighbours import cheapest, near_pairs
from imparse.geometry.polylines import resampled, tangents

# These were set by eye on photos and drawings.
_REACH = 1.75  # pixels of the coarser level, by which a stroke may move
_PARALLEL = 0.75  # the least cosine between the directions of points that match
_FOLLOWED = 0.5  # the share of a stroke that must match for it to be the same structure


class Samples(NamedTuple):
    """Points at even steps along all the strokes of a level."""

    points: np.ndarray
    directions: np.ndarray
    owners: np.ndarray
    """Each one's stroke, by its index."""

    @classmethod
    def along(cls, lines: Sequence[np.ndarray], spacing: float) -> Samples:
        even = [resampled(np.ascontiguousarray(line, float), spacing) for line in lines]
        none = np.zeros((0, 2))
        owners = np.repeat(np.arange(len(even)), [len(line) for line in even])
        return cls(np.vstack([none, *even]), np.vstack([none, *(tangents(line, 2) for line in even)]), owners)


def counterparts(own: Samples, other: Samples, count: int, reach: float) -> np.ndarray:
    """For each of the `count` own strokes, the other level's stroke that it follows most; -1 if it follows too little."""
    found = np.full(count, -1)
    if not len(own.points) or not len(other.points):
        return found
    here, there = near_pairs(own.points, other.points, reach)
    parallel = abs((own.directions[here] * other.directions[there]).sum(1)) > _PARALLEL
    here, there = here[parallel], there[parallel]
    if not len(here):
        return found
    nearest = cheapest(here, np.hypot(*(own.points[here] - other.points[there]).T))
    pairs, votes = np.unique(np.c_[own.owners[here[nearest]], other.owners[there[nearest]]], axis=0, return_counts=True)
    winners = pairs[cheapest(pairs[:, 0], -votes)]
    found[winners[:, 0]] = winners[:, 1]
    followed = np.bincount(pairs[:, 0], votes, count) >= _FOLLOWED * np.bincount(own.owners, minlength=count)
    return np.where(followed, found, -1)


def link(levels: Sequence[Sequence[Stroke]]) -> list[list[Trace]]:
    """The strokes of every level, from fine to coarse and all in working pixels, with their parents, origins and lives."""
    samples = [Samples.along([stroke.points for stroke in strokes], 2.0**level) for level, strokes in enumerate(levels)]
    parents, sources = [], [np.full(len(levels[0]), -1)]
    for level in range(1, len(levels)):
        reach = _REACH * 2**level
        parents.append(counterparts(samples[level - 1], samples[level], len(levels[level - 1]), reach))
        sources.append(counterparts(samples[level], samples[level - 1], len(levels[level]), reach))
    parents.append(np.full(len(levels[-1]), -1))
    finest, coarsest = _finest(parents, sources), _coarsest(parents)
    traces = []
    for level, strokes in enumerate(levels):
        children = np.bincount(parents[level - 1] + 1, minlength=len(strokes) + 1)[1:] if level else None
        traces.append(
            [
                Trace(
                    id=stroke.id,
                    kind=stroke.kind,
                    salience=stroke.salience,
                    points=stroke.points,
                    parent=levels[level + 1][parents[level][i]].id if parents[level][i] >= 0 else None,
                    origin=None if children is None else _origin(children[i], sources[level][i] >= 0),
                    dies=bool(parents[level][i] < 0 and level < len(levels) - 1),
                    lives=(int(finest[level][i]), int(coarsest[level][i])),
                )
                for i, stroke in enumerate(strokes)
            ]
        )
    return traces


def _origin(children: int, has_source: bool) -> Origin:
    if children:
        return "merge" if children > 1 else "same"
    return "split" if has_source else "birth"


def _finest(parents: list[np.ndarray], sources: list[np.ndarray]) -> list[np.ndarray]:
    """For each stroke, the finest level at which some of it is seen."""
    finest = [np.zeros(len(parents[0]), int)]
    for level in range(1, len(parents)):
        first = np.r_[finest[-1], level][sources[level]]
        linked = parents[level - 1] >= 0
        np.minimum.at(first, parents[level - 1][linked], finest[-1][linked])
        finest.append(first)
    return finest


def _coarsest(parents: list[np.ndarray]) -> list[np.ndarray]:
    """For each stroke, the level of its last ancestor."""
    coarsest = [np.zeros(0, int)]
    for level in reversed(range(len(parents))):
        coarsest.insert(0, np.r_[coarsest[0], level][parents[level]])
    return coarsest[:-1]
