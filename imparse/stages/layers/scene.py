"""The field of one picture, with the measurements that it is built from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from imparse.geometry.rasters import fill

from .contours import Contours, trace_contours
from .cutouts import window_around
from .evidence import Borders, OrderCues, order_costs, read_borders
from .field import FORBIDDEN, Field, build_field
from .fronts import front_edges
from .illusions import Illusion, propose_illusions
from .links import NO_LINKS, Links, propose_links
from .looks import Looks, measure_looks
from .settings import LayerSettings
from .units import Unit

_BACKGROUND = 100.0  # nats against the background of a counted set of layers being anywhere but behind


@dataclass(frozen=True)
class Scene:
    ids: np.ndarray
    """The id of each region node. The nodes of illusory surfaces come after these."""
    grounds: np.ndarray
    """(illusions, 2): each illusory node, and the node that it was cut from and rejoins if they lie level."""
    contours: Contours
    looks: Looks
    borders: Borders
    contacts: np.ndarray
    """The pairs that share a border, and then those that the user has ordered."""
    links: Links
    field: Field
    is_photo: bool
    stuff: list[int]
    """The nodes of a photo that have no shape of their own."""


def build_scene(
    rgb: np.ndarray, labels: np.ndarray, seen: OrderCues, settings: LayerSettings, units: Sequence[Unit] | None = None
) -> Scene:
    """`labels` holds at least one region. If there are `units`, it holds their numbers, and none may unite with another."""
    present = np.zeros(labels.max() + 1, bool)
    present[labels], present[0] = True, False
    ids = np.flatnonzero(present)
    contours = trace_contours((present.cumsum(dtype=np.int32) - 1)[labels])
    illusions = _cut_out(contours.nodes, [] if settings.count or seen.nearness else propose_illusions(contours), len(ids))
    contours = trace_contours(contours.nodes) if illusions else contours
    count = len(ids) + len(illusions)
    looks = measure_looks(rgb, contours.nodes, count, contours.unit)
    present_units = [units[number - 1] for number in ids.tolist()] if units else []
    borders = read_borders(contours, looks, replace(seen, standings=[unit.standing for unit in present_units]))
    costs = order_costs(borders, settings)
    for node in (node for node, unit in enumerate(present_units) if unit.is_background):
        costs[borders.pairs[:, 0] == node] = 0, _BACKGROUND, _BACKGROUND
        costs[borders.pairs[:, 1] == node] = _BACKGROUND, _BACKGROUND, 0
    for node, illusion in enumerate(illusions, len(ids)):
        # The cues did not see this surface, so only the contours that it lets one complete can pay for it.
        costs[borders.pairs[:, 1] == node] = 0
        costs[(borders.pairs == (illusion.ground, node)).all(1)] = settings.illusion * illusion.gaps, 0, FORBIDDEN
    is_photo = seen.nearness is not None
    stuff = [node for node, unit in enumerate(present_units) if is_photo and unit.is_shapeless]
    links = NO_LINKS if is_photo and units else propose_links(contours, looks, borders, settings, may_unite=units is None)
    hinted, binding = front_edges(contours.nodes, seen.fronts)
    pairs, costs = np.vstack([borders.pairs, hinted]), np.vstack([costs, binding])
    field = build_field(count, (pairs, costs), (links.ends, links.costs, links.rules), settings.layer, settings.most_layers)
    grounds = np.array([(node, illusion.ground) for node, illusion in enumerate(illusions, len(ids))], int).reshape(-1, 2)
    return Scene(ids, grounds, contours, looks, borders, pairs, links, field, is_photo, stuff)


def _cut_out(nodes: np.ndarray, illusions: list[Illusion], count: int) -> list[Illusion]:
    """Give each illusion a new node, in place, and return those that found room."""
    kept: list[Illusion] = []
    for illusion in illusions:
        place, corner = window_around([illusion.ring])
        window = nodes[place]
        inside = fill(window.shape, [illusion.ring - corner])
        ground = window == illusion.ground
        if (inside & ground).sum() > 0.9 * inside.sum():
            # Slivers of ground between the ring and a notch would keep the two apart.
            rest = cv2.morphologyEx((ground & ~inside).view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3))) > 0
            window[ground & ~rest & (cv2.dilate(inside.view(np.uint8), None, iterations=2) > 0)] = count + len(kept)
            kept.append(illusion)
    return kept
