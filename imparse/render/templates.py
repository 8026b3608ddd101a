"""Pictures of a template, and of the objects that it found."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from imparse.document.objects import Object, TemplateObject
from imparse.document.template import Alternative, Element

from . import canvas
from .canvas import Colour, Key

if TYPE_CHECKING:
    from imparse.stages.templates.learning import Cluster, Learned

_PANEL = 260  # pixels, as is the next
_TILE = 150
_TILES_A_ROW = 5
_MOST_TILES = 40  # of an alternative's examples
_MOST_LABELS = 24
_KINDS = {"stroke": canvas.INK, "texture": canvas.GREEN, "flatness": canvas.SKY, "colour": canvas.ORANGE, "trunk": canvas.PURPLE}
_PAINTS: dict[str | None, Colour] = {
    "red": (215, 50, 45),
    "orange": (235, 155, 50),
    "lime": (190, 210, 60),
    "green": (60, 165, 75),
    "cyan": (70, 195, 195),
    "blue": (60, 115, 210),
    "violet": (140, 85, 200),
    "pink": (225, 95, 175),
    "black": (45, 45, 45),
    "grey": (150, 150, 150),
    "white": (236, 236, 236),
}
_OF_NAMES = (canvas.YELLOW, canvas.SKY, canvas.ORANGE, canvas.PURPLE, canvas.GREEN, canvas.VERMILION, canvas.WHITE)


def _plain(name: str) -> str:
    """The font has ASCII only."""
    text = "".join(letter if letter.isascii() and letter.isprintable() else "?" for letter in name)
    return text if len(text) <= 28 else f"{text[:25]}..."


def _draw_strokes(picture: np.ndarray, strokes: Sequence[np.ndarray], colour: Colour, width: float) -> None:
    """With a dark rim, so that they show on any ground."""
    canvas.lines(picture, strokes, canvas.INK, width + 1.6)
    canvas.lines(picture, strokes, colour, width)


def mark_templates(picture: np.ndarray, objects: Sequence[Object]) -> list[Key]:
    """Draw each found template's deformed strokes and, if there are few, its box and name. Returns the legend."""
    found = [entry for entry in objects if isinstance(entry, TemplateObject)]
    counts = Counter(entry.name for entry in found)
    colours = {name: _OF_NAMES[index % len(_OF_NAMES)] for index, name in enumerate(sorted(counts))}
    pen = canvas.pen(picture.shape)
    for entry in found:
        _draw_strokes(picture, entry.strokes, colours[entry.name], min(2 * pen, entry.box[2:].prod() ** 0.5 / 60))
    for entry in found if len(found) <= _MOST_LABELS else ():
        x, y, width, height = entry.box
        corners = np.array([(x, y), (x + width, y), (x + width, y + height), (x, y + height)])
        canvas.lines(picture, [corners], colours[entry.name], pen, closed=True)
        label = f"{_plain(entry.name)}  {entry.gain:+.1f}"
        canvas.write(picture, label, (x, y - 7 * pen), 10 * pen, plate=colours[entry.name])
    return [Key(f"{_plain(name)} ({counts[name]})", colour, "patch") for name, colour in colours.items()]


def paint_templates(picture: np.ndarray, objects: Sequence[Object]) -> None:
    """Draw each found template's strokes in the colours of its parts."""
    for entry in objects:
        if isinstance(entry, TemplateObject):
            centres = np.array([part.polygon.mean(0) for part in entry.parts]).reshape(-1, 2)
            for stroke in entry.strokes if len(centres) else ():
                part = int(np.linalg.norm(centres - stroke.mean(0), axis=1).argmin())
                canvas.lines(picture, [stroke], canvas.PALETTE[part % 6], entry.box[2:].prod() ** 0.5 / 50)


def _bar(element: Element, length: float) -> np.ndarray:
    half = np.array([np.cos(np.radians(element.angle)), np.sin(np.radians(element.angle))]) * length / 2
    return np.array(element.at) + np.array([-half, half])


def _paler(colour: Colour, strength: float) -> Colour:
    red, green, blue = (round(255 - (255 - value) * strength) for value in colour)
    return red, green, blue


def _lattice(alternative: Alternative, kinds: Sequence[str]) -> np.ndarray:
    """The elements of these kinds. A stroke or a trunk patch is the stronger, the more it gains."""
    picture = canvas.blank((_PANEL, _PANEL))
    zoom = _PANEL / (max(alternative.size) + 12)
    canvas.dashed(picture, [np.array(alternative.outline + alternative.outline[:1]) * zoom + _PANEL / 2], (200, 200, 204))
    for kind in kinds:
        elements = [element for element in alternative.elements if element.kind == kind]
        best = max((element.gain for element in elements), default=1)
        for element in reversed(elements):
            centre, strength = np.array(element.at) * zoom + _PANEL / 2, 0.25 + 0.75 * element.gain / best
            if kind == "stroke":
                colour = _paler(canvas.PALETTE[element.part % 6], strength)
                canvas.lines(picture, [_bar(element, 9) * zoom + _PANEL / 2], colour, 1.1 * zoom)
            elif kind == "colour":
                canvas.shapes(
                    picture, [centre + 5 * zoom * np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])], _PAINTS[element.colour]
                )
            elif kind == "texture":
                bar = _bar(element, 6) * zoom + _PANEL / 2
                across = (bar[1] - bar[0])[::-1] * (0.3, -0.3)
                canvas.lines(picture, [bar - across, bar, bar + across], _KINDS[kind], 1.5)
            else:
                canvas.dot(
                    picture, centre, (2 * strength if kind == "trunk" else 3.5) * zoom, _KINDS[kind], 2 * (kind != "trunk")
                )
    return picture


def _gains(alternative: Alternative) -> np.ndarray:
    """A bar for each element, in the order of pursuit."""
    picture = canvas.blank((_PANEL, _PANEL))
    best = max(element.gain for element in alternative.elements)
    step = (_PANEL - 12) / len(alternative.elements)
    for index, element in enumerate(alternative.elements):
        top = _PANEL - 4 - round((_PANEL - 28) * element.gain / best)
        picture[top : _PANEL - 3, 6 + round(index * step) : 6 + round((index + 1) * step)] = _KINDS[element.kind]
    canvas.write(picture, f"{best:.1f} nats", (6, 12), 11)
    return picture


def _tiles(cluster: Cluster) -> np.ndarray:
    """The examples, each with its deformed sketch."""
    from imparse.stages.templates.learning import sketch_of

    tiles = []
    for example, pose in zip(cluster.examples[:_MOST_TILES], cluster.poses, strict=False):
        zoom = _TILE / (example.box[2:].max() + 8)
        shift = (_TILE - 1) / 2 - zoom * (example.box[:2] + example.box[2:] / 2)
        shown = canvas.blank(example.rgb.shape)
        x, y, width, height = (example.box + 0.5).astype(int)
        shown[y : y + height, x : x + width] = example.rgb[y : y + height, x : x + width]
        matrix = np.column_stack([zoom * np.eye(2), shift])
        tile = cv2.warpAffine(shown, matrix, (_TILE, _TILE), flags=cv2.INTER_CUBIC, borderValue=canvas.WHITE)
        _draw_strokes(tile, [stroke * zoom + shift for stroke in sketch_of(cluster.model, example, pose)], canvas.YELLOW, 1)
        tiles.append(tile)
    return canvas.above([canvas.beside(tiles[at : at + _TILES_A_ROW], 12) for at in range(0, len(tiles), _TILES_A_ROW)], 4)


def draw_template(learned: Learned) -> np.ndarray:
    """For each alternative: its strokes, its patches, each element's gain, and its examples."""
    rows = []
    for number, (alternative, cluster) in enumerate(zip(learned.template.alternatives, learned.clusters, strict=True), 1):
        counts = Counter(element.kind for element in alternative.elements)
        keys = [Key(f"{kind} ({counts[kind]})", colour, "patch") for kind, colour in _KINDS.items() if kind in counts]  # type: ignore[comparison-overlap,index]
        title = f"{_plain(learned.template.name)}, alternative {number}"
        panels = [
            canvas.captioned(_lattice(alternative, ["stroke"]), title, [Key("strokes, coloured by part", canvas.INK, "none")]),
            canvas.captioned(_lattice(alternative, ["colour", "flatness", "texture", "trunk"]), "Patches"),
            canvas.captioned(_gains(alternative), "Each element's gain", keys),
        ]
        rows += [canvas.beside(panels), canvas.captioned(_tiles(cluster), f"Its examples ({alternative.examples})", weight=1)]
    return canvas.above(rows)
