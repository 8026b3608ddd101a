"""Pictures of the things: each in a colour of its own over the photo, with its name, and beside that their parts."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from imparse.document.regions import Region
from imparse.document.things import Thing
from imparse.geometry.borders import Border, find_borders
from imparse.geometry.rasters import deepest_points, paint_labels
from imparse.pipeline.view import View

from . import canvas
from .canvas import INK, PALETTE, WHITE, Key

_MOST_NAMED = 24
_STUFF = (236, 236, 240)


def _labels(view: View, wholes: Sequence[tuple[int, list[int]]], regions: Sequence[Region]) -> np.ndarray:
    outlines = {region.id: region.outline for region in regions}
    return paint_labels(view.frame.shape, [(number, outlines[region]) for number, members in wholes for region in members])


def _tinted(photo: np.ndarray, labels: np.ndarray, borders: Sequence[Border], tinted: Sequence[int]) -> np.ndarray:
    """The labels in `tinted` take the palette's colours in turn, and the rest is paled."""
    table = np.full((max([labels.max(), *tinted]) + 1, 3), _STUFF, np.uint8)
    table[list(tinted)] = np.resize(PALETTE, (len(tinted), 3))
    picture = cv2.addWeighted(table.take(labels, 0), 0.5, photo, 0.5, 0)
    canvas.lines(picture, [border.points for border in borders if min(border.left, border.right) >= 0], INK)
    return picture


def _reading(view: View, things: Sequence[Thing], regions: Sequence[Region]) -> np.ndarray:
    labels, weight = _labels(view, [(thing.id, thing.regions) for thing in things], regions), canvas.pen(view.frame.shape)
    borders = find_borders(labels)
    picture = _tinted(view.image.rgb, labels, borders, [thing.id for thing in things if thing.kind == "thing"])
    subjects = {thing.id for thing in things if thing.subject}
    canvas.lines(picture, [b.points for b in borders if {b.left, b.right} & subjects], WHITE, 2 * weight)
    middles = deepest_points(labels) if min(labels.shape) > 60 else {}
    for thing in sorted(things, key=lambda thing: -thing.area)[:_MOST_NAMED]:
        if thing.id in middles and (thing.name or middles[thing.id][2] > 6 * weight):
            words = f"{thing.id} {thing.name or ''}".strip()
            canvas.write(
                picture, words, middles[thing.id], 11 * weight, centred=True, plate=WHITE if thing.kind == "thing" else None
            )
    return picture


def things_panel(view: View) -> tuple[np.ndarray, list[Key]]:
    keys = [
        Key("things", PALETTE[0], "patch"),
        Key("stuff", (215, 215, 220), "patch"),
        Key("white outline: subject", WHITE, "none"),
    ]
    return _reading(view, view.working.things or [], view.working.regions or []), keys


def _title(things: Sequence[Thing]) -> str:
    count = sum(thing.kind == "thing" for thing in things)
    return f"{count} thing{'s' * (count != 1)}, {len(things) - count} of stuff"


def draw_things(view: View) -> np.ndarray:
    things, (panel, keys) = view.working.things or [], view.once(things_panel)
    panels = [canvas.captioned(panel, _title(things), keys)]
    if parts := [(part.id, part.regions) for thing in things for part in thing.parts]:
        labels = _labels(view, parts, view.working.regions or [])
        picture = _tinted(view.image.rgb, labels, find_borders(labels), [number for number, _ in parts])
        panels.append(canvas.captioned(picture, f"Their {len(parts)} parts"))
    return canvas.beside(panels)


def draw_thing_alternatives(view: View) -> np.ndarray:
    assert view.working.scene
    panels = [canvas.captioned(view.once(things_panel)[0], f"Best: {_title(view.working.things or [])}")]
    for other in view.working.scene.alternatives:
        panels.append(
            canvas.captioned(_reading(view, other.things, other.regions), f"{other.energy:+.1f} nats: {_title(other.things)}")
        )
    return canvas.above([canvas.beside(panels[i : i + 2]) for i in range(0, len(panels), 2)])
