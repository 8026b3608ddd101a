"""What each border says about the order of its two regions."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from imparse.geometry.rasters import at_points
from imparse.image import resized
from imparse.stages.features.readings import Nearness

from .contours import RUN, Contours
from .looks import Looks
from .settings import LayerSettings

_ACROSS = 0.016  # of the picture's side: how far from a border the learned maps are read, as in their training
_CLEAR_STEP = 0.15  # in log disparity
_LEARNED = ("relief", "depth", "standing")


@dataclass(frozen=True)
class OrderCues:
    """What is known of the order beside the contours."""

    figure: np.ndarray
    disparity: np.ndarray | None = None
    nearness: Nearness | None = None
    standings: Sequence[float] = ()
    """For each node, as `Unit.standing`."""
    fronts: np.ndarray = field(default_factory=lambda: np.zeros((0, 2, 2)))
    """The user's pairs of points, the one in front first."""


@dataclass(frozen=True)
class Borders:
    """One row for each two regions that touch. A positive cue speaks for the first being in front."""

    pairs: np.ndarray
    lengths: np.ndarray
    cues: dict[str, np.ndarray]
    """By the names of their weights in the settings."""
    creases: np.ndarray
    """How many clear Y and arrow junctions the border ends in. At those, regions tend just to meet."""
    jumps: np.ndarray | None
    """From -1 to 1: the share of the border along which the disparity steps down from the first region, less the reverse."""


def read_borders(contours: Contours, looks: Looks, seen: OrderCues) -> Borders:
    count, inner = len(looks.areas), contours.across >= 0
    region, across = contours.region[inner], contours.across[inner]
    keys, border = np.unique(np.minimum(region, across) * count + np.maximum(region, across), return_inverse=True)
    pairs, facing = np.stack([keys // count, keys % count], 1), np.where(region < across, 1, -1)
    lengths = np.bincount(border, contours.lengths[inner]) / 2
    extent = lengths**0.5 / 10  # neighbouring points err together, so evidence grows more slowly than length

    def contrast(per_side: np.ndarray) -> np.ndarray:
        return np.bincount(border, facing * per_side[inner])

    def along(per_point: np.ndarray) -> np.ndarray:
        return contrast(np.add.reduceat(per_point, contours.starts[:-1])) / (2 * lengths)

    def between(per_region: np.ndarray) -> np.ndarray:
        return per_region[pairs[:, 0]] - per_region[pairs[:, 1]]

    inward, bends = _normals_and_bends(contours)
    tops, creases = _junctions(contours)
    cues = {
        "figure": extent * along(3 * np.tanh((at_points(seen.figure, contours.points) * inward).sum(1) / 3)),
        "junction": contrast(tops + tops[contours.preceding]),
        "convexity": extent * along(np.tanh(4 * bends)),
        "lower": extent * along(inward[:, 1]),
        "enclosure": -extent * between(contours.framed),
        "grain": extent * np.tanh(between(looks.means[:, 3])),
    }
    if seen.nearness is not None:
        reach = _ACROSS * contours.nodes.size**0.5 * inward
        depth, relief = (_rise(values, contours.points, reach, contours.nodes.shape) for values in seen.nearness)
        cues["relief"] = extent * along(2 * np.tanh(relief / 4))
        cues["depth"] = extent * along(2 * np.tanh(depth / _CLEAR_STEP))
        cues["standing"] = np.minimum(extent, 1) * between(np.r_[seen.standings, np.zeros(count)][:count])
    jumps = None if seen.disparity is None else along(_steps(seen.disparity, contours.points, 4 * contours.unit * inward))
    meeting = np.bincount(border, (creases + creases[contours.preceding])[inner]) / 2
    return Borders(pairs, lengths, cues, meeting, jumps)


def order_costs(borders: Borders, settings: LayerSettings) -> np.ndarray:
    """(borders, 3): the cost in nats of the first region being behind, level with, and in front of the second."""
    trust = settings.contour_trust if "relief" in borders.cues else 1.0
    odds = sum(getattr(settings, name) * (1 if name in _LEARNED else trust) * cue for name, cue in borders.cues.items())
    level = settings.meeting - settings.crease * borders.creases
    if borders.jumps is not None:
        measured = settings.stereo * borders.lengths**0.5 / 10
        odds, level = odds / 2 + measured * borders.jumps, level - 0.1 * measured * (1 - abs(borders.jumps))
    return np.stack([odds / 2, level, -odds / 2], 1)


def _rise(values: np.ndarray, points: np.ndarray, reach: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """How much higher a coarse map, stretched over the picture, is inside each point than outside."""
    stretched = resized(values, (shape[1], shape[0]))
    return at_points(stretched, points + reach) - at_points(stretched, points - reach)


def _steps(disparity: np.ndarray, points: np.ndarray, inward: np.ndarray) -> np.ndarray:
    """The step in disparity at each point, less what the slope on both sides explains, squashed to between -1 and 1."""
    near, far = (at_points(disparity, points + k * inward) - at_points(disparity, points - k * inward) for k in (1, 2))
    step = np.clip(2 * near - far, np.minimum(near, 0), np.maximum(near, 0))
    return np.tanh(np.nan_to_num(step))


def _normals_and_bends(contours: Contours) -> tuple[np.ndarray, np.ndarray]:
    """At each point, the unit normal into the region and the turn to the right, both measured within its side."""
    index, side = np.arange(len(contours.points)), np.repeat(np.arange(len(contours.region)), contours.lengths)
    room = np.minimum(index - contours.starts[side], contours.starts[side + 1] - 1 - index)
    places = contours.points @ [1, 1j]
    near, far = np.minimum(room, 2), np.minimum(room, 10)
    tangents = places[contours.ahead[index + near]] - places[index - near]
    tangents /= abs(tangents) + 1e-9
    bends = np.angle((places[index + far] - places) * (places - places[index - far]).conj())
    return np.stack([-tangents.imag, tangents.real], 1), np.where(far > 3, bends, 0)


def _junctions(contours: Contours) -> tuple[np.ndarray, np.ndarray]:
    """For the junction after each side, how clearly its region is the top of a T, and how clearly a wedge of a Y or an arrow."""
    after, turns = contours.following, contours.turns
    real = (contours.across >= 0) & (contours.across[after] >= 0) & (contours.across != contours.across[after])
    arms = np.stack([contours.tails[:, RUN], contours.heads[after, RUN]])
    run, smooth = real * arms.min(0), np.exp(-0.5 * (turns / (0.06 + (1 / arms).sum(0))) ** 2)  # short arms point less surely
    _, junction = np.unique(contours.points[contours.starts[after]] @ [1, 1j], return_inverse=True)
    top = np.bincount(junction, smooth).clip(0, 1)[junction]
    return real * smooth * np.minimum(np.sqrt(arms.prod(0)) / 55, 1), np.sign(turns) * (1 - top) * np.clip(run / 20 - 1, 0, 1)
