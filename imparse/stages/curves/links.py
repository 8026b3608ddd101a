"""What the energy asks of runs of bars: their ends, and the joins between those that are worth proposing."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.geometry.neighbours import cheapest, near_pairs
from imparse.geometry.polylines import arc_lengths, join_cost
from imparse.geometry.rasters import at_points
from imparse.image import Image
from imparse.runtime.kernel import kernel

from . import energy
from .bars import Bars
from .chain import Field, field_of
from .sections import cross, dot, frame_distance, norm, unit
from .settings import CurveSettings

_FRAME = 4.0  # an end this near the frame has left the image
_CHOICES = 5  # joins proposed at each end
_CONTEXT = 26.0  # the stretch of a run that gives an end its direction, width and colour


class Ends(NamedTuple):
    """Run i has the ends 2i and 2i + 1."""

    tip: np.ndarray
    anchor: np.ndarray
    """A point a little before the tip, where a junction no longer bends the axis."""
    outward: np.ndarray
    length: np.ndarray
    width: np.ndarray
    colour: np.ndarray
    contrast: np.ndarray


def ends_of(bars: Bars, entries: np.ndarray, sizes: np.ndarray) -> Ends:
    """The ends of runs of bars. `entries` lists the end by which each bar is entered, and `sizes` the bars in each run."""
    points, stations = bars.points_along(entries).reshape(-1, 2), bars.axis.shape[1]
    along = arc_lengths(points)
    tips = (stations * np.stack([sizes.cumsum() - sizes, sizes.cumsum()], 1) - [0, 1]).ravel()
    inward, length = np.tile([1, -1], len(sizes)), np.repeat(along[tips[1::2]] - along[tips[::2]], 2)
    depths = np.minimum(np.array([[3], [7], [_CONTEXT]]), length * np.array([[0.1], [0.5], [0.95]]))
    near, anchor, far = np.stack([np.interp(along[tips] + inward * depths, along, axis) for axis in points.T], -1)

    last = np.searchsorted(along, along[tips] + inward * depths[2]) - (inward > 0)
    low, high = np.sort([tips // stations, last // stations], 0)
    looks = (
        np.column_stack([np.ones(len(bars.gain)), bars.width, bars.colour, bars.contrast])
        * (bars.rate * bars.length).clip(1)[:, None]
    )
    totals = np.vstack([np.zeros(8), looks[entries // 2].cumsum(0)])
    sums = totals[high + 1] - totals[low]
    means = sums[:, 1:] / sums[:, :1]
    return Ends(points[tips], anchor, unit(near - far), length, means[:, 0], means[:, 1:4], means[:, 4:])


def link(image: Image, ridge: np.ndarray, ends: Ends, gains: np.ndarray, longest_gap: float, settings: CurveSettings) -> Field:
    """The energy over runs with these ends and gains, with the joins that are worth proposing."""
    a, b = near_pairs(ends.tip, ends.tip, longest_gap)
    ahead = (a // 2 < b // 2) & (
        ends.outward[:, 0][a] * ends.outward[:, 0][b] + ends.outward[:, 1][a] * ends.outward[:, 1][b] < 0.2
    )
    a, b = a[ahead], b[ahead]
    chord = ends.tip[b] - ends.tip[a]
    slack = 0.7 * norm(chord) - 4
    facing = (dot(chord, ends.outward[a]) > slack) & (dot(chord, ends.outward[b]) < -slack)
    a, b = a[facing], b[facing]
    gap = _gap(image, ridge, ends.tip[a], ends.tip[b])
    shorter = np.minimum(ends.length[a], ends.length[b])
    costs = energy.join_energy(_elastica(ends, a, b), gap, _change(ends, a, b), shorter, settings)
    # A long run's gain pays for its dearer ends, so that it is no likelier to die, only to go on.
    inertia = energy.inertia(ends.length, settings)
    end_costs = energy.end_energy(frame_distance(ends.tip, image.shape) < _FRAME, settings) + inertia
    ranked = cheapest(np.r_[a, b], np.r_[costs, costs], _CHOICES) % max(len(a), 1)
    kept = np.flatnonzero((np.bincount(ranked, minlength=len(a)) == 2) & (costs < end_costs[a] + end_costs[b] + 1))
    return field_of(gains + 2 * inertia[::2], end_costs, np.stack([a[kept], b[kept]], 1), costs[kept])


def _elastica(ends: Ends, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The bending energy of the smooth join from one anchor to the other. A short run says little about its direction."""
    chord = ends.anchor[b] - ends.anchor[a]
    turns = [np.arctan2(cross(chord, direction), dot(chord, direction)) for direction in (ends.outward[a], -ends.outward[b])]
    return _bends(norm(chord), turns[0], turns[1]) * np.minimum(np.minimum(ends.length[a], ends.length[b]) / 12, 1.6)


@kernel
def _bends(spans: np.ndarray, turns_a: np.ndarray, turns_b: np.ndarray) -> np.ndarray:
    """Squared curvature integrated along each join, times its span so that scale does not matter. It overwrites `spans`."""
    for i in range(len(spans)):
        spans[i] *= join_cost(spans[i], turns_a[i], turns_b[i], 1.0) - join_cost(spans[i], turns_a[i], turns_b[i], 0.0)
    return spans


def _gap(image: Image, ridge: np.ndarray, start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """The length that no bar covers. It counts less where the cue goes on, as in a crossing; transparency is not bridged."""
    between = start[:, None] + (end - start)[:, None] * np.linspace(0.1, 0.9, 7)[:, None]
    return np.where(
        at_points(image.opaque, between).all(1), norm(end - start) * (1 - 0.75 * at_points(ridge, between).mean(1)), 1e9
    )


def _change(ends: Ends, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Changes of width and colour. Over a changing background an opaque curve keeps its colour, a faint one its contrast."""
    height = (norm(ends.contrast[a]) + norm(ends.contrast[b])) / 2 + 10
    change = np.minimum(norm(ends.colour[a] - ends.colour[b]), 1.5 * norm(ends.contrast[a] - ends.contrast[b])) / height
    opposite = dot(ends.contrast[a], ends.contrast[b]) < 0
    return energy.appearance_change(change, opposite, (ends.width[a] + 1) / (ends.width[b] + 1))
