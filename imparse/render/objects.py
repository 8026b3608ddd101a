"""Pictures of faces and text."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from imparse.document.objects import Face, Object
from imparse.pipeline.view import View
from imparse.stages.objects.face import RADIUS, SIZE, drawn_face
from imparse.stages.objects.patches import placing, sides

from . import canvas
from .canvas import Key
from .templates import mark_templates, paint_templates

_COLOURS = {"face": canvas.ORANGE, "text": canvas.SKY}
_MOST_LABELS = 16  # more would hide the picture
_LONGEST_TRACE = 16  # times its height
_FINE = 4  # glyphs are filled this much larger, then averaged down


def _traced(entry: Object, height: int) -> np.ndarray:
    """The cover of the start of a line, upright and in its own glyphs, which serve for any script where a font would not."""
    assert entry.lettering
    length, thickness = sides(entry.polygon).clip(1e-3)
    size = max(round(height * length / thickness), 1), height
    inverse = cv2.invertAffineTransform(placing(entry.polygon, size))
    rings = [ring @ inverse[:, :2].T + inverse[:, 2] for ring in entry.lettering.glyphs]
    return _cover((height, min(size[0], _LONGEST_TRACE * height)), rings)


def _label(entry: Object, size: float, accepted: bool) -> np.ndarray:
    """A plate with the gain, after the words of an accepted line."""
    words, trace = "", np.zeros((0, 0))
    if accepted and entry.kind == "text":
        if not entry.text:
            words = "not read  "
        elif entry.text.isascii():
            words = f"{entry.text if len(entry.text) <= 28 else entry.text[:25] + '...'}  "
        elif entry.lettering:
            words, trace = "  ", _traced(entry, round(size))
    words += f"{entry.gain:+.1f}"
    rows, columns = trace.shape
    colour = _COLOURS[entry.kind] if accepted else canvas.WHITE
    plate = canvas.blank((round(1.3 * size), 1 + columns + canvas.text_width(words, size)), colour)
    canvas.write(plate, words, (1 + columns, len(plate) / 2), size)
    if trace.size:
        top = (len(plate) - rows) // 2
        canvas.blend(plate[top : top + rows, 1 : 1 + columns], canvas.INK, trace)
    return plate


def _write_labels(picture: np.ndarray, objects: Sequence[Object], taken: list[np.ndarray], accepted: bool) -> None:
    """Label each object above or below its box, where that covers no box in `taken`; labels are added to it."""
    for entry in sorted(objects, key=lambda entry: -entry.box[2:].prod())[:_MOST_LABELS]:
        label = _label(entry, 10 * canvas.pen(picture.shape), accepted)[: picture.shape[0], : picture.shape[1]]
        x, y, width, height = entry.box
        extent = np.array(label.shape[1::-1])
        for top in (y - extent[1] - 2, y + height + 2):
            low = np.rint([x + (width - extent[0]) / 2, top]).clip(0, picture.shape[1::-1] - extent).astype(int)
            if not any(((low < box[:2] + box[2:]) & (low + extent > box[:2])).all() for box in taken):
                window = picture[low[1] :, low[0] :][: extent[1], : extent[0]]
                canvas.blend(window, label, np.full(label.shape[:2], 0.9))
                taken.append(np.r_[low, extent])
                break


def mark_objects(picture: np.ndarray, objects: Sequence[Object], rejected: Sequence[Object] = ()) -> list[Key]:
    """Outline faces and text on a picture of the working size, and label them with their gains. Returns the legend."""
    width, keys = 1.6 * canvas.pen(picture.shape), mark_templates(picture, objects)
    objects = [entry for entry in objects if entry.kind != "template"]
    for kind, colour in _COLOURS.items():
        if outlines := [entry.polygon for entry in objects if entry.kind == kind]:
            smallest = min(np.ptp(outline, axis=0).min() for outline in outlines)
            canvas.lines(picture, outlines, colour, min(width, smallest / 16), closed=True)
            keys.append(Key(f"{kind} ({len(outlines)})", colour))
    if rejected:
        canvas.dashed(picture, [np.vstack([entry.polygon, entry.polygon[:1]]) for entry in rejected], canvas.VERMILION, width / 2)
        keys.append(Key(f"rejected ({len(rejected)})", canvas.VERMILION, "dashed"))
    taken = [entry.box for entry in objects]
    _write_labels(picture, objects, taken, True)
    _write_labels(picture, rejected, taken, False)
    return keys


def _cover(shape: Sequence[int], rings: Sequence[np.ndarray]) -> np.ndarray:
    """The share of each pixel that lies inside the rings."""
    fine = np.zeros((shape[0] * _FINE, shape[1] * _FINE), np.uint8)
    cv2.fillPoly(fine, [np.rint((ring + 0.5) * _FINE - 0.5).astype(np.int32) for ring in rings], 255)
    return cv2.resize(fine, (shape[1], shape[0]), interpolation=cv2.INTER_AREA) / 255


def _paint_face(window: np.ndarray, origin: np.ndarray, face: Face) -> None:
    layers = np.dstack([drawn_face(face), RADIUS.astype(np.float32)])
    matrix = placing(face.corners - origin, SIZE)
    warped = cv2.warpAffine(layers, matrix, window.shape[1::-1], flags=cv2.INTER_CUBIC, borderValue=(*face.colour.tolist(), 1.2))
    canvas.blend(window, warped[..., :3].clip(0, 255).astype(np.uint8), ((1.02 - warped[..., 3]) / 0.2).clip(0, 1))


def _window(picture: np.ndarray, entry: Object) -> tuple[np.ndarray, np.ndarray]:
    """The part of the picture around an object, and where it starts."""
    low = (entry.box[:2] - 1).clip(0, np.subtract(picture.shape[1::-1], 1)).astype(int)
    high = (entry.box[:2] + entry.box[2:] + 2).clip(low + 1).astype(int)
    return picture[low[1] : high[1], low[0] : high[0]], low


def paint_objects(picture: np.ndarray, objects: Sequence[Object]) -> None:
    """Draw faces and text from their models onto a picture of the working size. All paper goes on before any ink."""
    for entry in objects:
        if entry.face:
            _paint_face(*_window(picture, entry), entry.face)
    papers = [(entry, entry.lettering.paper, [entry.polygon]) for entry in objects if entry.lettering]
    inks = [(entry, entry.lettering.ink, entry.lettering.glyphs) for entry in objects if entry.lettering]
    for entry, colour, rings in papers + inks:
        window, origin = _window(picture, entry)
        canvas.blend(window, tuple(colour.tolist()), _cover(window.shape, [ring - origin for ring in rings]))


def objects_panel(view: View) -> tuple[np.ndarray, list[Key]]:
    """The photo with its accepted and rejected proposals."""
    picture = view.image.rgb.copy()
    keys = mark_objects(picture, view.working.objects or [], view.working.rejected or [])
    return picture, [*keys, Key("numbers: gains, in nats" if keys else "none proposed", canvas.INK, "none")]


def draw_objects(view: View) -> np.ndarray:
    """The proposals on the photo and, beside it, the accepted ones as their models draw them."""
    picture, keys = objects_panel(view)
    panels = [canvas.captioned(picture, "Objects", keys)]
    if view.working.objects:
        synthesis = canvas.faded(view.image.rgb, 0.25)
        paint_objects(synthesis, view.working.objects)
        paint_templates(synthesis, view.working.objects)
        panels.append(canvas.captioned(synthesis, "Drawn from their models"))
    return canvas.beside(panels)
