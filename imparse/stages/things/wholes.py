"""From a reading of the proposals to regions, and the things and stuff that they make up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from imparse.geometry.graphs import contacts
from imparse.stages.features.readings import NAMELESS, stuff_names

from .describing import Whole
from .energy import State
from .evidence import Maps, Pooling
from .grouping import looks, parts_of, recut, stretches
from .heads import chance
from .painting import paint
from .pointing import Pointer, enforce
from .problem import Problem
from .proposals import Proposal
from .settings import ThingSettings

# A logistic regression on a thing's log odds, estimated from a fit with one more term. `training.things.fit` prints its own.
CALIBRATION = {"constant": 0.42, "odds": 1.05}
_NAMED_STUFF = 0.55  # the mean chance at which a stretch takes a name
_OF_SUBJECT = 0.5  # the same for being the subject
# The rest were set by eye, on the training photos.
_POCKET, _SURROUNDED = 0.01, 0.9  # the most of the picture, and the least of its border on things
_THING_LIKE = 0.6
_FEW = 1.5  # stuff joins as many times more readily as there are times this many things: a busy picture needs few more layers
_ALIKE = 0.5  # the IoU with a thing from which a proposal has a say in its name
_UNFAMILIAR = 2.5  # nats off a name, on a thing that does not look at all like any of COCO's
_AGREED, _MOST_STUFF = 0.6, 0.45  # a stretch is a thing at this IoU with a proposal, if it is no more like named stuff than that


@dataclass(frozen=True)
class Division:
    regions: np.ndarray
    """Labels from 1."""
    origins: np.ndarray
    """For each, the region of the regions stage that it was cut from."""
    wholes: list[Whole]


@dataclass(frozen=True)
class _Pieces:
    """The regions after cutting, counted from 0, with the mean of each map on each."""

    areas: np.ndarray
    subject: np.ndarray
    thing: np.ndarray
    stuff: np.ndarray

    @classmethod
    def of(cls, pooling: Pooling, maps: Maps) -> _Pieces:
        return cls(pooling.areas, pooling.of_map(maps.subject), pooling.of_map(maps.thing), pooling.of_patches(maps.stuff))

    @property
    def named_stuff(self) -> np.ndarray:
        return 1 - self.stuff[:, stuff_names().index(NAMELESS)]

    def mean(self, values: np.ndarray, members: np.ndarray) -> np.ndarray:
        return np.average(values[members], 0, self.areas[members])

    def overlaps(self, covers: np.ndarray, members: np.ndarray) -> np.ndarray:
        """The IoU of each mask with these pieces together."""
        common = covers[:, members] @ self.areas[members]
        return common / (covers @ self.areas + self.areas[members].sum() - common)


def divide(
    problem: Problem, state: State, regions: np.ndarray, settings: ThingSettings, pointers: Sequence[Pointer] = ()
) -> Division:
    """The hinted things, if any, are the last proposals."""
    sight, patch_looks = problem.sight, looks(problem.sight.heads.trunk.patches)
    things = paint(
        sight.evidence.atoms.labels, [one.mask for one in sight.proposals], sight.covers, problem.posterior.extents, state
    )
    hinted = dict(enumerate(pointers, len(sight.proposals) - len(pointers) + 1))
    enforce(things, pointers, list(hinted))
    parts = parts_of(things, sight.evidence, patch_looks, settings.parts)
    labels, owners, parts, origins = recut(things, parts, regions, pointers)
    pooling = Pooling(labels)
    pieces, chances = _Pieces.of(pooling, sight.maps), chance(CALIBRATION["constant"] + CALIBRATION["odds"] * problem.odds)

    pairs, _, edge_of = contacts(labels)
    bounded = [number for number, one in hinted.items() if one.box is not None or len(one.outside)]
    _fill_pockets(pieces, pairs - 1, np.bincount(edge_of, minlength=len(pairs)), owners, parts, bounded)
    covers = np.array([pooling.of_mask(one.mask) for one in sight.proposals]).reshape(-1, len(owners))

    def name_of(members: np.ndarray, own: Proposal | None = None) -> str | None:
        alike = [one for one, iou in zip(sight.proposals, pieces.overlaps(covers, members), strict=True) if iou > _ALIKE]
        voters = [one for one in alike if one is not own and one.origin != "hint"] + ([own] if own else [])
        return _name(voters, float(pieces.mean(pieces.thing, members)), settings.naming)

    wholes = []
    for owner in np.unique(owners[owners > 0]).tolist():
        members = np.flatnonzero(owners == owner)
        groups = [(members[parts[members] == part] + 1).tolist() for part in np.unique(parts[members])]
        name = (hinted[owner].name if owner in hinted else None) or name_of(members, sight.proposals[owner - 1])
        is_subject = bool(pieces.mean(pieces.subject, members) > _OF_SUBJECT)
        wholes.append(Whole("thing", (members + 1).tolist(), chances[owner - 1], is_subject, name, groups))

    loose, limit = np.flatnonzero(owners == 0), settings.stuff * max(len(wholes) / _FEW, 1)
    numbers = stretches(pooling, loose, pieces.areas, pairs - 1, sight.maps, patch_looks, limit)
    rest = _joined([_stretch(pieces, loose[numbers == number], covers[~state.alive]) for number in np.unique(numbers)])
    wholes += [replace(one, name=name_of(np.array(one.regions) - 1)) if one.kind == "thing" else one for one in rest]
    return Division(labels, origins, wholes)


def _fill_pockets(
    pieces: _Pieces, pairs: np.ndarray, lengths: np.ndarray, owners: np.ndarray, parts: np.ndarray, bounded: list[int]
) -> None:
    """A small piece that things surround, and that looks like one, is a button or a collar that their masks missed."""
    small = pieces.areas < _POCKET * pieces.areas.sum()
    for piece in np.flatnonzero((owners == 0) & small & (np.maximum(pieces.subject, pieces.thing) > _THING_LIKE)):
        sides = pairs == piece
        others, shared = pairs[:, ::-1][sides], lengths[sides.any(1)]
        if shared[owners[others] > 0].sum() > _SURROUNDED * shared.sum():
            host = others[(shared * (owners[others] > 0)).argmax()]
            if owners[host] not in bounded:
                owners[piece], parts[piece] = owners[host], parts[host]


def _name(voters: Sequence[Proposal], thingness: float, least: float) -> str | None:
    """The detector shares its belief out among boxes that repeat each other, so all that fit a thing vote on its name.

    It names even what it has no word for, so the log odds fall where the trunk sees none of COCO's kinds.
    """
    doubts: dict[str, float] = {}
    for voter in voters:
        if voter.name:
            doubts[voter.name] = doubts.get(voter.name, 1.0) * (1 - voter.name_chance)
    if not doubts:
        return None
    name = min(doubts, key=doubts.__getitem__)
    log_odds = np.log((1 - doubts[name] + 1e-6) / (doubts[name] + 1e-6)) - _UNFAMILIAR * (1 - thingness)
    return name if chance(log_odds) >= least else None


def _joined(wholes: list[Whole]) -> list[Whole]:
    """Stretches of one name are one."""
    named: dict[object, Whole] = {}
    for index, whole in enumerate(wholes):
        first = named.get(whole.name or index)
        named[whole.name or index] = replace(first, regions=first.regions + whole.regions) if first else whole
    return list(named.values())


def _stretch(pieces: _Pieces, members: np.ndarray, covers: np.ndarray) -> Whole:
    """Stuff, unless it is what is left of the subject, or a proposal that the chain did not take has the same outline."""
    regions, names = (members + 1).tolist(), pieces.mean(pieces.stuff, members)
    agreement = float(pieces.overlaps(covers, members).max(initial=0))
    of_subject = float(pieces.mean(pieces.subject, members))
    if of_subject > _OF_SUBJECT or (agreement > _AGREED and pieces.mean(pieces.named_stuff, members) < _MOST_STUFF):
        return Whole("thing", regions, max(agreement * 0.7, 0.2), subject=of_subject > _OF_SUBJECT)
    name = stuff_names()[names.argmax()] if names.max() > _NAMED_STUFF else NAMELESS
    return Whole("stuff", regions, 1 - float(pieces.mean(pieces.thing, members)), name=None if name == NAMELESS else name)
