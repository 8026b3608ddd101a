"""Relative depth from the order of the layers, contact with the ground, perspective and shading."""

from __future__ import annotations

import numpy as np

from imparse.document.layers import Layers
from imparse.document.sketch import Sketch
from imparse.image import Image
from imparse.stages.cues.stage import Cues

from .evidence import HORIZON, Evidence, between, gather, neighbours
from .settings import MonocularSettings
from .springs import Springs, settle, spread


def from_layers(
    image: Image, cues: Cues, sketch: Sketch, layers: Layers, surfaces: np.ndarray, settings: MonocularSettings
) -> np.ndarray:
    """Nearness as float32, from 0 at the farthest place and on transparent pixels to 1 at the nearest."""
    surfaces = np.ascontiguousarray(surfaces, np.int32)
    evidence = gather(image, cues, sketch, layers, surfaces)
    field = nearness_field(evidence, settings)
    nearness = spread(field, evidence.owners, surfaces)
    shown = nearness[image.opaque]
    if not shown.size or np.ptp(shown) < 1e-6:
        return image.opaque * np.float32(0.5)
    return (nearness - shown.min()) / np.ptp(shown) * image.opaque


def nearness_field(evidence: Evidence, settings: MonocularSettings) -> np.ndarray:
    """The least energy of springs between neighbouring cells, each at rest at the rise that the evidence expects."""
    rows, columns = evidence.owners.shape
    y, x = (np.indices((rows, columns)) + 0.5) / np.array([rows, columns])[:, None, None]
    cells, springs = np.arange(rows * columns).reshape(rows, columns), []
    for axis, slope in enumerate(_slopes(evidence, x, y, settings)):
        first, second = neighbours(evidence.owners)[axis]
        order, figure = evidence.order[axis], evidence.figure[axis]
        step = settings.order_step * order + settings.figure_step * figure
        weight = np.where(first == second, 1, settings.border_weight) / (1 + settings.edge_slack * evidence.edges[axis])
        if axis == 1:
            # What is in front of the thing below it stands on it, and is as near as the place where it stands.
            step = settings.order_step * order.clip(0) + settings.figure_step * figure.clip(0)
            weight = np.where(order < 0, settings.contact_weight, weight)
        shown = (first > 0) & (second > 0)
        springs.append(Springs(*neighbours(cells)[axis], between(slope, axis) + step, weight * shown))
    return settle(springs, y, settings.anchor) + settings.subject * evidence.distinctness


def _slopes(evidence: Evidence, x: np.ndarray, y: np.ndarray, settings: MonocularSettings) -> tuple[np.ndarray, np.ndarray]:
    """The rise in nearness from cell to cell within a surface, across and down."""
    across = evidence.built * (settings.perspective * evidence.receding + settings.enclosure * (x - 0.5))
    lying = settings.ground * (evidence.lowness + y - HORIZON).clip(0) + settings.relief * evidence.brightness
    down = (
        settings.lean
        + lying
        - settings.uprightness * evidence.plumb
        + settings.ceiling * evidence.built * (y - HORIZON).clip(max=0)
    )
    return across / x.shape[1], down / x.shape[0]
