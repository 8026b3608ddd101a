"""The picture of the primal sketch."""

from __future__ import annotations

from collections import defaultdict

import cv2
import numpy as np

from imparse.document.sketch import Node, Sketch
from imparse.geometry.rasters import paint_labels
from imparse.image import resized
from imparse.pipeline.view import View

from . import canvas
from .canvas import Colour, Key

STROKE_COLOURS: dict[str, Colour] = {"edge": canvas.INK, "ridge": canvas.BLUE, "multi-ridge": canvas.PURPLE}
NODE_KEYS = {
    "end": Key("end point", canvas.GREY, "dot"),
    "corner": Key("corner", canvas.GREEN, "dot"),
    "T": Key("T junction", canvas.VERMILION, "dot"),
    "Y": Key("Y", canvas.ORANGE, "dot"),
    "arrow": Key("arrow", canvas.SKY, "dot"),
    "cross": Key("cross", canvas.VERMILION, "ring"),
    "blob": Key("blob", canvas.BLUE, "ring"),
}
_SHADES = 6
_GRAIN = (206, 192, 150)


def draw_sketch(view: View) -> np.ndarray:
    """The strokes, beside the graph's nodes and the textures."""
    sketch, shape = _sketch(view), view.frame.shape
    strokes, keys = sketch_panel(view)
    return canvas.beside(
        [
            canvas.captioned(strokes, f"Primal sketch: {len(sketch.strokes)} strokes, {sketch.sketchable:.0%} sketchable", keys),
            canvas.captioned(_graph_panel(sketch, shape), "Nodes and textures", _graph_keys(sketch)),
        ]
    )


def sketch_panel(view: View) -> tuple[np.ndarray, list[Key]]:
    """The strokes on white, heavier and darker the more salient they are."""
    sketch = _sketch(view)
    picture = _enlarged(canvas.blank(view.frame.shape))
    _draw_strokes(picture, sketch, view.frame.shape, 1.0)
    _draw_nodes(picture, [node for node in sketch.nodes if node.kind == "blob"], view.frame.shape)
    kinds = {stroke.kind for stroke in sketch.strokes}
    keys = [Key(kind, colour) for kind, colour in STROKE_COLOURS.items() if kind in kinds]
    keys += [NODE_KEYS["blob"]] * any(node.kind == "blob" for node in sketch.nodes)
    return resized(picture, view.frame.working), [*keys, Key("heavier: more likely a boundary", canvas.INK, "none")]


def _sketch(view: View) -> Sketch:
    assert view.working.sketch is not None
    return view.working.sketch


def _enlarged(picture: np.ndarray) -> np.ndarray:
    """Small pictures are drawn at twice their size, since OpenCV's lines come in whole widths."""
    return cv2.resize(picture, None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST) if picture.size < 2e6 else picture


def _draw_strokes(picture: np.ndarray, sketch: Sketch, shape: tuple[int, int], strength: float) -> None:
    zoom, groups = picture.shape[0] / shape[0], defaultdict(list)
    for stroke in sketch.strokes:
        groups[min(int(stroke.salience * _SHADES), _SHADES - 1), stroke.kind].append((stroke.points + 0.5) * zoom - 0.5)
    for (shade, kind), lines in sorted(groups.items()):
        share = shade / (_SHADES - 1)
        depth = strength * (0.55 + 0.45 * share if kind == "edge" else 1)  # the lines of a drawing are seldom salient
        red, green, blue = (round(255 - depth * (255 - value)) for value in STROKE_COLOURS[kind])
        canvas.lines(picture, lines, (red, green, blue), zoom * canvas.pen(shape) * (0.45 + strength * 0.9 * share))


def _draw_nodes(picture: np.ndarray, nodes: list[Node], shape: tuple[int, int]) -> None:
    zoom, pen = picture.shape[0] / shape[0], canvas.pen(shape)
    for node in nodes:
        if key := NODE_KEYS.get(node.type or node.kind):
            radius = node.radius or pen * {"end": 1.0, "corner": 1.4, "cross": 2.6}.get(node.kind, 1.8)
            at = ((node.x + 0.5) * zoom - 0.5, (node.y + 0.5) * zoom - 0.5)
            canvas.dot(picture, at, zoom * radius, key.colour, 0.7 * zoom * pen * (key.mark == "ring"))


def _graph_panel(sketch: Sketch, shape: tuple[int, int]) -> np.ndarray:
    contrast = np.array([0, *(np.ptp(texture.quantiles[-1]) for texture in sketch.textures)])
    tints = np.rint(255 - np.sqrt(contrast / 250).clip(0, 1)[:, None] * (255 - np.array(_GRAIN))).astype(np.uint8)
    labels = paint_labels(shape, [(i, texture.outline) for i, texture in enumerate(sketch.textures, 1)])
    picture = _enlarged(tints.take(labels, 0, mode="clip"))
    _draw_strokes(picture, sketch, shape, 0.8)
    _draw_nodes(picture, sketch.nodes, shape)
    return resized(picture, (shape[1], shape[0]))


def _graph_keys(sketch: Sketch) -> list[Key]:
    present = {node.type or node.kind for node in sketch.nodes}
    keys = [key for name, key in NODE_KEYS.items() if name in present]
    return keys + [Key("textures, darker for stronger grain", _GRAIN, "patch")] * bool(sketch.textures)
