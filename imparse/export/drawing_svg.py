"""The sketch pyramid as a line drawing: in layers for an editor, and for one pen on a plotter."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from imparse.document.scales import Scales, Trace
from imparse.geometry.polylines import arc_lengths
from imparse.pipeline.view import View

from . import svg
from .pen import joined_and_ordered
from .repeats import around, repeats
from .sketch_svg import INK, PEN, curve, pen_width

# These were set by eye on photos, drawings and handwriting. Lengths are in working pixels.
_SALIENT = 0.35  # a stroke that dies at once is drawn only if it is a likely boundary,
_LONG = 18.0  # or as long as this
_GAP = 2.0  # the pen stays down across it
_MARGIN = 0.05  # of the page's shorter side
_NIB = 0.3  # millimetres


def _chosen(view: View) -> tuple[list[np.ndarray], list[Trace]]:
    """The marks and the strokes to draw, at full size. All have the finest level's geometry; the pyramid ranks the strokes.

    A stroke that lives on outranks a mark along the same line. Marks outrank the rest, which only outline them or are parts.
    """
    scales: Scales = view.part("scales")
    assert view.document.scales is not None
    strokes = scales.levels[0].strokes
    lasting = [stroke.lives[1] > 1 and stroke.salience >= _SALIENT for stroke in strokes]
    near_lasting = around([stroke.points for stroke, lasts in zip(strokes, lasting, strict=True) if lasts], view.frame.shape)
    marks = [i for i, mark in enumerate(scales.marks) if not repeats(mark, near_lasting)]
    near_marks = around([scales.marks[i] for i in marks], view.frame.shape)
    drawn = [i for i, stroke in enumerate(strokes) if lasting[i] or (_matters(stroke) and not repeats(stroke.points, near_marks))]
    return [view.document.scales.marks[i] for i in marks], [view.document.scales.levels[0].strokes[i] for i in drawn]


def _matters(stroke: Trace) -> bool:
    return not stroke.dies or stroke.salience >= _SALIENT or arc_lengths(stroke.points.astype(float))[-1] >= _LONG


def drawing_svg(view: View) -> bytes:
    """A layer for the marks, and one for each level with the strokes that live up to it, heavier the longer they live."""
    assert view.document.scales is not None
    marks, strokes = _chosen(view)
    root, pen = svg.drawing(view.document.image), pen_width(view.document.image)
    layer = _inked(svg.layer(root, "marks", "Marks"), max(pen, 1))
    for path in joined_and_ordered(marks, 0.01):
        SubElement(layer, "path", d=_path_data(path))
    for level in range(len(view.document.scales.levels)):
        layer = _inked(svg.layer(root, f"level-{level}", f"Level {level}"), pen * min(0.5 + 0.35 * level, 1.5))
        for stroke in strokes:
            if stroke.lives[1] == level:
                SubElement(layer, "path", id=f"stroke-{stroke.id}", d=curve(stroke.points))
    return svg.encoded(root)


def plot_svg(view: View) -> bytes:
    """The same lines in millimetres, in the middle of the page."""
    assert view.document.scales and view.document.scales.paper
    paper, full = np.array(view.document.scales.paper), np.array(view.frame.full)
    zoom = ((paper - 2 * _MARGIN * paper.min()) / full).min()
    marks, strokes = _chosen(view)
    lines = [(line - (full - 1) / 2) * zoom + paper / 2 for line in [*marks, *(stroke.points for stroke in strokes)]]
    root = svg.drawing(view.document.image)
    root.attrib |= {"width": f"{paper[0]:g}mm", "height": f"{paper[1]:g}mm", "viewBox": f"0 0 {paper[0]:g} {paper[1]:g}"}
    layer = _inked(svg.layer(root, "pen", "1 Pen"), _NIB)
    for path in joined_and_ordered(lines, _GAP * view.frame.scale.mean() * zoom):
        SubElement(layer, "path", d=_path_data(path))
    return svg.encoded(root)


def _inked(layer: Element, width: float) -> Element:
    layer.attrib |= PEN | {"stroke": INK, "stroke-width": f"{width:.2f}"}
    return layer


def _path_data(path: list[np.ndarray]) -> str:
    """One unbroken line. A loop ends where it starts anyway, and closing it would take the pen back to the path's start."""
    return "M" + "L".join(curve(line)[1:].removesuffix("Z") for line in path)
