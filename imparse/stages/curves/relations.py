"""How curves relate: the bonds that could make parallel groups and trees, and who passes over whom."""

from __future__ import annotations

import numpy as np

from imparse.document.curves import quadratic_basis
from imparse.geometry.neighbours import cheapest, near_pairs, runs
from imparse.geometry.polylines import tangents
from imparse.image import OPPONENT, Image

from . import energy
from .group_chain import Bonds
from .ribbons import SPACING, Ribbon
from .sections import cross, dot, norm, sections, unit
from .settings import CurveSettings

# These decide which bonds are proposed at all, and which curves are scraps. They were set by eye on drawn scenes.
_WIDEST_SPACING = 160.0
_SHORTEST_POST = 20.0
_STRAIGHTNESS = 0.6  # a member of a parallel group has a chord of at least this share of its length
_ALIGNED = 0.95  # the cosine between neighbours
_GOOD_NEIGHBOUR = -3.0  # nats; a bond that reaches past such a neighbour pays `_SKIPPING` for each e-fold of distance
_SKIPPING = 4.0
_GOOD_BRANCH = -2.0  # nats
_LONGEST_GAP = 16.0
_BETWEEN = 4.0  # a curve that passes this near the middle of a gap may hide it
_STOUT = 8.0  # where a curve is wider, distances at its junctions count in proportion to its width
_CHOICES = 3  # bonds proposed for each hand
_OWN_SHARE = 0.3  # of a curve's length, outside all better curves
_OWN_WIDTHS = 2.5  # the same in widths
_STUBBIEST = 4.0  # a curve's whole length, in widths


class Layout:
    """All curves' points end to end, with what the pair energies ask of each point and each curve."""

    def __init__(self, ribbons: list[Ribbon]) -> None:
        sizes = np.array([len(ribbon.points) for ribbon in ribbons])
        self.points = np.concatenate([ribbon.points for ribbon in ribbons])
        self.widths = np.concatenate([ribbon.widths for ribbon in ribbons])
        self.tangents = np.concatenate([tangents(ribbon.points, 4) for ribbon in ribbons])
        self.curve, place = runs(sizes)
        self.inset = SPACING * np.minimum(place, sizes[self.curve] - 1 - place)
        knots = np.array([ribbon.colours for ribbon in ribbons], float)
        self.colours = (quadratic_basis(place / (sizes[self.curve] - 1))[:, None] @ knots[self.curve])[:, 0]
        self.ends = np.stack([sizes.cumsum() - sizes, sizes.cumsum() - 1], 1)
        self.length = SPACING * (sizes - 1)
        self.width = np.add.reduceat(self.widths, self.ends[:, 0]) / sizes
        self.closed = np.array([ribbon.closed for ribbon in ribbons])
        self.contrast = np.array([ribbon.contrast for ribbon in ribbons])

    def unlikeness(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """The cost of the difference in colour between two points."""
        first, second = self.contrast[self.curve[a]], self.contrast[self.curve[b]]
        change = norm(self.colours[a] - self.colours[b]) / (220 * (abs(first) + abs(second)) + 20)
        return energy.colour_energy(change, first * second < 0)


def distinct(ribbons: list[Ribbon]) -> list[Ribbon]:
    """The curves that are long for their width outside all earlier, better ones. The rest are blobs or scraps."""
    layout = Layout(ribbons)
    a, b = near_pairs(layout.points, layout.points, min(layout.widths.max() / 2 + 1.5, 8))
    a, b = a[layout.curve[a] > layout.curve[b]], b[layout.curve[a] > layout.curve[b]]
    covered = np.zeros(len(layout.points), bool)
    covered[a[norm(layout.points[a] - layout.points[b]) < layout.widths[b] / 2 + 1.5]] = True
    own = layout.length - SPACING * np.bincount(layout.curve[covered], minlength=len(ribbons))
    kept = own > np.maximum(_OWN_SHARE * layout.length, _OWN_WIDTHS * layout.width + 3)
    kept &= layout.length > _STUBBIEST * layout.width + 6
    parts = np.split(covered, layout.ends[1:, 0])
    return [_until_merged(ribbons[i], parts[i]) for i in np.flatnonzero(kept).tolist()]


def _until_merged(ribbon: Ribbon, covered: np.ndarray) -> Ribbon:
    """The curve without an end that runs far within a better one, as a branch may go on down its trunk."""
    head, tail = (count - 1 if count * SPACING > _LONGEST_GAP else 0 for count in (covered.argmin(), covered[::-1].argmin()))
    kept = slice(head, len(covered) - tail)
    return ribbon if ribbon.closed else ribbon._replace(points=ribbon.points[kept], widths=ribbon.widths[kept])


def parallel_bonds(layout: Layout, settings: CurveSettings) -> Bonds:
    """The best few bonds for each side of each fairly straight curve."""
    start, end = layout.points[layout.ends.T]
    middle, chord, centre = layout.ends.sum(1) // 2, norm(end - start), (start + end) / 2
    direction = unit(end - start)
    bow = layout.points[middle] - centre
    long = np.flatnonzero(chord > np.maximum(_SHORTEST_POST, _STRAIGHTNESS * layout.length))
    a, b = (long[i] for i in near_pairs(centre[long], centre[long], _WIDEST_SPACING))
    aligned = (a < b) & (abs(dot(direction[a], direction[b])) > _ALIGNED)
    a, b = a[aligned], b[aligned]
    offset, shorter, longer = centre[b] - centre[a], np.minimum(chord[a], chord[b]), np.maximum(chord[a], chord[b])
    sides = cross(direction[a], offset), cross(direction[b], -offset)
    spacing = (abs(sides[0]) + abs(sides[1])) / 2
    pairs = energy.Neighbours(
        sine=cross(direction[a], direction[b]),
        shorter=shorter,
        longer=longer,
        overhang=(abs(dot(direction[a], offset)) - (longer - shorter) / 2).clip(0),
        bow=norm(bow[a] - bow[b]),
        spacing=spacing,
        width_ratio=(layout.width[a] + 1) / (layout.width[b] + 1),
        colour=layout.unlikeness(middle[a], middle[b]),
    )
    cost = energy.parallel_energy(pairs, settings)
    cost[spacing < (layout.width[a] + layout.width[b]) / 2] = np.inf
    hands = np.stack([3 * a + 1 + (sides[0] > 0), 3 * b + 1 + (sides[1] > 0)], 1)
    nearest = np.full(3 * len(chord), np.inf)
    np.minimum.at(nearest, hands[cost < _GOOD_NEIGHBOUR], spacing[cost < _GOOD_NEIGHBOUR, None])
    cost += _SKIPPING * np.log((spacing[:, None] / nearest[hands]).clip(1)).sum(1)
    kept = np.unique(cheapest(hands.ravel(), np.repeat(cost, 2), _CHOICES) // 2)
    kept = kept[cost[kept] < 0]
    return Bonds(hands[kept], cost[kept])


def tree_bonds(layout: Layout, crossed: np.ndarray, settings: CurveSettings) -> tuple[Bonds, np.ndarray]:
    """The best few parents for each curve.

    Also returns, for each bond, which end of the child (0 or 1) meets which of the layout's points.
    """
    end, point, miss = _meetings(layout)
    tip, far_tip, child, parent = layout.ends.ravel()[end], layout.ends.ravel()[end ^ 1], end // 2, layout.curve[point]
    pairs = energy.Branches(
        miss=miss,
        sine=cross(layout.tangents[tip], layout.tangents[point]),
        width_ratio=(layout.width[child] + 1) / (layout.widths[point] + 1.3),
        length_ratio=layout.length[child] / layout.length[parent],
        widening=layout.widths[far_tip] / layout.widths[tip],
        colour=layout.unlikeness(tip, point),
    )
    cost = energy.branch_energy(pairs, settings)
    crosses = np.bincount(crossed.ravel(), minlength=len(layout.length))
    sprouts = np.bincount(parent[cost < _GOOD_BRANCH], minlength=len(layout.length))
    passing = energy.passing_energy(crosses, sprouts, settings)
    cost += passing[child] + passing[parent]
    kept = cheapest(child, cost, _CHOICES)
    kept = kept[cost[kept] < 0]
    return Bonds(3 * np.stack([child[kept], parent[kept]], 1), cost[kept]), np.stack([end[kept] % 2, point[kept]], 1)


def _meetings(layout: Layout) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each end and each other curve near it: the end, the point that it would best run into, and the cost of the miss."""
    tips = layout.ends.ravel()
    stoutness = (layout.width / _STOUT).clip(1)
    end, point = near_pairs(layout.points[tips], layout.points, _LONGEST_GAP * stoutness.max())
    zoom = np.maximum(stoutness[end // 2], stoutness[layout.curve[point]])
    near = norm(layout.points[point] - layout.points[tips[end]]) <= _LONGEST_GAP * zoom
    near &= (layout.curve[point] != end // 2) & ~layout.closed[end // 2]
    end, point, zoom = end[near], point[near], zoom[near]
    outward, reach = layout.tangents[tips[end]] * (2 * (end % 2) - 1)[:, None], layout.points[point] - layout.points[tips[end]]
    gap = (norm(reach) - layout.widths[point] / 2).clip(0)
    swerve = np.hypot(cross(outward, reach), dot(outward, reach).clip(None, 0))
    miss = energy.miss_energy(gap / zoom, norm(reach) / zoom, swerve / zoom)
    best = cheapest(end * len(layout.length) + layout.curve[point], miss)
    end, point = end[best], point[best]
    return end, point, miss[best] * np.where(_is_hidden(layout, tips[end], point), energy.HIDDEN_MISS, 1)


def _is_hidden(layout: Layout, tip: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Whether a third curve passes between each tip and the point that it would run into."""
    pair, third = near_pairs((layout.points[tip] + layout.points[point]) / 2, layout.points, _BETWEEN)
    passing = (layout.curve[third] != layout.curve[tip[pair]]) & (layout.curve[third] != layout.curve[point[pair]])
    passing &= layout.inset[third] > 2 * _BETWEEN
    return np.bincount(pair[passing], minlength=len(tip)) > 0


def crossings(image: Image, layout: Layout) -> np.ndarray:
    """(crossings, 2): the curve in front and the curve behind. The one in front keeps its own colour through the crossing."""
    a, b = near_pairs(layout.points, layout.points, SPACING)
    clear = layout.inset[a].clip(None, layout.inset[b]) > np.maximum(layout.widths[a], layout.widths[b]) / 2 + 2 * SPACING
    meet = (layout.curve[a] < layout.curve[b]) & clear & (abs(cross(layout.tangents[a], layout.tangents[b])) > 0.15)
    a, b = a[meet], b[meet]
    nearest = cheapest(layout.curve[a] * len(layout.length) + layout.curve[b], norm(layout.points[a] - layout.points[b]))
    a, b = a[nearest], b[nearest]
    along = cross(layout.points[b] - layout.points[a], layout.tangents[b]) / cross(layout.tangents[a], layout.tangents[b])
    places = layout.points[a] + layout.tangents[a] * along.clip(-SPACING, SPACING)[:, None]
    seen = sections(image.opponent, places, np.zeros(2), 1)[..., 0] @ OPPONENT
    misfit = [norm(seen - _composite(layout, front, back)) for front, back in ((a, b), (b, a))]
    pairs = np.stack([layout.curve[a], layout.curve[b]], 1)
    return np.where((misfit[0] <= misfit[1])[:, None], pairs, pairs[:, ::-1])


def _composite(layout: Layout, front: np.ndarray, back: np.ndarray) -> np.ndarray:
    """The colour at a crossing in this order: a thin curve is blurred into what lies behind it."""
    cover = np.tanh(0.55 * layout.widths[front])[:, None]
    return cover * layout.colours[front] + (1 - cover) * layout.colours[back]
