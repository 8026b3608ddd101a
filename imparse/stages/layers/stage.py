"""The 2.1D sketch (Zhu and Wu, 6.1 to 6.3): which regions are one surface, which lie in front, and what they hide."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from imparse.document.curves import Curves
from imparse.document.layers import Layers, Reading, Surface
from imparse.document.objects import Object
from imparse.geometry.polylines import box_around
from imparse.image import Image, resized
from imparse.mcmc.sampling import chain_record
from imparse.stages.cues.stage import Cues
from imparse.stages.features.readings import Nearness

from .completion import complete_surfaces
from .energy import energy
from .evidence import OrderCues
from .field import IN_FRONT, MOVES, State, flat_state
from .order import Order, partial_order
from .overlays import place_overlays
from .scene import Scene, build_scene
from .search import other_states, search
from .settings import LayerSettings
from .units import Unit, unit_labels


def find_layers(
    image: Image,
    cues: Cues,
    labels: np.ndarray,
    settings: LayerSettings,
    rng: np.random.Generator,
    *,
    units: Sequence[Unit] | None = None,
    nearness: Nearness | None = None,
    disparity: np.ndarray | None = None,
    fronts: np.ndarray | None = None,
    curves: Curves | None = None,
    objects: list[Object] | None = None,
) -> Layers:
    """Order and complete the regions in `labels`, whose ids are positive; 0 is transparent.

    One id may lie in several pieces. With `units`, each of those is one surface; without, the field unites regions itself.
    `disparity`, if there is a right view, outweighs the other evidence of order, and the learned `nearness` adds to it.
    """
    if not labels.any():
        return Layers(surfaces=[], occludes=[])
    seen = OrderCues(cues.figure, disparity, nearness, fronts=np.zeros((0, 2, 2)) if fronts is None else fronts)
    scene = build_scene(image.rgb, unit_labels(labels, units) if units else labels, seen, settings, units)
    depths = _mean_depths(scene, nearness.log_disparity if nearness and disparity is None else disparity)
    tally = np.zeros((len(MOVES), 2), np.int64)
    best, samples = search(rng, scene.field, settings.sweeps, tally)
    lowest, order = energy(scene.field, best), _order(scene, best, samples, settings.certainty, depths)
    alternatives = []
    for state, around in other_states(rng, scene, best, samples, settings):
        other = _order(scene, state, around, settings.certainty, depths)
        rise = energy(scene.field, state) - lowest
        alternatives.append(Reading(surfaces=_surfaces(scene, state, other, units), occludes=other.occludes, energy=rise))
    marks = {curve for unit in units or [] if unit.thing for curve in unit.thing.marks}
    free = curves and replace(curves, curves=[curve for curve in curves.curves if curve.id not in marks])
    return Layers(
        surfaces=_surfaces(scene, best, order, units),
        occludes=order.occludes,
        overlays=place_overlays(_visible(scene, order), order.ranks, cues.ridge, free, objects),
        alternatives=alternatives,
        chain=chain_record(MOVES, tally, energy(scene.field, flat_state(scene.field)), lowest),
    )


def united_regions(
    image: Image, cues: Cues, labels: np.ndarray, settings: LayerSettings, rng: np.random.Generator
) -> list[list[int]]:
    """The regions that the field joins behind whatever parts them, without the cost of completing them."""
    if not labels.any():
        return []
    scene = build_scene(image.rgb, labels, OrderCues(cues.figure), replace(settings, count=0))
    best, samples = search(rng, scene.field, settings.sweeps, np.zeros((len(MOVES), 2), np.int64))
    return [regions for regions in _members(scene, _order(scene, best, samples, settings.certainty, None)) if regions]


def _mean_depths(scene: Scene, nearness: np.ndarray | None) -> np.ndarray | None:
    if nearness is None:
        return None
    nodes = scene.contours.nodes + 1
    values = np.nan_to_num(resized(nearness, (nodes.shape[1], nodes.shape[0])))
    return np.bincount(nodes.ravel(), values.ravel())[1:] / np.bincount(nodes.ravel())[1:]


def _order(scene: Scene, state: State, samples: np.ndarray, certainty: float, depths: np.ndarray | None) -> Order:
    links, grounds = scene.links, scene.grounds
    dissolved = grounds[state.layers[grounds[:, 0]] == state.layers[grounds[:, 1]]]
    covers = links.rules[state.chosen[links.rules[:, 0]] & (links.rules[:, 3] == IN_FRONT), 1:3]
    unions, contacts = np.vstack([links.regions[state.chosen[:-1]], dissolved]), np.vstack([scene.contacts, covers])
    return partial_order(state.layers, unions, contacts, samples, certainty, depths)


def _visible(scene: Scene, order: Order) -> np.ndarray:
    return np.r_[order.surfaces + 1, 0].astype(np.int32)[scene.contours.nodes]


def _members(scene: Scene, order: Order) -> list[list[int]]:
    """The labels that make up each surface."""
    members: list[list[int]] = [[] for _ in order.ranks]
    for label, surface in zip(scene.ids.tolist(), order.surfaces.tolist(), strict=False):
        members[surface].append(label)
    return members


def _surfaces(scene: Scene, state: State, order: Order, units: Sequence[Unit] | None) -> list[Surface]:
    ends, looks = scene.links.ends[state.chosen[:-1]], scene.looks
    areas = np.bincount(order.surfaces, looks.areas)
    colours = np.stack([np.bincount(order.surfaces, looks.areas * plane) / areas for plane in looks.colours.T], 1)
    joins = None if scene.is_photo else dict((ends[ends[:, 0] >= 0] // 2).tolist())
    outlines = complete_surfaces(scene.contours, order, joins, areas, order.surfaces[scene.stuff].tolist())
    visible, sides = np.bincount(_visible(scene, order).ravel())[1:], defaultdict(list)
    for node, course in zip(scene.contours.region.tolist(), scene.contours.courses, strict=True):
        sides[int(order.surfaces[node])].append(course)
    surfaces = []
    for index, (labels, (rings, hidden)) in enumerate(zip(_members(scene, order), outlines, strict=True)):
        unit = units[labels[0] - 1] if units and labels else Unit(labels)
        surface = Surface(
            id=index + 1,
            regions=unit.regions,
            rank=int(order.ranks[index]),
            outline=rings,
            colour=colours[index].round().clip(0, 255).astype(int),
            hidden=hidden,
            thing=unit.thing.id if unit.thing else None,
            box=box_around(sides[index]),
            area=int(visible[index]),
        )
        surfaces.append(surface)
    return surfaces
