"""The settings, resolved for one level of detail and one size of image."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imparse.stages.cues.stage import OBJECT_AREA

from .settings import SketchSettings


@dataclass(frozen=True)
class Costs:
    """Bits, unless stated otherwise. `SketchSettings` says what they mean."""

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
    zoom: float
    """How many times larger than in a small photo things may be expected to be."""

    @classmethod
    def of(cls, settings: SketchSettings, detail: float, pixels: int) -> Costs:
        """Less detail leaves the strokes with a strong boundary cue; a larger image asks for longer strokes."""
        coarse, zoom = 1 - 2 * detail, float(np.clip((pixels / OBJECT_AREA) ** 0.5, 0.5, 3))
        price = (3 if coarse > 0 else 2) ** coarse * zoom ** (0.5 + 0.5 * coarse)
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
            base=settings.base_cost * 3**coarse * max(zoom, 1) ** (1 + coarse),
            zoom=zoom,
        )

    def texture_floor(self, clutter: np.ndarray) -> np.ndarray:
        """The variance that the local texture model has at least, given the clutter around."""
        return (self.noise**2 + self.clutter_weight * clutter**1.6).astype(np.float32)
