"""Pictures of the regions: each one's model, how sure its borders are, and the alternatives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Literal

import numpy as np

from imparse.document.regions import Model, Region, RegionBorder
from imparse.geometry.borders import find_borders
from imparse.geometry.rasters import deepest_points, paint_labels
from imparse.pipeline.view import View

from . import canvas
from .canvas import Key

MODEL_COLOURS: dict[Model, canvas.Colour] = {
    "flat": canvas.YELLOW,
    "shading": canvas.SKY,
    "texture": canvas.GREEN,
    "histogram": canvas.PURPLE,
}
_SURE = 0.8


def _labels(view: View, regions: Sequence[Region]) -> np.ndarray:
    return paint_labels(view.frame.shape, [(region.id, region.outline) for region in regions])


def _filled(labels: np.ndarray, colours: dict[int, Sequence[int] | np.ndarray]) -> np.ndarray:
    table = np.full((max(colours, default=0) + 1, 3), 255, np.uint8)
    for number, colour in colours.items():
        table[number] = colour
    return table.take(labels, 0)


def _outline(picture: np.ndarray, labels: np.ndarray, borders: Sequence[RegionBorder] = ()) -> None:
    doubtful = {border.regions for border in borders if border.probability is not None and border.probability < _SURE}
    inner = [(tuple(sorted((b.left, b.right))) in doubtful, b.points) for b in find_borders(labels) if min(b.left, b.right) >= 0]
    width = canvas.pen(picture.shape)
    canvas.lines(picture, [points for _, points in inner], canvas.WHITE, width + 1)
    canvas.lines(picture, [points for doubt, points in inner if not doubt], canvas.INK, width)
    canvas.dashed(picture, [points for doubt, points in inner if doubt], canvas.INK, width)


def _model_keys(regions: Sequence[Region], mark: Literal["patch", "dot"]) -> list[Key]:
    counts = Counter(region.model for region in regions)
    return [Key(f"{model} ({counts[model]})", colour, mark) for model, colour in MODEL_COLOURS.items() if counts[model]]


def _in_own_colours(labels: np.ndarray, regions: Sequence[Region]) -> np.ndarray:
    picture = _filled(labels, {region.id: region.colour for region in regions})
    _outline(picture, labels)
    return picture


def regions_panel(view: View) -> tuple[np.ndarray, list[Key]]:
    """Each region in its mean colour, with a dot for its model wherever there is room."""
    regions, labels = view.working.regions or [], view.region_labels()
    picture, radius = _in_own_colours(labels, regions), 4 * canvas.pen(labels.shape)
    middles = deepest_points(labels)
    for region in regions:
        if (middle := middles.get(region.id)) and middle[2] > 1.5 * radius:
            canvas.dot(picture, middle, radius + 1, canvas.INK)
            canvas.dot(picture, middle, radius, MODEL_COLOURS[region.model])
    return picture, _model_keys(regions, "dot")


def draw_regions(view: View) -> np.ndarray:
    document, labels = view.working, view.region_labels()
    regions, borders = document.regions or [], document.partition.borders if document.partition else []
    tinted = canvas.faded(view.image.rgb, 0.62)
    canvas.blend(
        tinted, _filled(labels, {region.id: MODEL_COLOURS[region.model] for region in regions}), np.where(labels, 0.42, 1)
    )
    _outline(tinted, labels, borders)
    doubt = [Key(f"border with probability under {_SURE}", canvas.INK, "dashed")] * any(
        b.probability is not None for b in borders
    )
    means, keys = view.once(regions_panel)
    return canvas.beside(
        [
            canvas.captioned(means, f"Regions: {len(regions)}, in their mean colours", keys),
            canvas.captioned(tinted, "Their models and borders", _model_keys(regions, "patch") + doubt),
        ]
    )


def draw_alternatives(view: View) -> np.ndarray:
    partition = view.working.partition
    assert partition is not None
    readings = [("Best", partition.weight, view.working.regions or [])]
    readings += [(f"Alternative {i}", other.weight, other.regions) for i, other in enumerate(partition.alternatives or [], 1)]
    panels = [
        canvas.captioned(_in_own_colours(_labels(view, r), r), f"{name}: {len(r)} regions, weight {weight:.2f}")
        for name, weight, r in readings
    ]
    across = int(np.ceil(len(panels) ** 0.5))
    return canvas.above([canvas.beside(panels[i : i + across]) for i in range(0, len(panels), across)])
