"""The 2.1D sketch (Zhu and Wu, 6.1 to 6.3): which regions are one surface, which lie in front, and what they hide."""

from __future__ import annotations

import numpy as np

from imparse.document.curves import Curves
from imparse.document.layers import Layers, Reading, Surface
from imparse.document.objects import Object
from imparse.image import Image
from imparse.mcmc.sampling import chain_record
from imparse.stages.cues.stage import Cues

from .completion import complete_surfaces
from .field import IN_FRONT, MOVES, State, energy, flat_state
from .order import Order, partial_order
from .overlays import place_overlays
from .scene import Scene, build_scene
from .search import other_states, search
from .settings import LayerSettings


def find_layers(
    image: Image,
    cues: Cues,
    labels: np.ndarray,
    settings: LayerSettings,
    rng: np.random.Generator,
    *,
    disparity: np.ndarray | None = None,
    curves: Curves | None = None,
    objects: list[Object] | None = None,
) -> Layers:
    """Order and complete the regions in `labels`, whose ids are positive; 0 is transparent.

    One id may lie in several pieces. `disparity`, if there is a right view, outweighs the other evidence of order.
    """
    if not labels.any():
        return Layers(surfaces=[], occludes=[])
    scene = build_scene(image.rgb, labels, cues.figure, disparity, settings)
    tally = np.zeros((len(MOVES), 2), np.int64)
    best, samples = search(rng, scene.field, settings.sweeps, tally)
    lowest, order = energy(scene.field, best), _order(scene, best, samples, settings.certainty)
    alternatives = []
    for state, around in other_states(rng, scene, best, samples, settings):
        other = _order(scene, state, around, settings.certainty)
        rise = energy(scene.field, state) - lowest
        alternatives.append(Reading(surfaces=_surfaces(scene, state, other), occludes=other.occludes, energy=rise))
    visible = np.r_[order.surfaces + 1, 0].astype(np.int32)[scene.contours.nodes]
    return Layers(
        surfaces=_surfaces(scene, best, order),
        occludes=order.occludes,
        overlays=place_overlays(visible, order.ranks, cues.ridge, curves, objects),
        alternatives=alternatives,
        chain=chain_record(MOVES, tally, energy(scene.field, flat_state(scene.field)), lowest),
    )


def _order(scene: Scene, state: State, samples: np.ndarray, certainty: float) -> Order:
    links, grounds = scene.links, scene.grounds
    dissolved = grounds[state.layers[grounds[:, 0]] == state.layers[grounds[:, 1]]]
    covers = links.rules[state.chosen[links.rules[:, 0]] & (links.rules[:, 3] == IN_FRONT), 1:3]
    unions, contacts = np.vstack([links.regions[state.chosen[:-1]], dissolved]), np.vstack([scene.borders.pairs, covers])
    return partial_order(state.layers, unions, contacts, samples, certainty)


def _surfaces(scene: Scene, state: State, order: Order) -> list[Surface]:
    ends, looks = scene.links.ends[state.chosen[:-1]], scene.looks
    areas = np.bincount(order.surfaces, looks.areas)
    colours = np.stack([np.bincount(order.surfaces, looks.areas * plane) / areas for plane in looks.colours.T], 1)
    outlines = complete_surfaces(scene.contours, order, dict((ends[ends[:, 0] >= 0] // 2).tolist()), areas)
    regions: list[list[int]] = [[] for _ in areas]
    for region, surface in zip(scene.ids.tolist(), order.surfaces.tolist(), strict=False):
        regions[surface].append(region)
    return [
        Surface(id=i + 1, regions=regions[i], rank=int(order.ranks[i]), outline=rings, hidden=hidden, colour=colour)
        for i, ((rings, hidden), colour) in enumerate(zip(outlines, colours.round().clip(0, 255).astype(int), strict=True))
    ]
