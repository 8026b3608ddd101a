"""The energy of a sketch, in bits against explaining the same pixels as texture (Zhu and Wu, equations 5.3 and 5.7).

    E = coding + smoothness + degree prior

`coding` sums the strokes' points. Each gains `fit_gain` from its profile, and `cue_gain` from the boundary cue that it accounts
for. A bridge's points have paid for their gap and their elastica instead.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from imparse.stages.cues.stage import OBJECT_AREA

from .settings import SketchSettings

if TYPE_CHECKING:
    from .graph import Graph

_LENGTH_COSTS = np.array([1.0, 1.0, 2.0])  # by kind, relative to an edge


@dataclass(frozen=True)
class Costs:
    """The settings, resolved for one level of detail and one size of image. Bits, unless stated otherwise."""

    fit_weight: float
    cue_weight: float
    noise: float
    clutter_weight: float
    stroke: float
    """What the pursuit asks of a stroke, before there is a prior. It stays low, since the operators may join short ones."""
    length: float
    gap: float
    nodes: np.ndarray
    """By the number of arms."""
    bend: float
    base: float
    texton: float
    zoom: float
    """How many times larger than in a small photo things may be expected to be."""

    @classmethod
    def of(cls, settings: SketchSettings, detail: float, pixels: int) -> Costs:
        """Less detail leaves the strokes with a strong boundary cue; a larger image asks for longer strokes."""
        coarse, zoom = 1 - 2 * detail, float(np.clip((pixels / OBJECT_AREA) ** 0.5, 0.5, 3))
        price = (3 if coarse > 0 else 2) ** coarse * zoom ** (0.5 + 0.5 * coarse)
        synthesis = 3**coarse * max(zoom, 1) ** (1 + coarse)
        nodes = [settings.blob_cost, settings.end_cost, settings.corner_cost, settings.junction_cost, settings.cross_cost]
        return cls(
            fit_weight=settings.fit_weight * 2 ** -(coarse + max(coarse, 0) ** 2),
            cue_weight=settings.cue_weight * 2 ** -max(coarse, 0),
            noise=settings.noise * 1.5**coarse,
            clutter_weight=settings.clutter_weight * 2**coarse,
            stroke=0.7 * settings.end_cost * min(price, 1),
            length=settings.length_cost * (2.6 if coarse > 0 else 1.5) ** coarse,
            gap=settings.gap_cost,
            nodes=price * np.array(nodes),
            bend=price * settings.bend_cost,
            base=settings.base_cost * synthesis,
            texton=settings.texton_cost * synthesis,
            zoom=zoom,
        )

    def texture_floor(self, clutter: np.ndarray) -> np.ndarray:
        """The variance that the local texture model has at least, given the clutter around."""
        return (self.noise**2 + self.clutter_weight * clutter**1.6).astype(np.float32)


def saving(explained: np.ndarray, unexplained: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """The bits that a profile saves on so many pixels, against Gaussian texture, given the variances that it parts."""
    return 0.5 * pixels * np.log2(1 + explained / unexplained)


def fit_gain(saved: np.ndarray, kind: np.ndarray, costs: Costs) -> np.ndarray:
    """For each point of a stroke: its tempered `saving`, less the cost of describing it."""
    return costs.fit_weight * saved - costs.length * _LENGTH_COSTS[kind]


def cue_gain(cue: np.ndarray, costs: Costs) -> np.ndarray:
    return costs.cue_weight * cue


def coding(graph: Graph) -> float:
    return float(-graph.gain[graph.degree > 0].sum())


def smoothness(graph: Graph) -> float:
    """The cost of sudden turns within strokes."""
    return float(graph.bend[_plain(graph)].sum())


def degree_prior(graph: Graph, costs: Costs) -> float:
    """The cost of each node by its number of arms. A stroke that leaves the image has none there."""
    nodes = (graph.degree > 0) & ~_plain(graph) & ~(graph.leaves & (graph.degree == 1))
    return float(costs.nodes[graph.degree[nodes]].sum())


def energy(graph: Graph, costs: Costs) -> float:
    return coding(graph) + smoothness(graph) + degree_prior(graph, costs)


def _plain(graph: Graph) -> np.ndarray:
    return (graph.degree == 2) & ~graph.corner
