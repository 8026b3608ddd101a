"""The links among which the terminators choose: hidden contours, and gaps through which a surface shows again."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imparse.geometry.polylines import resampled
from imparse.runtime.kernel import kernel

from .contours import HEADING, RUN, Contours
from .courses import hidden_contour, in_view, node_at
from .energy import Survey, appearance, contour_link, gap_link
from .evidence import Borders
from .field import IN_FRONT, LEVEL
from .looks import Looks
from .settings import LayerSettings

# These bound the work.
_MOST_TERMINATORS = 400
_MOST_PIECES = 200
_PARTNERS = 5  # for each terminator
_MOST_COVERS = 6  # for each link

# These were set on drawn scenes, loosely enough that true links pass. The energy decides among those that do.
_CORNER, _CUSP = 0.1, -2.5  # radians: an outline that turns right, or sharply back, at a junction may end there
_UNLIKE = -3  # nats of appearance, below which two regions are not tried
_BACKWARD = 2.6  # radians from the chord, beyond which an end points away from its partner
_ROUGH_LIMIT = 5  # nats of rough cost
_COST_LIMIT = 1  # nats of true cost
_AROUND = 0.15  # the share of a piece's border that a neighbour must have to be what it is seen through
_AMPLE = 0.3  # of that neighbour's area, or of the piece's outline on the frame
_STEP = 3  # units between the places at which a hidden contour is surveyed
_COVERING = 3  # places in a row at which a region must lie over it to count as hiding it


@dataclass(frozen=True)
class Links:
    regions: np.ndarray
    """(links, 2): the regions that each makes one surface."""
    ends: np.ndarray
    """(links, 2): its terminators. Side s has 2s where it vanishes and 2s + 1 where it emerges; a gap's are negative."""
    costs: np.ndarray
    rules: np.ndarray
    """Rows of link, region, other region, and what the link demands of the first against the second."""


NO_LINKS = Links(np.zeros((0, 2), np.int64), np.zeros((0, 2), np.int64), np.zeros(0), np.zeros((0, 4), np.int64))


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
    corners = np.flatnonzero((across != across[after]) & ((contours.turns > _CORNER) | (contours.turns < _CUSP)))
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
    alike = appearance(looks.likeness(first[:, None], second), settings)
    alike = np.where(first[:, None] == second, 0, alike if may_unite else -np.inf)[rows][:, columns]
    row, column = np.nonzero(alike > _UNLIKE)
    tails, heads = contours.tails[vanishing[row]], contours.heads[emerging[column]]
    alike = alike[row, column]
    chords = (heads[:, :2] - tails[:, :2]) @ [1, 1j] / contours.unit
    leave, arrive = (np.angle(np.exp(1j * ends[:, HEADING]) * chords.conj()) for ends in (tails, heads))
    rough = abs(chords) * settings.length + 0.5 * (leave + arrive) ** 2 + (leave - arrive).clip(0) - alike
    fit = np.flatnonzero((np.maximum(abs(leave), abs(arrive)) < _BACKWARD) & (abs(chords) > 1) & (rough < _ROUGH_LIMIT))
    fit = fit[np.lexsort([rough[fit], row[fit]])]
    fit = fit[np.arange(len(fit)) - np.searchsorted(row[fit], row[fit]) < _PARTNERS]
    return vanishing[row[fit]], emerging[column[fit]], alike[fit]


def _contour_links(contours: Contours, looks: Looks, settings: LayerSettings, may_unite: bool) -> Links:
    vanishing, emerging, alike = _shortlist(contours, looks, settings, may_unite)
    sides = np.stack([vanishing, emerging], 1)
    tails, heads = contours.tails[vanishing], contours.heads[emerging]
    regions, behind = contours.region[sides], contours.across[sides]
    covers = np.full((len(sides), _MOST_COVERS), -1)
    covers[:, :2] = contours.across[np.stack([contours.following[vanishing], contours.preceding[emerging]], 1)]
    length, strain, exposed = _survey(contours.nodes, tails, heads, np.hstack([regions, behind]), covers, contours.unit).T
    survey = Survey(length, strain, exposed, run=np.sqrt(tails[:, RUN] * heads[:, RUN]), inner=(behind >= 0).mean(1))
    costs = contour_link(survey, alike, settings)
    clash = (covers[:, :2, None] == np.hstack([regions, behind])[:, None]).any((1, 2))
    keep = (costs < _COST_LIMIT) & ~clash
    return Links(regions[keep], 2 * sides[keep] + [0, 1], costs[keep], _rules(regions[keep], covers[keep], behind[keep]))


def _gap_links(framed: np.ndarray, looks: Looks, borders: Borders, settings: LayerSettings) -> Links:
    """A piece with no contour of its own may be a larger region seen again, beyond a neighbour that they share."""
    pieces = np.argsort(-looks.areas, kind="stable")[:_MOST_PIECES]
    place = np.full(len(looks.areas), len(pieces))
    place[pieces] = np.arange(len(pieces))
    shared = np.zeros((len(pieces) + 1,) * 2)
    shared[*place[borders.pairs].T] = borders.lengths
    shared = (shared + shared.T)[:-1, :-1]
    around = shared > _AROUND * shared.sum(1, keepdims=True)
    areas = looks.areas[pieces]
    # Two small things on a wide ground are seldom one thing seen through two holes in it.
    ample = (areas > _AMPLE * (around * areas).max(1, keepdims=True)) | (framed[pieces] > _AMPLE)
    small, large = np.nonzero(np.tril((around @ shared > 0) & (shared == 0) & ample, -1))
    costs = gap_link(looks.likeness(pieces[small], pieces[large]), settings)
    small, large, costs = small[costs < 0], large[costs < 0], costs[costs < 0]
    regions, covers = pieces[np.stack([small, large], 1)], np.where(around[small], pieces, -1)
    ends = -1 - np.stack([small, len(pieces) + np.arange(len(small))], 1)
    return Links(regions, ends, costs, _rules(regions, covers, covers[:, :0]))


@kernel
def _survey(
    nodes: np.ndarray, tails: np.ndarray, heads: np.ndarray, seen: np.ndarray, covers: np.ndarray, unit: float
) -> np.ndarray:
    """Each link's length, strain, and the share of it that would be in view. The regions that hide it are added to `covers`."""
    result = np.zeros((len(tails), 3))
    for link in range(len(tails)):
        path, strain = hidden_contour(nodes, tails[link], heads[link], seen[link], unit)
        stops = resampled(path, _STEP * unit)
        last = -1
        stretch = exposed = 0
        for i in range(1, len(stops) - 1):
            # Just inside the contour, so that one which only retraces a visible border counts as in view.
            x, y = stops[i + 1, 0] - stops[i - 1, 0], stops[i + 1, 1] - stops[i - 1, 1]
            node = node_at(nodes, stops[i, 0] - y / 4, stops[i, 1] + x / 4)
            last, stretch = node, stretch + 1 if node == last else 1
            if in_view(node, seen[link]):
                exposed += 1 < i < len(stops) - 2
            elif stretch == _COVERING:
                slot = 0
                while slot < _MOST_COVERS - 1 and covers[link, slot] >= 0 and covers[link, slot] != node:
                    slot += 1
                covers[link, slot] = node
        result[link, 0] = _STEP * (len(stops) - 1)
        result[link, 1] = strain
        result[link, 2] = exposed / len(stops)
    return result
