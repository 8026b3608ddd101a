"""From bars to curves, by the same Markov chain at two levels.

The first level chooses bars and joins them. Single bars are bent and discoloured by the junctions that they lie in, so its curves
are then cut at their doubtful joins, and the second level chooses and joins the resulting runs, judging each by a longer stretch.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.document.chain import Chain
from imparse.geometry.neighbours import near_pairs, runs
from imparse.image import Image

from .bars import Bars
from .chain import Field, State, bar_energies, is_ring, paths, sample_curves
from .links import ends_of, link
from .sections import dot
from .settings import CurveSettings

_BAR_GAP = 16.0
_RUN_GAP = 50.0
_DOUBTFUL = 1.5  # nats
_JUNCTION = 14.0  # a join is doubtful too if another curve ends this near,
_TURN = 0.94  # the cosine of its turn is below this,
_ARM = 3  # and it has this many bars on each side. All three were set on drawn fences, trees and wires.


class Path(NamedTuple):
    """A curve as a chain of bars."""

    entries: np.ndarray
    """The end by which each bar is entered. A ring repeats its first."""
    gain: float
    rate: float
    """The mean over its bars."""


def link_curves(
    image: Image, ridge: np.ndarray, bars: Bars, settings: CurveSettings, rng: np.random.Generator
) -> tuple[list[Path], dict[str, Chain]]:
    """The curves that pay for themselves, best first, and the record of each level."""
    if not len(bars.gain):
        return [], {}
    singles = ends_of(bars, 2 * np.arange(len(bars.gain)), np.ones(len(bars.gain), np.int64))
    field = link(image, ridge, singles, bars.gain, _BAR_GAP, settings)
    state, first = sample_curves(field, settings, rng)
    if not state.alive.any():
        return [], {"bars": first}
    entries, sizes, gains = _runs(bars, field, state)
    field = link(image, ridge, ends_of(bars, entries, sizes), gains, _RUN_GAP, settings)
    state, second = sample_curves(field, settings, rng)
    pieces, energies = np.split(entries, sizes.cumsum()[:-1]), bar_energies(field, state)
    found = []
    for path in paths(field, state):
        entries, gain = _spelled_out(path, pieces), -energies[path[is_ring(path) :] // 2].sum()
        lengths = bars.length[entries // 2]
        found.append(Path(entries, float(gain), float(bars.rate[entries // 2] @ lengths / lengths.sum())))
    return sorted((path for path in found if path.gain > 0), key=lambda path: -path.gain), {"bars": first, "runs": second}


def _runs(bars: Bars, field: Field, state: State) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cut the curves at doubtful joins. Returns all entries in order, the size of each run, and its gain less its own joins."""
    entries, cuts = [], []
    for path in paths(field, state):
        entries.append(path[is_ring(path) :])
        cuts.append(np.arange(len(entries[-1])) % (len(path) // 2 if is_ring(path) else len(path)) == 0)
    entry = np.concatenate(entries)
    cost = np.r_[field.cost, 0][state.join[entry]]
    cut = np.concatenate(cuts) | (cost > _DOUBTFUL) | _turns_at_junctions(bars, state, entries)
    starts = np.flatnonzero(cut)
    return entry, np.diff(starts, append=len(entry)), np.add.reduceat(field.gain[entry // 2] - cost * ~cut, starts)


def _turns_at_junctions(bars: Bars, state: State, curves: list[np.ndarray]) -> np.ndarray:
    """For each entry, whether its curve turns there while another ends nearby: the cue rounds such corners off."""
    entry, sizes = np.concatenate(curves), np.array([len(entries) for entries in curves])
    curve, place = runs(sizes)
    inner = np.minimum(place, sizes[curve] - place) >= _ARM
    axes = bars.points_along(entry)
    heading = bars.direction[entry // 2] * (1 - 2 * (entry % 2))[:, None]
    turning = np.flatnonzero(inner & (dot(heading, np.roll(heading, 1, 0)) < _TURN))
    free = state.join[np.r_[entry, entry ^ 1]] < 0
    near, end = near_pairs(axes[turning, 0], np.concatenate([axes[:, 0], axes[:, -1]])[free], _JUNCTION)
    others = curve[turning[near]] != np.tile(curve, 2)[free][end]
    return np.bincount(turning[near[others]], minlength=len(entry)) > 0


def _spelled_out(path: np.ndarray, members: list[np.ndarray]) -> np.ndarray:
    """A path of runs as a path of bars."""
    pieces = [members[end // 2][::-1] ^ 1 if end % 2 else members[end // 2] for end in path.tolist()]
    return np.concatenate([*pieces[:-1], pieces[-1][:1]] if is_ring(path) else pieces)
