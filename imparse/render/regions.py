"""Pictures of the regions: each one's model, how sure its borders are, and the alternatives."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from imparse.document.regions import Region, RegionBorder
from imparse.geometry.borders import find_borders
from imparse.geometry.rasters import paint_labels
from imparse.view import View

from . import canvas
from .canvas import Key

MODEL_COLOURS = {"flat": canvas.YELLOW, "shading": canvas.SKY, "texture": canvas.GREEN, "histogram": canvas.PURPLE}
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


def regions_panel(view: View) -> tuple[np.ndarray, list[Key]]:
    document = view.working
    regions, borders = document.regions or [], document.partition.borders if document.partition else []
    labels, picture = _labels(view, regions), canvas.faded(view.image.rgb, 0.62)
    canvas.blend(
        picture, _filled(labels, {region.id: MODEL_COLOURS[region.model] for region in regions}), np.where(labels, 0.42, 1)
    )
    _outline(picture, labels, borders)
    models = [region.model for region in regions]
    keys = [
        Key(f"{model} ({models.count(model)})", colour, "patch") for model, colour in MODEL_COLOURS.items() if model in models
    ]
    return picture, keys + [Key(f"border, p < {_SURE}", canvas.INK, "dashed")] * any(b.probability is not None for b in borders)


def _in_own_colours(view: View, regions: Sequence[Region]) -> np.ndarray:
    labels = _labels(view, regions)
    picture = _filled(labels, {region.id: region.colour for region in regions})
    _outline(picture, labels)
    return picture


def draw_regions(view: View) -> np.ndarray:
    picture, keys = view.once(regions_panel)
    regions = view.working.regions or []
    means = canvas.captioned(_in_own_colours(view, regions), f"Regions: {len(regions)}, in their mean colours")
    return canvas.beside([means, canvas.captioned(picture, "The model that explains each", keys)])


def draw_alternatives(view: View) -> np.ndarray:
    partition = view.working.partition
    assert partition is not None
    readings = [("Best", partition.weight, view.working.regions or [])]
    readings += [(f"Alternative {i}", other.weight, other.regions) for i, other in enumerate(partition.alternatives or [], 1)]
    panels = [
        canvas.captioned(_in_own_colours(view, r), f"{name}: {len(r)} regions, weight {weight:.2f}")
        for name, weight, r in readings
    ]
    across = int(np.ceil(len(panels) ** 0.5))
    return canvas.above([canvas.beside(panels[i : i + across]) for i in range(0, len(panels), across)])
