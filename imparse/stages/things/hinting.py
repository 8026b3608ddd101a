"""Hints as evidence in the posterior: each becomes a proposal that must live, and the rest is inferred again around it."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from imparse.document.objects import Object
from imparse.geometry.rasters import at_points

from . import moves
from .chain import Reading, anneal
from .energy import STUFF, State
from .heads import ABSENT, EVERYWHERE, Mask, chance
from .pointing import Pointer, distances
from .problem import Problem, Sight, problem_of
from .prompts import NO_QUERY, Prompt
from .proposals import Proposal, asked, box_at, likeliest
from .settings import ThingSettings
from .wholes import divide

_CERTAIN = 1000.0  # nats
_GRID = 60_000  # pixels on which masks are joined and cut
# What a mask's signs add to the IoU that is expected of it. Set on clicks at the things of the photos that were kept aside.
_CHOOSING = {"quality": 0.25, "name": 0.1, "wrong side": -0.14, "at the point": 0.087, "agreement": 0.3}
_HAS_POINT, _VOUCHED = -1.5, 0.9  # log odds: the least at a point for a mask to be tried, and what a hint adds to all of it
_LOOSENESS = (0.0, 1.5, 3.5)  # added to the log odds of the mask at a point, for boxes from tight to wide
_FAINT, _MOST_QUERIES = 0.02, 4  # of the detector's boxes that hold a point
_PLAIN = 0.9  # a whole stretch is offered if it is this surely no heap of things
_SAME_BOX = 0.7  # the IoU at which a hinted box takes a detected one's name
_NEARNESS = 12.0  # the log odds that a picture's side of distance is worth against the trunk's affinity, in cutting a mask
_ALIKE, _TAKEN = 0.3, 0.55  # a proposal is of a hinted thing from this IoU with it, if this share of it lies under the hints
_TOUCHED = 0.15  # the share of a proposal under the hinted masks at which it is judged again


def _prompts(sight: Sight, pointer: Pointer) -> list[list[Prompt]]:
    """For a hinted box, itself. Else, for each point, boxes from tight to wide around it, and the detector's that hold it."""
    heads, size = sight.heads, np.array(sight.evidence.atoms.labels.shape[::-1])
    places, outside = (pointer.points + 0.5) / size, (pointer.outside + 0.5) / size
    if pointer.box is not None:
        return [[Prompt(pointer.box, NO_QUERY, places, outside)]]
    prompts = []
    for place in places:
        boxes = [(box_at(heads, _patch(sight, place), looseness), NO_QUERY) for looseness in _LOOSENESS]
        holding = ((heads.queries.boxes[:, :2] < place) & (place < heads.queries.boxes[:, 2:])).all(1)
        boxes += [(heads.queries.boxes[query], query) for query in likeliest(heads.queries, holding, _FAINT)[:_MOST_QUERIES]]
        prompts.append([Prompt(box, query, place[None], outside) for box, query in boxes])
    return prompts


def _candidates(sight: Sight, pointers: Sequence[Pointer]) -> tuple[Sight, list[list[list[int]]]]:
    """The sight with new proposals, and their numbers for each point of each hint."""
    prompts, numbers = [_prompts(sight, pointer) for pointer in pointers], itertools.count(len(sight.proposals))
    new = [[[next(numbers) for _ in group] for group in groups] for groups in prompts]
    return sight.with_proposals(
        asked(sight.heads, [one for groups in prompts for group in groups for one in group], "patch")
    ), new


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
        proposals.append(Proposal("stretch", Mask(EVERYWHERE, log_odds), quality=0.0))
    return proposals


def _patch(sight: Sight, place: np.ndarray) -> int:
    rows, columns = sight.heads.thing.shape
    return int(place[1] * rows) * columns + int(place[0] * columns)


def _at(mask: Mask, places: np.ndarray) -> np.ndarray:
    within = (places - mask.window[:2]) / (mask.window[2:] - mask.window[:2])
    values = at_points(mask.log_odds, within * mask.log_odds.shape[::-1] - 0.5)
    return np.where(((within >= 0) & (within <= 1)).all(1), values, ABSENT)


def _chosen(sight: Sight, old: int, pointer: Pointer, new: list[list[int]]) -> list[int]:
    """For each point, the likeliest of its own proposals and of those among the first `old` that have it."""
    if pointer.box is not None:
        return new[0]
    atoms, inside = sight.evidence.atoms.labels, sight.covers > 0.5
    places, outside = ((points + 0.5) / atoms.shape[::-1] for points in (pointer.points, pointer.outside))
    sureness = np.array([_at(one.mask, places) for one in sight.proposals])
    chosen = set()
    for index, own in enumerate(new):
        rivals = np.r_[np.flatnonzero(sureness[:old, index] > _HAS_POINT), own]
        proposals, common = [sight.proposals[one] for one in rivals], (inside[rivals] * sight.evidence.shares) @ inside[rivals].T
        signs = {
            "quality": [chance(one.quality) for one in proposals],
            "name": [one.name_chance for one in proposals],
            "wrong side": [min((_at(one.mask, outside) > 0).sum(), 2) for one in proposals],
            "at the point": sureness[rivals, index].clip(-3, 4),
            "agreement": (common / (common.diagonal() + common.diagonal()[:, None] - common + 1e-9)).mean(1),
        }
        chosen.add(int(rivals[np.dot(list(_CHOOSING.values()), [signs[name] for name in _CHOOSING]).argmax()]))
    return sorted(chosen)


def _mask_of(sight: Sight, pointer: Pointer, chosen: list[int]) -> Mask:
    """The union of the chosen masks, without what lies beyond the box, or is more akin to a point outside."""
    size, masks = np.array(sight.evidence.atoms.labels.shape[::-1]), [sight.proposals[index].mask for index in chosen]
    places, outside = (pointer.points + 0.5) / size, (pointer.outside + 0.5) / size
    masks = [Mask(mask.window, mask.log_odds + np.float32(_VOUCHED)) for mask in masks]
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
    return Mask(EVERYWHERE, np.where(pointer.window(shape), union, ABSENT).astype(np.float32))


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
    old = len(wider.proposals) - sum(len(group) for groups in new for group in groups)
    choices = [_chosen(wider, old, pointer, own) for pointer, own in zip(pointers, new, strict=True)]
    hinted = [
        replace(_namesake(wider, chosen), origin="hint", mask=_mask_of(wider, pointer, chosen))
        for pointer, chosen in zip(pointers, choices, strict=True)
    ]
    count, sight = len(problem.odds), problem.sight.with_proposals(hinted)

    # A proposal gives way to the hint that took it over, unless much of it was cut off and needs an owner still.
    under = sight.covers[count:].max(0)
    shares = (sight.covers * under) @ sight.evidence.shares / (sight.covers @ sight.evidence.shares + 1e-9)
    sizes = sight.covers @ sight.evidence.shares
    common = (sight.covers[:count] * sight.evidence.shares) @ sight.covers[count:].T
    alike = (common > _ALIKE * (sizes[:count, None] + sizes[count:] - common)).any(1)
    taken = np.flatnonzero((alike | np.isin(np.arange(count), np.concatenate(choices))) & (shares[:count] > _TAKEN))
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
