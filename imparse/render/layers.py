"""The 2.1D sketch: the surfaces coloured by nearness, their Hasse diagram, and the stack pulled apart."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from imparse.document.layers import Layers, Reading, Surface
from imparse.geometry.borders import find_borders
from imparse.geometry.rasters import deepest_points
from imparse.pipeline.view import View
from imparse.stages.layers.cutouts import visible_surfaces

from . import canvas
from .canvas import GREY, INK, VERMILION, WHITE, Key
from .layers_hasse import badge, draw_hasse, rank_colours
from .layers_stack import draw_stack, hidden_contours

_MOST_NAMED, _MOST_DASHED = 16, 200
_SMALLEST = 240  # pixels; a diagram needs this much room however small the image


def layers_panel(view: View) -> tuple[np.ndarray, list[Key]]:
    layers = _layers(view)
    return _panel(view, layers.surfaces, view.seen_surfaces())


def draw_layers(view: View) -> np.ndarray:
    layers = _layers(view)
    visible = view.seen_surfaces()
    count = len(layers.surfaces)
    top = _reading(*view.once(layers_panel), layers, visible, f"{count} surface{'s' * (count != 1)}")
    stack = draw_stack(view.image.rgb, visible, layers.surfaces, top.shape[1])
    keys = [Key("hidden contour", VERMILION, "dashed")]
    title = "Pulled apart from far to near, with hidden parts filled"
    return canvas.above([top, canvas.captioned(stack, title, keys, canvas.pen(visible.shape))])


def draw_layer_alternatives(view: View) -> np.ndarray:
    layers, regions = _layers(view), view.region_labels()
    readings: list[tuple[Layers | Reading, str]] = [(layers, "Best reading")]
    readings += [(other, f"Alternative {i}: {other.energy:+.1f} nats") for i, other in enumerate(layers.alternatives, 1)]
    rows = []
    for reading, title in readings:
        visible = visible_surfaces(regions, reading.surfaces)
        rows.append(_reading(*_panel(view, reading.surfaces, visible), reading, visible, title))
    return canvas.above(rows)


def _layers(view: View) -> Layers:
    return view.working.layers or Layers(surfaces=[], occludes=[])


def _reading(panel: np.ndarray, keys: list[Key], reading: Layers | Reading, visible: np.ndarray, title: str) -> np.ndarray:
    """The panel with its largest surfaces numbered, beside their diagram."""
    panel, weight = panel.copy(), canvas.pen(visible.shape)
    named, colours = _largest(reading.surfaces, visible, _MOST_NAMED), rank_colours(reading.surfaces)
    if min(visible.shape) > 60:
        middles = deepest_points(visible)
        for surface, place in ((surface, middles[surface.id]) for surface in named if surface.id in middles):
            badge(panel, str(surface.id), place, 8 * weight, colours[surface.rank])
    diagram = draw_hasse(reading, named, [max(side, _SMALLEST) for side in visible.shape])
    scope = f" of the {len(named)} largest" if len(named) < len(reading.surfaces) else ""
    legend = [Key("upper hides lower", INK), Key("probability under 0.8", GREY, "dashed")]
    return canvas.beside(
        [canvas.captioned(panel, title, keys), canvas.captioned(diagram, f"Hasse diagram{scope}", legend, weight)]
    )


def _panel(view: View, surfaces: Sequence[Surface], visible: np.ndarray) -> tuple[np.ndarray, list[Key]]:
    colours, weight = rank_colours(surfaces), canvas.pen(visible.shape)
    table = np.full((max((surface.id for surface in surfaces), default=0) + 1, 3), 255, np.uint8)
    for surface in surfaces:
        table[surface.id] = colours[surface.rank]
    picture = cv2.addWeighted(table.take(visible, 0), 0.72, canvas.faded(view.image.rgb, 1), 0.28, 0)
    illusory = [ring for surface in surfaces if not surface.regions for ring in surface.outline]
    owned = np.zeros(max((region for surface in surfaces for region in surface.regions), default=0) + 1, np.int32)
    for surface in surfaces:
        owned[surface.regions] = surface.id
    canvas.lines(picture, [border.points for border in find_borders(owned[view.region_labels()])], INK)
    canvas.lines(picture, illusory, WHITE, weight, closed=True)
    hidden = hidden_contours(_largest(surfaces, visible, _MOST_DASHED), visible.shape)
    canvas.dashed(picture, hidden, VERMILION, 1.6 * weight)
    keys = [Key("far", colours[0], "patch"), Key("near", colours[-1], "patch"), Key("hidden contour", VERMILION, "dashed")]
    return picture, keys + [Key("white: illusory contour", WHITE, "none")] * bool(illusory)


def _largest(surfaces: Sequence[Surface], visible: np.ndarray, count: int) -> list[Surface]:
    areas = np.bincount(visible[::2, ::2].ravel(), minlength=max((surface.id for surface in surfaces), default=0) + 1)
    return sorted(surfaces, key=lambda surface: -areas[surface.id])[:count]
