"""A template's log likelihood ratio against natural images at a pose (Zhu and Wu, 4.17), and the climb to its peak.

The ratio is a sum over parts, each at the best of its shifts, of a sum over elements, each at the best of its own.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from imparse.document.template import Alternative, Element
from imparse.runtime.kernel import kernel

from .poses import SCALE, STRETCH, TURN, X, Y, axes
from .responses import COLOURS, GRAINS, KINDS, ORIENTATIONS, Maps
from .statistics import unit

_SHIFTS = np.array([(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)], float)
_PART_REACH = 0.045  # of the lattice's size
_SHIFT_COST = 0.5  # nats for a step of one reach, so that a part stays unless it has a reason
_STRETCH_COST = 150.0  # nats for its square, where strokes alone decide: they would take a disc for a stretched leaf
_STEPS = {X: 0.05, Y: 0.05, SCALE: 0.08, STRETCH: 0.06, TURN: 0.14}  # of the climb; the first two are shares of the size
_CLIMBS = (1.0,) * 4 + (0.5,) * 3  # the length of each step
_LEEWAY = {SCALE: 0.25, STRETCH: 0.22, TURN: 0.25}  # how far a climb may lead from its start


class Terms(NamedTuple):
    """Elements that read the same maps, as arrays."""

    at: np.ndarray
    direction: np.ndarray
    channel: np.ndarray
    """The first of the channels that an element may read."""
    turns: np.ndarray
    """How many there are, for as many orientations."""
    part: np.ndarray
    weight: np.ndarray
    log_z: np.ndarray

    def channels(self, linear: np.ndarray) -> np.ndarray:
        """Which each element reads when the lattice has these axes."""
        turned = self.direction @ linear
        steps = np.rint(np.arctan2(turned[..., 1], turned[..., 0]) / np.pi * self.turns).astype(np.int64)
        return self.channel + steps % self.turns


def _terms(elements: list[Element]) -> Terms:
    def channel(index: int, element: Element) -> int:
        if element.kind == "trunk":
            return index
        return KINDS.index(element.kind) + (COLOURS.index(element.colour) if element.kind == "colour" and element.colour else 0)

    angles = np.radians([element.angle for element in elements])
    return Terms(
        at=np.array([element.at for element in elements], float).reshape(-1, 2),
        direction=np.column_stack([np.cos(angles), np.sin(angles)]),
        channel=np.array([channel(*entry) for entry in enumerate(elements)], np.int64),
        turns=np.array([{"stroke": ORIENTATIONS, "texture": GRAINS}.get(element.kind, 1) for element in elements], np.int64),
        part=np.array([element.part for element in elements], np.int64),
        weight=np.array([element.weight for element in elements], float),
        log_z=np.array([element.log_z for element in elements], float),
    )


@dataclass(frozen=True, eq=False)
class Model:
    """An alternative, ready to be matched."""

    alternative: Alternative
    classical: Terms
    trunk: Terms
    prototypes: np.ndarray
    outline: np.ndarray
    size: float
    """The root of the lattice's area."""
    parts: int

    @classmethod
    def of(cls, alternative: Alternative) -> Model:
        patches = [element for element in alternative.elements if element.kind == "trunk"]
        return cls(
            alternative,
            classical=_terms([element for element in alternative.elements if element.kind != "trunk"]),
            trunk=_terms(patches),
            prototypes=unit(np.array([np.frombuffer(patch.prototype or b"", np.int8) for patch in patches], np.float32)),
            outline=np.array(alternative.outline, float),
            size=float(np.prod(alternative.size) ** 0.5),
            parts=max((element.part for element in alternative.elements), default=0) + 1,
        )

    @property
    def shifts(self) -> np.ndarray:
        return _SHIFTS * _PART_REACH * self.size


class Evidence(NamedTuple):
    """The maps that a model's two sets of terms read."""

    classical: Maps | None
    trunk: Maps | None = None


@kernel
def _add_terms(
    values: np.ndarray, sites: np.ndarray, shifts: np.ndarray, channels: np.ndarray, terms: Terms, sums: np.ndarray
) -> None:
    """Responses are interpolated. More than a site beyond the maps, they are 0."""
    _, rows, columns = values.shape
    for pose in range(len(sites)):
        for index in range(len(terms.weight)):
            plane = values[channels[pose, index]]
            for shift in range(shifts.shape[1]):
                x = sites[pose, index, 0] + shifts[pose, shift, 0]
                y = sites[pose, index, 1] + shifts[pose, shift, 1]
                response = 0.0
                if -1 < x < columns and -1 < y < rows:
                    x = min(max(x, 0.0), columns - 1.0)
                    y = min(max(y, 0.0), rows - 1.0)
                    left, top = int(x), int(y)
                    right, bottom = min(left + 1, columns - 1), min(top + 1, rows - 1)
                    upper = plane[top, left] + (x - left) * (plane[top, right] - plane[top, left])
                    lower = plane[bottom, left] + (x - left) * (plane[bottom, right] - plane[bottom, left])
                    response = upper + (y - top) * (lower - upper)
                sums[pose, terms.part[index], shift] += terms.weight[index] * response - terms.log_z[index]


def part_ratios(model: Model, evidence: Evidence, poses: np.ndarray) -> np.ndarray:
    """SUM2, as (poses, parts, shifts)."""
    linear = axes(poses)
    sums = np.tile(-_SHIFT_COST * (_SHIFTS**2).sum(1), (len(poses), model.parts, 1))
    for terms, maps in zip((model.classical, model.trunk), evidence, strict=True):
        if maps is not None and len(terms.weight):
            sites = maps.sites(terms.at @ linear + poses[:, None, :2])
            _add_terms(maps.values, sites, model.shifts @ linear / maps.pitch, terms.channels(linear), terms, sums)
    return sums


def ratios(model: Model, evidence: Evidence, poses: np.ndarray) -> np.ndarray:
    """MAX2 and SUM3: the whole template's, for each pose."""
    stretching = _STRETCH_COST * poses[:, STRETCH] ** 2 if evidence.trunk is None else 0
    return part_ratios(model, evidence, poses).max(2).sum(1) - stretching


def climb(model: Model, evidence: Evidence, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From each start, the nearby pose of the highest ratio, and that ratio."""
    moves = np.zeros((len(starts), len(_STEPS), starts.shape[1]))
    for index, (axis, step) in enumerate(_STEPS.items()):
        moves[:, index, axis] = step * (model.size * np.exp(starts[:, SCALE]) if axis in (X, Y) else 1)
    moves = np.concatenate([moves, -moves], 1)
    leeway = np.array([_LEEWAY.get(axis, np.inf) for axis in range(starts.shape[1])])
    poses, best = starts.copy(), ratios(model, evidence, starts)
    for length in _CLIMBS:
        tried = (poses[:, None] + length * moves).clip(starts[:, None] - leeway, starts[:, None] + leeway)
        found = ratios(model, evidence, tried.reshape(-1, starts.shape[1])).reshape(len(starts), -1)
        better = np.flatnonzero(found.max(1) > best)
        steps = found.argmax(1)[better]
        poses[better] = tried[better, steps]
        best[better] = found[better, steps]
    return poses, best
