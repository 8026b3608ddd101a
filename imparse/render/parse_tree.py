"""The main nodes of the parse graph, each shown by its own pixels."""

from __future__ import annotations

from dataclasses import dataclass, field

import cv2
import numpy as np

from imparse.document.tree import ROOT, Node, children
from imparse.geometry.rasters import fill
from imparse.image import resized
from imparse.pipeline.view import View

from . import canvas
from .canvas import Key

_TILE, _COLUMN = 72, 90  # a node's picture, and the room that it takes in a row
_SCENE, _FIRST_ROW, _ROW = 18, 120, 124  # the middles of the scene and of the row below it, and the step to each next one
_SALIENT = 0.25  # fainter strokes are left out of a tile
_LINES = ("stroke", "curve")
_WORTH = {
    "surface": 1.0,
    "thing": 1.0,
    "part": 0.5,
    "region": 0.12,
    "texture": 0.01,
    "lines": 0.1,
}  # by root of area; others count as large
_NAMED = 2.0  # how much more a thing with a name is worth showing


@dataclass
class _Tile:
    """A node as it is drawn, at the working size."""

    names: list[str]
    """Its own, and those of the nodes below that only repeat it."""
    label: str
    note: str
    worth: float
    rings: list[np.ndarray]
    paths: list[np.ndarray]
    below: list[_Tile] = field(default_factory=list)
    shown: list[_Tile] = field(default_factory=list)

    @property
    def span(self) -> int:
        return sum(tile.span for tile in self.shown) or 1

    @property
    def rows(self) -> int:
        return 1 + max((tile.rows for tile in self.shown), default=0)


class _Tiles:
    """Turns the parse tree into tiles."""

    def __init__(self, view: View) -> None:
        self.scale, self.size, self.below = view.frame.scale, np.prod(view.frame.full), children(view.nodes)

    def _working(self, paths: list[np.ndarray]) -> list[np.ndarray]:
        return [(path + 0.5) / self.scale - 0.5 for path in paths]

    def _worth(self, kind: str, paths: list[np.ndarray]) -> float:
        extent = (np.ptp(np.vstack(paths), axis=0).prod() / self.size) ** 0.5
        return _WORTH[kind] * extent if kind in _WORTH else 0.15 + 0.2 * extent

    def of(self, node: Node) -> _Tile | None:
        """A level that only repeats its parent is folded into it. The lines on a node share one tile of each kind."""
        chain, below = [node], self.below[node.name]
        while same := [one for one in below if one.outline and one.kind in _WORTH and _is_all_of(one, node)]:
            chain.append(same[0])
            below = [one for one in below if one is not same[0]] + self.below[same[0].name]
        rings, tiles = list(node.outline), self.under(below)
        paths = [np.vstack([ring, ring[:1]]) for ring in node.entry.outline] if node.kind == "surface" and not rings else []
        if not rings and not paths:  # a group, or the sketch, is its lines
            lines = [path for tile in tiles for path in tile.paths]
            return _Tile([node.name], node.label, node.note, 0.2, [], lines) if lines else None
        main = next((one for one in chain if one.kind == "thing"), node)
        notes = [main.note, *(one.note for one in chain if one.kind == "surface" and one is not main)]
        worth = self._worth(main.kind, rings + paths)
        if main.kind == "thing":
            worth *= (_NAMED if main.note else 1) if main.entry.kind == "thing" else 0.5
        label = f"{main.entry.kind} {main.id}" if main.kind == "thing" else main.label
        return _Tile(
            [one.name for one in chain],
            label,
            ", ".join(filter(None, notes)),
            worth,
            self._working(rings),
            self._working(paths),
            tiles,
        )

    def under(self, nodes: list[Node]) -> list[_Tile]:
        tiles = [tile for node in nodes if node.kind not in _LINES and (tile := self.of(node))]
        for kind in _LINES:
            lines = [node for node in nodes if node.kind == kind]
            if paths := [node.path for node in lines if node.path is not None and node.entry.salience > _SALIENT]:
                tiles.append(_Tile([], f"{kind}s", str(len(lines)), self._worth("lines", paths), [], self._working(paths)))
        return sorted(tiles, key=lambda tile: -tile.worth)


def _is_all_of(part: Node, whole: Node) -> bool:
    return part.kind != "texture" and len(part.outline) == len(whole.outline)


def _chosen(view: View, columns: int) -> _Tile:
    """The scene, showing as many of the worthiest tiles as fit. A tile is shown only below one that is."""
    tiles = _Tiles(view)
    scene = _Tile([ROOT], ROOT, "", 0, [], [], tiles.under(tiles.below[ROOT]))
    waiting = [(scene, tile) for tile in scene.below]
    while waiting:
        parent, tile = waiting.pop(int(np.argmax([_pull(tile) for _, tile in waiting])))
        if not parent.shown or scene.span < columns:
            parent.shown.append(tile)
            waiting += [(tile, other) for other in tile.below]
    return scene


def _pull(tile: _Tile) -> float:
    """A face or a line of text draws in the tiles above it."""
    return max([tile.worth, *(0.9 * _pull(other) for other in tile.below)])


def _drawn(photo: np.ndarray, zoom: float, node: _Tile) -> np.ndarray:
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
    start, end, top = start + 14 * way, end - 14 * way, _FIRST_ROW - _TILE / 2 - 1
    arc = np.stack([start + (end - start) * (1 - np.cos(turn)) / 2, top - (12 + abs(end - start) ** 0.5) * np.sin(turn)], 1)
    canvas.lines(picture, [arc], canvas.VERMILION)
    heading = complex(*(arc[-1] - arc[-3]))
    head = complex(*arc[-1]) - heading / abs(heading) * np.array([0, 8 + 3.5j, 8 - 3.5j])
    canvas.shapes(picture, [np.stack([head.real, head.imag], 1)], canvas.VERMILION)


def draw_parse_tree(view: View, width: int) -> np.ndarray:
    scene = _chosen(view, width // _COLUMN)
    picture = canvas.blank((_FIRST_ROW + _ROW * max(scene.rows - 2, 0) + _TILE // 2 + 34, width))
    zoom = min(480 / max(view.frame.working), 1)
    photo = resized(view.image.rgb, (max(round(view.frame.working[0] * zoom), 1), max(round(view.frame.working[1] * zoom), 1)))
    column, places = width / scene.span, {}

    def place_below(parent: _Tile, first: int, row: int, start: tuple[float, float]) -> None:
        for tile in parent.shown:
            x, top = (first + tile.span / 2) * column, _FIRST_ROW + row * _ROW - _TILE // 2
            left = round(x) - _TILE // 2
            canvas.lines(picture, [np.array([start, (x, top)])], (190, 190, 196))
            picture[top : top + _TILE, left : left + _TILE] = _drawn(photo, zoom, tile)
            canvas.write(picture, tile.label, (x, top + _TILE + 9), 12, centred=True)
            canvas.write(
                picture,
                tile.note if len(tile.note) < 19 else f"{tile.note[:16]}..",
                (x, top + _TILE + 23),
                10,
                (90, 90, 96),
                centred=True,
            )
            places.update(dict.fromkeys(tile.names, x))
            place_below(tile, first, row + 1, (x, top + _TILE + 32))
            first += tile.span

    place_below(scene, 0, 0, (width / 2, _SCENE + 9))
    for pair in view.document.layers.occludes if view.document.layers else []:
        if not pair.implied and {f"surface/{pair.front}", f"surface/{pair.back}"} <= places.keys():
            _arrow(picture, places[f"surface/{pair.front}"], places[f"surface/{pair.back}"])
    canvas.write(picture, ROOT, (width / 2, _SCENE), 15, centred=True)
    total = len(view.document.graph.nodes) if view.document.graph else 0
    keys = [Key("has the part", (190, 190, 196)), *[Key("lies in front of", canvas.VERMILION)] * bool(view.document.layers)]
    return canvas.captioned(picture, f"Parse graph: the main ones of its {total} nodes", keys, weight=1)
