"""The energy of a set of curves: what each bar gains, what each join costs, and what it costs to end."""

from __future__ import annotations

import numpy as np

from imparse.geometry.neighbours import cheapest, near_pairs
from imparse.geometry.polylines import join_cost
from imparse.image import Image
from imparse.kernel import kernel

from .bars import Bars
from .chain import Field, field_of
from .sections import cross, dot, frame_distance, norm, pixels_at
from .settings import CurveSettings

_LONGEST_GAP = 30.0
_CHOICES = 5  # joins proposed at each end


def link_bars(image: Image, ridge: np.ndarray, bars: Bars, settings: CurveSettings) -> Field:
    tips = bars.axis[:, [0, -1]].reshape(-1, 2)
    outward = (bars.direction[:, None] * np.array([[-1], [1]])).reshape(-1, 2)
    a, b = near_pairs(tips, tips, _LONGEST_GAP)
    a, b = a[a // 2 < b // 2], b[a // 2 < b // 2]
    gap = tips[b] - tips[a]
    slack = 0.7 * norm(gap) - 3
    facing = (dot(gap, outward[a]) > slack) & (dot(gap, outward[b]) < -slack) & (dot(outward[a], outward[b]) < 0.2)
    a, b = a[facing], b[facing]
    costs = (
        _elastica(bars, a // 2, b // 2, outward[a], -outward[b], settings)
        + _gap(image, ridge, tips[a], tips[b], settings)
        + _mismatch(bars, a // 2, b // 2)
    )
    ranked = cheapest(np.r_[a, b], np.r_[costs, costs], _CHOICES) % max(len(a), 1)
    kept = np.flatnonzero((np.bincount(ranked, minlength=len(a)) == 2) & (costs < 2 * settings.end_cost + 1))
    return field_of(bars.gain, _end_costs(image, bars, tips, settings), np.stack([a[kept], b[kept]], 1), costs[kept])


def _elastica(
    bars: Bars, a: np.ndarray, b: np.ndarray, leaving: np.ndarray, arriving: np.ndarray, settings: CurveSettings
) -> np.ndarray:
    """The bending energy of the smooth join from the middle of one bar to the middle of the next."""
    middle = bars.axis.mean(1)
    chord = middle[b] - middle[a]
    turns = [np.arctan2(cross(chord, direction), dot(chord, direction)) for direction in (leaving, arriving)]
    certainty = np.minimum(np.minimum(bars.length[a], bars.length[b]) / 10, 1)  # a short bar says little about its direction
    return _bends(norm(chord), turns[0], turns[1]) * settings.bending * certainty


@kernel
def _bends(spans: np.ndarray, turns_a: np.ndarray, turns_b: np.ndarray) -> np.ndarray:
    """Squared curvature integrated along each join, times its span in units of a long bar so that scale hardly matters."""
    for i in range(len(spans)):
        bend = join_cost(spans[i], turns_a[i], turns_b[i], 1.0) - join_cost(spans[i], turns_a[i], turns_b[i], 0.0)
        spans[i] = bend * spans[i] / 2
    return spans


def _gap(image: Image, ridge: np.ndarray, start: np.ndarray, end: np.ndarray, settings: CurveSettings) -> np.ndarray:
    """The cost of the length that no bar covers: less where the cue goes on, as in a crossing; infinite over transparency."""
    between = start[:, None] + (end - start)[:, None] * np.linspace(0.1, 0.9, 7)[:, None]
    cost = settings.gap_cost * norm(end - start) * (2.5 - 2 * pixels_at(ridge, between).mean(1))
    return np.where(pixels_at(image.opaque, between).all(1), cost, np.inf)


def _mismatch(bars: Bars, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Changes of width and colour. Over a changing background an opaque curve keeps its colour, a faint one its contrast."""
    height = (norm(bars.contrast[a]) + norm(bars.contrast[b])) / 2 + 10
    change = np.minimum(norm(bars.colour[a] - bars.colour[b]), 1.5 * norm(bars.contrast[a] - bars.contrast[b])) / height
    return 1.5 * np.log1p(2 * change**2) + np.log((bars.width[a] + 1) / (bars.width[b] + 1)) ** 2


def _end_costs(image: Image, bars: Bars, tips: np.ndarray, settings: CurveSettings) -> np.ndarray:
    """A curve ends more readily at the frame, or against the side of a convincing bar."""
    strong = bars.only(bars.gain > 0.2 * bars.length)
    end, station = near_pairs(tips, strong.axis.reshape(-1, 2), 7)
    abuts = abs(dot(bars.direction[end // 2], strong.direction[station // bars.axis.shape[1]])) < 0.85
    natural = (np.bincount(end[abuts], minlength=len(tips)) > 0) | (frame_distance(tips, image.shape) < 4)
    return settings.end_cost * np.where(natural, 0.7, 1.0)
