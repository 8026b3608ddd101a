"""From a reading of the proposals to regions, and the things and stuff that they make up."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from imparse.geometry.graphs import contacts, merged
from imparse.stages.features.readings import NAMELESS, stuff_names

from .describing import Whole
from .energy import State, measure
from .evidence import Pooling
from .grouping import looks, parts_of, recut, stretches
from .heads import chance
from .painting import paint
from .pointing import Pointer, enforce
from .problem import Problem, Sight
from .proposals import Proposal
from .settings import ThingSettings

# A logistic regression on a thing's log odds and its fit, from `python -m training.things.fit DATA`.
CALIBRATION = {"constant": -1.83, "odds": 0.95, "fit": 3.13}
_NAMED_STUFF = 0.55  # the mean chance at which a stretch takes a name
_OF_SUBJECT = 0.5  # the same for being the subject
# The rest were set by eye, on the training photos.
_CLINGING = 0.5  # a leftover has this share of its border on things,
_LEFT_OVER = 0.3  # and is under this share of its area.
_MASKED = 0.7  # Either a mask expects it, with half of the trunk's word added,
_THING_LIKE, _READABLE = 0.7, 0.005  # or the trunk is this sure of it, and it is large enough for the trunk to tell
_FEW = 1.5  # stuff joins as many times more readily as there are times this many things: a busy picture needs few more layers
_UNFAMILIAR = 4.0  # nats off a name, on a thing that does not look at all like any of COCO's
_AGREED, _MOST_STUFF = 0.6, 0.45  # a stretch is a thing at this IoU with a proposal, if it is no more like named stuff than that


@dataclass(frozen=True)
class Division:
    regions: np.ndarray
    """Labels from 1."""
    origins: np.ndarray
    """For each, the region of the regions stage that it was cut from."""
    wholes: list[Whole]


def probabilities(problem: Problem, state: State) -> np.ndarray:
    fits = measure(problem.posterior, state)[1]
    return chance(CALIBRATION["constant"] + CALIBRATION["odds"] * problem.odds + CALIBRATION["fit"] * fits)


@dataclass(frozen=True)
class _Pieces:
    """The regions after cutting, counted from 0, with the mean of each map on each."""

    areas: np.ndarray
    pairs: np.ndarray
    lengths: np.ndarray
    subject: np.ndarray
    thing: np.ndarray
    stuff: np.ndarray
    masked: np.ndarray
    """The most that the mask of a subject, or twice that of a named thing, expects of it."""

    @classmethod
    def of(cls, labels: np.ndarray, pooling: Pooling, sight: Sight, state: State) -> _Pieces:
        maps, masked = sight.maps, np.zeros(pooling.count)
        for proposal, alive in zip(sight.proposals, state.alive, strict=True):
            if alive or proposal.origin == "subject":
                masked = np.maximum(masked, pooling.of_mask(proposal.mask) * (2 if proposal.name else 1))
        pairs, _, edge_of = contacts(labels)
        means = pooling.of_map(maps.subject), pooling.of_map(maps.thing), pooling.of_patches(maps.stuff)
        return cls(pooling.areas, pairs - 1, np.bincount(edge_of, minlength=len(pairs)), *means, masked)

    @property
    def named_stuff(self) -> np.ndarray:
        return 1 - self.stuff[:, stuff_names().index(NAMELESS)]

    def mean(self, values: np.ndarray, members: np.ndarray) -> np.ndarray:
        return np.average(values[members], 0, self.areas[members])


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
    pieces, chances = _Pieces.of(labels, pooling, sight, state), probabilities(problem, state)
    named = np.array([False, *(one.name is not None or one.origin == "hint" for one in sight.proposals)])
    _adopt_leftovers(pieces, owners, parts, named, [n for n, one in hinted.items() if one.box is not None or len(one.outside)])

    wholes = []
    for owner in np.unique(owners[owners > 0]).tolist():
        members, proposal = np.flatnonzero(owners == owner), sight.proposals[owner - 1]
        groups = [(members[parts[members] == part] + 1).tolist() for part in np.unique(parts[members])]
        name = _name(proposal, float(pieces.mean(pieces.thing, members)), settings.naming)
        name = hinted[owner].name or name if owner in hinted else name
        is_subject = bool(pieces.mean(pieces.subject, members) > _OF_SUBJECT)
        wholes.append(Whole("thing", (members + 1).tolist(), chances[owner - 1], is_subject, name, groups))

    loose = np.flatnonzero(owners == 0)
    numbers = stretches(
        pooling, loose, pieces.areas, pieces.pairs, sight.maps, patch_looks, settings.stuff * max(len(wholes) / _FEW, 1)
    )
    unused = [pooling.of_mask(one.mask) for one, alive in zip(sight.proposals, state.alive, strict=True) if not alive]
    covers = np.array(unused).reshape(-1, len(owners))
    wholes += _joined([_stretch(pieces, loose[numbers == number], covers) for number in np.unique(numbers)])
    return Division(labels, origins, wholes)


def _adopt_leftovers(pieces: _Pieces, owners: np.ndarray, parts: np.ndarray, named: np.ndarray, bounded: list[int]) -> None:
    """A small nameless thing or half-claimed region that clings to a named one is a collar or a sleeve that its mask missed."""
    sizes = np.bincount(owners, pieces.areas)
    leftovers = [owners == owner for owner in np.unique(owners) if owner and not named[owner]]
    thing_like = (pieces.thing > _THING_LIKE) & (pieces.areas > _READABLE * pieces.areas.sum())
    claimed = (owners == 0) & ((pieces.masked + pieces.thing / 2 > _MASKED) | thing_like)
    claimed &= pieces.named_stuff < _MOST_STUFF  # grass between two legs is no part of the horse
    clumps = merged(len(owners), np.ascontiguousarray(pieces.pairs), claimed[pieces.pairs].all(1))
    leftovers += [clumps == clump for clump in np.unique(clumps[claimed])]
    leftovers += [np.arange(len(owners)) == piece for piece in np.flatnonzero(claimed)]  # if its clump is not taken whole
    for members in leftovers:
        if named[owners[members]].any():
            continue
        sides = members[pieces.pairs]
        outer = sides[:, 0] != sides[:, 1]
        others, lengths = pieces.pairs[outer][~sides[outer]], pieces.lengths[outer]
        shared = np.bincount(owners[others], lengths, max(len(sizes), 2))
        owner = shared[1:].argmax() + 1
        if (
            owner not in bounded
            and shared[1:].sum() > _CLINGING * shared.sum()
            and pieces.areas[members].sum() < _LEFT_OVER * sizes[owner]
        ):
            owners[members], parts[members] = owner, parts[others[(lengths * (owners[others] == owner)).argmax()]]


def _name(proposal: Proposal, thingness: float, least: float) -> str | None:
    """The detector names even what it has no word for, so its log odds fall where the trunk sees none of COCO's kinds."""
    log_odds = np.log((proposal.name_chance + 1e-6) / (1 - proposal.name_chance + 1e-6)) - _UNFAMILIAR * (1 - thingness)
    return proposal.name if chance(log_odds) >= least else None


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
    common = covers[:, members] @ pieces.areas[members]
    agreement = float((common / (covers @ pieces.areas + pieces.areas[members].sum() - common)).max(initial=0))
    of_subject = float(pieces.mean(pieces.subject, members))
    if of_subject > _OF_SUBJECT or (agreement > _AGREED and pieces.mean(pieces.named_stuff, members) < _MOST_STUFF):
        return Whole("thing", regions, max(agreement * 0.7, 0.2), subject=of_subject > _OF_SUBJECT)
    name = stuff_names()[names.argmax()] if names.max() > _NAMED_STUFF else NAMELESS
    return Whole("stuff", regions, 1 - float(pieces.mean(pieces.thing, members)), name=None if name == NAMELESS else name)
