"""The main nodes of the parse graph, each shown by its own pixels."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import zip_longest

import cv2
import numpy as np

from imparse.geometry.rasters import fill
from imparse.image import resized
from imparse.pipeline.view import View

from . import canvas
from .canvas import Key

_TILE, _COLUMN = 72, 98  # a node's picture, and the room that it takes in a row
_ROWS = (18, 120, 252)  # the middles of the scene and of the two rows below it
_MOST_CHILDREN = 2


@dataclass
class _Node:
    name: str
    note: str
    rings: list[np.ndarray] = field(default_factory=list)
    paths: list[np.ndarray] = field(default_factory=list)
    children: list[_Node] = field(default_factory=list)

    @property
    def span(self) -> int:
        return max(len(self.children), 1)


def _surfaces(view: View) -> Iterator[_Node]:
    """Surfaces over their regions, largest first; or the regions alone."""
    document = view.working
    regions = {r.id: _Node(f"region {r.id}", r.model, r.outline) for r in document.regions or []}
    areas = {region.id: region.area for region in document.regions or []}
    if not document.layers:
        yield from (regions[number] for number in sorted(areas, key=lambda number: -areas[number]))
        return
    for surface in sorted(document.layers.surfaces, key=lambda s: -(sum(areas[number] for number in s.regions) or np.inf)):
        parts = [regions[number] for number in sorted(surface.regions, key=lambda number: -areas[number])]
        rings, note = [ring for part in parts for ring in part.rings], f"rank {surface.rank}" if parts else "illusory"
        yield _Node(
            f"surface {surface.id}",
            note,
            rings,
            [] if parts else [np.vstack([r, r[:1]]) for r in surface.outline],
            parts[:_MOST_CHILDREN],
        )


def _objects(view: View) -> Iterator[_Node]:
    for item in sorted(view.working.objects or [], key=lambda item: (item.kind, -item.box[2:].prod())):
        words = item.text if item.text and item.text.isascii() else ""
        yield _Node(f"{item.kind} {item.id}", words if len(words) < 13 else f"{words[:11]}..", [item.polygon])


def _lines(view: View) -> Iterator[_Node]:
    sketch, curves = view.working.sketch, view.working.curves
    if sketch and sketch.strokes:
        yield _Node(
            "sketch",
            f"{len(sketch.strokes)} strokes",
            paths=[s.points for s in sketch.strokes if s.salience > 0.25] or [sketch.strokes[0].points],
        )
    if curves:
        for group in sorted(curves.groups, key=lambda group: -group.length)[:2]:
            yield _Node(f"group {group.id}", group.kind, paths=[c.points for c in curves.curves if c.group == group.id])
        if free := [curve.points for curve in curves.curves if curve.group is None]:
            yield _Node("curves", f"{len(free)} free", paths=free)


def _chosen(view: View, columns: int) -> list[_Node]:
    """As many nodes as fit: two surfaces for each object and line, and then in the order of those kinds."""
    surfaces, objects, lines = list(_surfaces(view)), list(_objects(view)), list(_lines(view))
    kept: set[int] = set()
    for node in (node for turn in zip_longest(surfaces[::2], surfaces[1::2], lines, objects) for node in turn):
        if node and node.span <= columns:
            kept.add(id(node))
            columns -= node.span
    return [node for node in (*surfaces, *objects, *lines) if id(node) in kept]


def _tile(photo: np.ndarray, zoom: float, node: _Node) -> np.ndarray:
    """The node's own pixels or lines, framed. `photo` is the image shrunk by `zoom`."""
    points, side = np.vstack(node.rings + node.paths), 2 * _TILE
    low, high = points.min(0), points.max(0)
    scale = (side - 12) / max((high - low).max(), 4)
    shift = (side - 1) / 2 - scale * (low + high) / 2
    tile = canvas.blank((side, side))
    if node.rings:
        matrix = np.column_stack([np.eye(2) * scale / zoom, shift + scale * (0.5 / zoom - 0.5)])
        inside = fill((side, side), [ring * scale + shift for ring in node.rings])
        cv2.copyTo(cv2.warpAffine(photo, matrix, (side, side), borderMode=cv2.BORDER_REPLICATE), inside.view(np.uint8), tile)
        canvas.lines(tile, [ring * scale + shift for ring in node.rings], canvas.GREY, closed=True)
    canvas.lines(tile, [path * scale + shift for path in node.paths], canvas.INK)
    return cv2.rectangle(resized(tile, (_TILE, _TILE)), (0, 0), (_TILE - 1, _TILE - 1), (205, 205, 210))


def _arrow(picture: np.ndarray, start: float, end: float) -> None:
    """An arc from the top of one tile to the top of another."""
    turn, way = np.linspace(0, np.pi, 24), np.sign(end - start)
    start, end, top = start + 14 * way, end - 14 * way, _ROWS[1] - _TILE / 2 - 1
    arc = np.stack([start + (end - start) * (1 - np.cos(turn)) / 2, top - (12 + abs(end - start) ** 0.5) * np.sin(turn)], 1)
    canvas.lines(picture, [arc], canvas.VERMILION)
    heading = complex(*(arc[-1] - arc[-3]))
    head = complex(*arc[-1]) - heading / abs(heading) * np.array([0, 8 + 3.5j, 8 - 3.5j])
    canvas.shapes(picture, [np.stack([head.real, head.imag], 1)], canvas.VERMILION)


def draw_parse_tree(view: View, width: int) -> np.ndarray:
    nodes = _chosen(view, width // _COLUMN)
    picture = canvas.blank((_ROWS[1 + any(node.children for node in nodes)] + _TILE // 2 + 34, width))
    zoom = min(480 / max(view.frame.working), 1)
    photo = resized(view.image.rgb, (max(round(view.frame.working[0] * zoom), 1), max(round(view.frame.working[1] * zoom), 1)))
    column, places = width / max(sum(node.span for node in nodes), 1), {}

    def place(node: _Node, x: float, row: int, parent: tuple[float, float]) -> None:
        top, left = _ROWS[row] - _TILE // 2, round(x) - _TILE // 2
        canvas.lines(picture, [np.array([parent, (x, top)])], (190, 190, 196))
        picture[top : top + _TILE, left : left + _TILE] = _tile(photo, zoom, node)
        canvas.write(picture, node.name, (x, top + _TILE + 9), 12, centred=True)
        canvas.write(picture, node.note, (x, top + _TILE + 23), 11, (90, 90, 96), centred=True)

    for node, end in zip(nodes, np.cumsum([node.span for node in nodes]).tolist(), strict=True):
        places[node.name] = x = (end - node.span / 2) * column
        place(node, x, 1, (width / 2, _ROWS[0] + 9))
        for index, child in enumerate(node.children):
            place(child, (end - node.span + index + 0.5) * column, 2, (x, _ROWS[1] + _TILE / 2 + 32))
    for pair in view.document.layers.occludes if view.document.layers else []:
        if not pair.implied and {f"surface {pair.front}", f"surface {pair.back}"} <= places.keys():
            _arrow(picture, places[f"surface {pair.front}"], places[f"surface {pair.back}"])
    canvas.write(picture, "scene", (width / 2, _ROWS[0]), 15, centred=True)
    total = len(view.document.graph.nodes) if view.document.graph else 0
    keys = [Key("has the part", (190, 190, 196)), *[Key("lies in front of", canvas.VERMILION)] * bool(view.document.layers)]
    return canvas.captioned(picture, f"Parse graph: the main ones of its {total} nodes", keys, weight=1)
