"""Hints as evidence in the posterior: each becomes a proposal that must live, and the rest is inferred again around it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from imparse.document.objects import Object
from imparse.geometry.rasters import at_points

from . import moves
from .chain import Reading, anneal
from .energy import STUFF, State
from .heads import ABSENT, Mask
from .odds import log_odds
from .pointing import Pointer, distances
from .problem import Problem, Sight, problem_of
from .proposals import Proposal, box_at, nameless
from .settings import ThingSettings
from .wholes import divide

_CERTAIN = 1000.0  # nats
_GRID = 60_000  # pixels on which masks are joined and cut
# In nats, on a candidate's odds. Set on clicks at the things of the photos that were kept aside.
_LIVING, _WRONG_SIDE, _AT_POINT, _FOR_THE_POINT = 2.0, 6.0, 0.7, 1.5
_QUALITY, _TINY, _AMPLE = 0.5, 2.0, 0.03  # a mask under the ample share of the picture pays for each factor of e
_LOOSENESS = (0.0, 1.5, 3.5)  # added to the log odds of the mask at a point, for boxes from tight to wide
_STRETCH, _PLAIN = 2.0, 0.9  # the gain of a whole stretch, which is offered if it is this surely no heap of things
_SAME_BOX = 0.7  # the IoU at which a hinted box takes a detected one's name
_NEARNESS = 12.0  # the log odds that a picture's side of distance is worth against the trunk's affinity, in cutting a mask
_TOUCHED = 0.15  # the share of a proposal under the hinted masks at which it is judged again


def _candidates(sight: Sight, pointers: Sequence[Pointer]) -> tuple[Sight, list[list[int]]]:
    """The sight with new proposals for each hinted box, or else for each point; and each hint's new proposals."""
    heads, size = sight.heads, np.array(sight.evidence.atoms.labels.shape[::-1])
    boxes: list[np.ndarray] = []
    new = []
    for pointer in pointers:
        own = [box_at(heads, _patch(sight, point / size), looseness) for point in pointer.points for looseness in _LOOSENESS]
        own = own if pointer.box is None else [pointer.box]
        new.append(list(range(len(sight.proposals) + len(boxes), len(sight.proposals) + len(boxes) + len(own))))
        boxes += own
    return sight.with_proposals(nameless(heads, np.array(boxes), "patch")), new


def _stretches(
    problem: Problem, state: State, regions: np.ndarray, pointers: Sequence[Pointer], settings: ThingSettings
) -> list[Proposal]:
    """A point on what the chain left to stuff proposes the whole stretch there, such as a flag or the sky."""
    points = np.vstack([pointer.points for pointer in pointers])
    points = points[state.owners[at_points(problem.sight.evidence.atoms.labels, points) - 1] == STUFF]
    if not len(points):
        return []
    division, proposals = divide(problem, state, regions, settings), []
    picked = set(at_points(division.regions, points).tolist())
    for whole in (whole for whole in division.wholes if picked & set(whole.regions)):
        if (
            whole.kind == "stuff" and not whole.name and whole.probability < _PLAIN
        ):  # clutter, in which the point is on some one thing
            continue
        log_odds = np.where(np.isin(division.regions, whole.regions), -ABSENT, ABSENT).astype(np.float32)
        proposals.append(Proposal("stretch", Mask(np.array([0.0, 0, 1, 1]), log_odds), quality=0.0))
    return proposals


def _patch(sight: Sight, place: np.ndarray) -> int:
    rows, columns = sight.heads.thing.shape
    return int(place[1] * rows) * columns + int(place[0] * columns)


def _at(mask: Mask, places: np.ndarray) -> np.ndarray:
    within = (places - mask.window[:2]) / (mask.window[2:] - mask.window[:2])
    values = at_points(mask.log_odds, within * mask.log_odds.shape[::-1] - 0.5)
    return np.where(((within >= 0) & (within <= 1)).all(1), values, ABSENT)


def _chosen(sight: Sight, odds: np.ndarray, state: State, pointer: Pointer, new: list[int]) -> list[int]:
    """For each point, the likeliest proposal that has it and none of the points outside."""
    if pointer.box is not None:
        return new
    atoms = sight.evidence.atoms.labels
    places, outside = ((points + 0.5) / atoms.shape[::-1] for points in (pointer.points, pointer.outside))
    sureness = np.array([_at(one.mask, places) for one in sight.proposals]).clip(max=2)
    wrong = np.array([(_at(one.mask, outside) > 0).sum() for one in sight.proposals])
    smallness = np.log(_AMPLE / (sight.covers @ sight.evidence.shares + 1e-6)).clip(0)
    quality = np.array([one.quality for one in sight.proposals])
    scores = (
        (odds + _QUALITY * quality - _WRONG_SIDE * wrong - _TINY * smallness)[:, None]
        + _AT_POINT * sureness
        - _CERTAIN * (sureness < -1.5)
    )
    for index, (owner, own) in enumerate(
        zip(state.owners[at_points(atoms, pointer.points) - 1], np.reshape(new, (len(places), -1)), strict=True)
    ):
        scores[owner, index] += _LIVING * (owner >= 0)
        scores[own, index] = np.maximum(scores[own, index], -_CERTAIN / 2) + _FOR_THE_POINT
    return sorted(set(scores.argmax(0).tolist()))


def _mask_of(sight: Sight, pointer: Pointer, chosen: list[int]) -> Mask:
    """The union of the chosen masks, without what lies beyond the box, or is more akin to a point outside."""
    size, masks = np.array(sight.evidence.atoms.labels.shape[::-1]), [sight.proposals[index].mask for index in chosen]
    places, outside = (pointer.points + 0.5) / size, (pointer.outside + 0.5) / size
    wrong = outside[np.max([_at(mask, outside) for mask in masks], 0) > 0]
    if len(masks) == 1 and not len(wrong) and pointer.box is None:
        return masks[0]
    grid = np.maximum(np.rint(size * min((_GRID / size.prod()) ** 0.5, 1)), 1).astype(int)
    shape = int(grid[1]), int(grid[0])
    union = np.max([mask.whole(shape) for mask in masks], 0)

    def kinship(places: np.ndarray) -> np.ndarray:
        maps = [
            cv2.resize(sight.heads.affinity[_patch(sight, place)], shape[::-1]) - _NEARNESS * distances(place[None] * grid, shape)
            for place in places
        ]
        return np.max(maps, 0) if maps else np.zeros(shape, np.float32)

    if len(wrong):
        union = np.minimum(union, 2 * (kinship(places) - kinship(wrong)))
    return Mask(np.array([0.0, 0, 1, 1]), np.where(pointer.window(shape), union, ABSENT).astype(np.float32))


def _namesake(sight: Sight, chosen: list[int]) -> Proposal:
    """The proposal whose name a hinted thing inherits: the surest that is much like the largest of those chosen."""
    held = (sight.covers > 0.5) * sight.evidence.shares
    main = max(chosen, key=lambda index: held[index].sum())
    common = held @ (sight.covers[main] > 0.5)
    alike = np.flatnonzero(common >= _SAME_BOX * (held.sum(1) + held[main].sum() - common))
    return max((sight.proposals[index] for index in alike), key=lambda one: one.name_chance)


def follow(
    rng: np.random.Generator,
    problem: Problem,
    best: Reading,
    regions: np.ndarray,
    pointers: Sequence[Pointer],
    objects: Sequence[Object],
    settings: ThingSettings,
) -> tuple[Problem, Reading]:
    """The problem with the hinted things as its last proposals, and its best reading. Things that they do not touch stay."""
    wider, new = _candidates(problem.sight.with_proposals(_stretches(problem, best.state, regions, pointers, settings)), pointers)
    odds = log_odds(wider.proposals, wider.covers, wider.evidence) + [
        _STRETCH * (one.origin == "stretch") for one in wider.proposals
    ]
    choices = [_chosen(wider, odds, best.state, pointer, own) for pointer, own in zip(pointers, new, strict=True)]
    hinted = [
        replace(_namesake(wider, chosen), origin="hint", mask=_mask_of(wider, pointer, chosen))
        for pointer, chosen in zip(pointers, choices, strict=True)
    ]
    count, sight = len(problem.odds), problem.sight.with_proposals(hinted)

    # A chosen proposal gives way to the hint that took it over, unless much of it was cut off and needs an owner still.
    under = sight.covers[count:].max(0)
    shares = (sight.covers * under) @ sight.evidence.shares / (sight.covers @ sight.evidence.shares + 1e-9)
    taken = [index for chosen in choices for index in chosen if index < count and shares[index] > 0.6]
    odds = np.r_[problem.odds, np.full(len(hinted), _CERTAIN)]
    odds[taken] = -_CERTAIN
    followed = problem_of(sight, objects, settings, odds)

    alive = np.r_[best.state.alive, np.ones(len(hinted), bool)] & (odds > -_CERTAIN)
    touched, start = sight.covers[[*taken, *range(count, len(odds))]].max(0) > 0.1, moves.settled(followed.posterior, alive)
    start.owners[~touched] = best.state.owners[~touched]
    exchanges, contested = followed.offers
    near = np.r_[shares > _TOUCHED, True][exchanges].all(1)
    offers = moves.Offers(np.ascontiguousarray(exchanges[near]), contested[touched[contested]])
    return replace(followed, offers=offers), anneal(rng, followed.posterior, offers, start, settings.steps // 4)[0]
