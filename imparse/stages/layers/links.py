"""The links among which the terminators choose: hidden contours, and gaps through which a surface shows again."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from imparse.geometry.elastica import elastica, wrapped
from imparse.geometry.polylines import arc_lengths, resampled
from imparse.runtime.kernel import kernel

from .contours import CURVATURE, HEADING, RUN, STRAIGHT, Contours, X, Y
from .evidence import Borders
from .field import IN_FRONT, LEVEL
from .looks import Looks
from .settings import LayerSettings

_MOST_TERMINATORS, _MOST_PIECES, _PARTNERS, _MOST_COVERS = 400, 200, 5, 6
_OPEN = 0.5  # nats for leaving two terminators open
_CORNER = 0.5  # the slope of the linear part of (6.8): what a corner's turn costs for each radian


@dataclass(frozen=True)
class Links:
    regions: np.ndarray
    """(links, 2): the regions that each makes one surface."""
    ends: np.ndarray
    """(links, 2): its terminators. Side s has 2s where it vanishes and 2s + 1 where it emerges; a gap's are negative."""
    costs: np.ndarray
    rules: np.ndarray
    """Rows of link, region, other region, and what the link demands of the first against the second."""


def propose_links(contours: Contours, looks: Looks, borders: Borders, settings: LayerSettings, may_unite: bool = True) -> Links:
    hidden = _contour_links(contours, looks, settings, may_unite)
    if not may_unite:
        return hidden
    gaps = _gap_links(contours.framed, looks, borders, settings)
    gaps.rules[:, 0] += len(hidden.costs)
    return Links(*(np.concatenate([getattr(hidden, name), getattr(gaps, name)]) for name in Links.__annotations__))


def _rules(regions: np.ndarray, covers: np.ndarray, behind: np.ndarray) -> np.ndarray:
    """A link's pieces lie level, behind its covers, and in front of what its contour borders. -1 pads the lists."""
    own = np.broadcast_to(regions[:, :1], (len(regions), 1 + covers.shape[1] + behind.shape[1]))
    first = np.hstack([regions[:, 1:], covers, own[:, : behind.shape[1]]])
    second = np.hstack([own[:, behind.shape[1] :], behind])
    link, column = np.nonzero((first >= 0) & (second >= 0) & (first != second))
    return np.stack([link, first[link, column], second[link, column], np.where(column, IN_FRONT, LEVEL)], 1)


def _terminators(contours: Contours) -> tuple[np.ndarray, np.ndarray]:
    """The sides whose contour may vanish at a junction, and those whose contour may emerge from one."""
    across, after = contours.across, contours.following
    corners = np.flatnonzero((across != across[after]) & ((contours.turns > 0.1) | (contours.turns < -2.5)))
    vanishing, emerging = corners[across[after[corners]] >= 0], after[corners[across[corners] >= 0]]
    first, second = (
        sides[np.argsort(-contours.lengths[sides], kind="stable")[:_MOST_TERMINATORS]] for sides in (vanishing, emerging)
    )
    return first, second


def _shortlist(
    contours: Contours, looks: Looks, settings: LayerSettings, may_unite: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each vanishing side's likeliest partners, by a rough cost, and what the look of their regions speaks for each."""
    vanishing, emerging = _terminators(contours)
    (first, rows), (second, columns) = (np.unique(contours.region[s], return_inverse=True) for s in (vanishing, emerging))
    alike = np.minimum(looks.likeness(first[:, None], second) - settings.reunion, 1.5)
    alike = np.where(first[:, None] == second, 0, alike if may_unite else -np.inf)[rows][:, columns]
    row, column = np.nonzero(alike > -3)
    tails, heads, alike = contours.tails[vanishing[row]], contours.heads[emerging[column]], alike[row, column]
    chords = (heads[:, :2] - tails[:, :2]) @ [1, 1j] / contours.unit
    leave, arrive = (np.angle(np.exp(1j * ends[:, HEADING]) * chords.conj()) for ends in (tails, heads))
    rough = abs(chords) * settings.length + 0.5 * (leave + arrive) ** 2 + (leave - arrive).clip(0) - alike
    fit = np.flatnonzero((np.maximum(abs(leave), abs(arrive)) < 2.6) & (abs(chords) > 1) & (rough < 5))
    fit = fit[np.lexsort([rough[fit], row[fit]])]
    fit = fit[np.arange(len(fit)) - np.searchsorted(row[fit], row[fit]) < _PARTNERS]
    return vanishing[row[fit]], emerging[column[fit]], alike[fit]


def _contour_links(contours: Contours, looks: Looks, settings: LayerSettings, may_unite: bool) -> Links:
    vanishing, emerging, alike = _shortlist(contours, looks, settings, may_unite)
    sides, tails, heads = np.stack([vanishing, emerging], 1), contours.tails[vanishing], contours.heads[emerging]
    regions, behind = contours.region[sides], contours.across[sides]
    covers = np.full((len(sides), _MOST_COVERS), -1)
    covers[:, :2] = contours.across[np.stack([contours.following[vanishing], contours.preceding[emerging]], 1)]
    length, strain, exposed = _survey(contours.nodes, tails, heads, np.hstack([regions, behind]), covers, contours.unit).T
    clarity = np.clip(np.sqrt(tails[:, RUN] * heads[:, RUN]) / 40 - 0.3, 0, 1)
    gain = (_OPEN + settings.continuation * clarity * np.exp(-strain)) * (behind >= 0).mean(1) + alike
    costs = settings.length * length + settings.bending * strain + 8 * exposed - gain
    clash = (covers[:, :2, None] == np.hstack([regions, behind])[:, None]).any((1, 2))
    keep = (costs < 1) & ~clash
    return Links(regions[keep], 2 * sides[keep] + [0, 1], costs[keep], _rules(regions[keep], covers[keep], behind[keep]))


def _gap_links(framed: np.ndarray, looks: Looks, borders: Borders, settings: LayerSettings) -> Links:
    """A piece with no contour of its own may be a larger region seen again, beyond a neighbour that they share."""
    pieces = np.argsort(-looks.areas, kind="stable")[:_MOST_PIECES]
    place = np.full(len(looks.areas), len(pieces))
    place[pieces] = np.arange(len(pieces))
    shared = np.zeros((len(pieces) + 1,) * 2)
    shared[*place[borders.pairs].T] = borders.lengths
    shared = (shared + shared.T)[:-1, :-1]
    around = shared > 0.15 * shared.sum(1, keepdims=True)
    areas = looks.areas[pieces]
    # Two small things on a wide ground are seldom one thing seen through two holes in it.
    ample = (areas > 0.3 * (around * areas).max(1, keepdims=True)) | (framed[pieces] > 0.3)
    small, large = np.nonzero(np.tril((around @ shared > 0) & (shared == 0) & ample, -1))
    costs = settings.gap * (settings.reunion - looks.likeness(pieces[small], pieces[large]))
    small, large, costs = small[costs < 0], large[costs < 0], costs[costs < 0]
    regions, covers = pieces[np.stack([small, large], 1)], np.where(around[small], pieces, -1)
    ends = -1 - np.stack([small, len(pieces) + np.arange(len(small))], 1)
    return Links(regions, ends, costs, _rules(regions, covers, covers[:, :0]))


@kernel
def _node_at(nodes: np.ndarray, x: float, y: float) -> int:
    return nodes[min(max(int(y + 0.5), 0), nodes.shape[0] - 1), min(max(int(x + 0.5), 0), nodes.shape[1] - 1)]


@kernel
def _in_view(node: int, seen: np.ndarray) -> bool:
    return node < 0 or node == seen[0] or node == seen[1] or node == seen[2] or node == seen[3]


@kernel
def hidden_contour(
    nodes: np.ndarray, tail: np.ndarray, head: np.ndarray, seen: np.ndarray, unit: float
) -> tuple[np.ndarray, float]:
    """The course of a contour from where it vanishes to where it emerges, and its strain.

    Straight sides run on to their corner, and parallel ones to a square end half way through the room that there is.
    Anything else is an elastica, whose strain leaves out the bending that the visible contour leads one to expect.
    `seen` holds the four regions that cannot hide it: its own two, and those that it borders.
    """
    x, y = head[X] - tail[X], head[Y] - tail[Y]
    turn = wrapped(head[HEADING] - math.atan2(y, x)) - wrapped(tail[HEADING] - math.atan2(y, x))
    u, v, to_u, to_v = math.cos(tail[HEADING]), math.sin(tail[HEADING]), math.cos(head[HEADING]), math.sin(head[HEADING])
    straight = tail[STRAIGHT] > 0 and head[STRAIGHT] > 0 and tail[RUN] + head[RUN] > 40
    width, first, second, strain = y * u - x * v, -np.inf, -np.inf, _CORNER * abs(turn) / 2
    if straight and 0.4 < turn < 2.7:
        first, second = (x * to_v - y * to_u) / math.sin(turn), width / math.sin(turn)
    elif straight and 2.7 <= turn < 3.5 and width > 0:
        first, room = max(x * u + y * v, 0.0), 0.0
        second = first - x * u - y * v
        while room < 3 * width and not (
            _in_view(_node_at(nodes, tail[X] + (first + room + 4 * unit) * u, tail[Y] + (first + room + 4 * unit) * v), seen)
            or _in_view(
                _node_at(nodes, head[X] - (second + room + 4 * unit) * to_u, head[Y] - (second + room + 4 * unit) * to_v), seen
            )
        ):
            room += unit
        first, second = first + min(room, 100 * unit) / 2, second + min(room, 100 * unit) / 2
    if min(first, second) > -3 * unit:
        path = np.empty((4, 2))
        path[0, 0], path[0, 1], path[3, 0], path[3, 1] = tail[X], tail[Y], head[X], head[Y]
        path[1, 0], path[1, 1] = tail[X] + first * u, tail[Y] + first * v
        path[2, 0], path[2, 1] = head[X] - second * to_u, head[Y] - second * to_v
        return path, strain
    path, bending = elastica(tail[X], tail[Y], tail[HEADING], head[X], head[Y], head[HEADING])
    expected = (tail[CURVATURE] + head[CURVATURE]) / 2 * arc_lengths(path)[-1] / unit
    explained = min(max(1.5 * expected * turn / (turn**2 + 1e-9), 0.0), 1.0)
    bending -= (0.7 + 0.3 * explained if turn > 0 else 0.8 * explained) * turn**2
    slack = max(abs(expected) - 1.5 * abs(turn), 0.0)  # a contour that curves in view should not straighten once hidden
    return path, max(bending, 0.0) * (4 if straight else 1) + min(0.5 * slack, 2.0) + 0.5 * max(-turn, -expected, 0.0)


@kernel
def _survey(
    nodes: np.ndarray, tails: np.ndarray, heads: np.ndarray, seen: np.ndarray, covers: np.ndarray, unit: float
) -> np.ndarray:
    """Each link's length, strain, and the share of it that would be in view. The regions that hide it are added to `covers`."""
    result = np.zeros((len(tails), 3))
    for link in range(len(tails)):
        path, strain = hidden_contour(nodes, tails[link], heads[link], seen[link], unit)
        stops = resampled(path, 3 * unit)
        last, stretch, exposed = -1, 0, 0
        for i in range(1, len(stops) - 1):
            # Just inside the contour, so that one which only retraces a visible border counts as in view.
            x, y = stops[i + 1, 0] - stops[i - 1, 0], stops[i + 1, 1] - stops[i - 1, 1]
            node = _node_at(nodes, stops[i, 0] - y / 4, stops[i, 1] + x / 4)
            last, stretch = node, stretch + 1 if node == last else 1
            if _in_view(node, seen[link]):
                exposed += 1 < i < len(stops) - 2
            elif stretch == 3:
                slot = 0
                while slot < _MOST_COVERS - 1 and covers[link, slot] >= 0 and covers[link, slot] != node:
                    slot += 1
                covers[link, slot] = node
        result[link, 0], result[link, 1], result[link, 2] = 3 * (len(stops) - 1), strain, exposed / len(stops)
    return result
