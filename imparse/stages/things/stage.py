"""Whole things by data-driven Markov chain Monte Carlo over competing proposals (Yuille and Kersten)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as replace_fields

import numpy as np
from msgspec.structs import replace

from imparse.document.curves import Curves
from imparse.document.objects import Object
from imparse.document.regions import Partition, Region, RegionBorder
from imparse.document.things import Scene, Thing, ThingReading
from imparse.errors import InputError
from imparse.geometry.graphs import contacts
from imparse.image import Image
from imparse.stages.regions.stage import describe_numbered

from .chain import anneal, greedy, other_readings
from .context import judge_faces, with_marks
from .describing import describe_things
from .found_templates import template_proposals
from .geometry import shapes_of
from .hinting import follow
from .pointing import Pointer
from .problem import Sight, problem_of
from .settings import ThingSettings
from .shape_hints import follow_in_shapes
from .wholes import Division, divide


@dataclass(frozen=True)
class Things:
    things: list[Thing]
    scene: Scene
    regions: list[Region]
    """Cut along the things' outlines."""
    partition: Partition | None
    objects: list[Object]
    """With the gains that their context leaves them."""


def find_things(
    image: Image,
    sight: Sight,
    regions: np.ndarray,
    partition: Partition,
    settings: ThingSettings,
    rng: np.random.Generator,
    *,
    objects: Sequence[Object] = (),
    curves: Curves | None = None,
    pointers: Sequence[Pointer] = (),
) -> Things:
    """Give each pixel of a photo to one thing or one stretch of stuff. `regions` holds the ids of the regions stage's."""
    sight = sight.with_proposals(template_proposals(sight.heads, objects, image.shape))
    problem = problem_of(sight, objects, settings)
    best, chain = anneal(rng, problem.posterior, problem.offers, greedy(problem.posterior), settings.steps)
    if pointers:
        problem, best = follow(rng, problem, best, regions, pointers, objects, settings)
    division = divide(problem, best.state, regions, settings, pointers)
    things, cut = _described(image, division)
    alternatives = [
        ThingReading(*_described(image, divide(problem, other.state, regions, settings, pointers)), other.energy - best.energy)
        for other in other_readings(problem.posterior, problem.offers, best, settings.alternatives)
    ]
    return Things(
        things=with_marks(things, division.regions, curves),
        scene=Scene(source="networks", chain=replace(chain, steps=settings.steps), alternatives=alternatives),
        regions=cut,
        partition=replace(partition, borders=_borders(division, things, partition)),
        objects=judge_faces(objects, sight.proposals, sight.covers, sight.evidence.atoms.labels, settings.lone_face),
    )


def find_shapes(
    image: Image,
    groups: Sequence[list[int]],
    labels: np.ndarray,
    regions: list[Region],
    partition: Partition | None,
    pointers: Sequence[Pointer] = (),
) -> Things:
    """Each group of regions as a thing. Without a `partition`, the regions are the user's, and no hint may cut them."""
    wholes, scene = shapes_of(groups, labels, regions, partition), Scene(source="geometry" if partition else "labels")
    if not pointers:
        return Things(describe_things(wholes, regions), scene, regions, partition, [])
    division = follow_in_shapes(wholes, labels, pointers)
    if partition:
        things, regions = _described(image, division)
        return Things(things, scene, regions, replace(partition, borders=_borders(division, things, partition)), [])
    wholes = [
        replace_fields(whole, regions=np.unique(division.origins[np.array(whole.regions, int) - 1]).tolist())
        for whole in division.wholes
    ]
    if sum(len(whole.regions) for whole in wholes) != len(regions):
        raise InputError("the hints would cut a region of your label image; part it there instead")
    return Things(describe_things(wholes, regions), scene, regions, None, [])


def _described(image: Image, division: Division) -> tuple[list[Thing], list[Region]]:
    regions = describe_numbered(image, division.regions)
    return describe_things(division.wholes, regions), regions


def _borders(division: Division, things: list[Thing], partition: Partition) -> list[RegionBorder]:
    """A border is as sure as the regions' chain was of it, or as the surer of the things that it parts."""
    sampled = {border.regions: border.probability for border in partition.borders}
    owners = {region: thing for thing in things for region in thing.regions}
    pairs, _, edge_of = contacts(division.regions)
    borders = []
    for (a, b), length in zip(pairs.tolist(), np.bincount(edge_of).tolist(), strict=True):
        chances = [sampled.get(tuple(sorted(division.origins[[a - 1, b - 1]].tolist())))]
        chances += [owner.probability for owner in (owners[a], owners[b]) if owner.kind == "thing" and owners[a] is not owners[b]]
        borders.append(
            RegionBorder(regions=(a, b), length=length, probability=max((c for c in chances if c is not None), default=None))
        )
    return borders
