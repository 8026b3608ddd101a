"""The primal sketch as editable line art."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from imparse.document.model import Source
from imparse.document.sketch import Sketch, Stroke
from imparse.geometry.polylines import arc_lengths
from imparse.image import Image
from imparse.pipeline.view import View
from imparse.render.sketch_synthesis import synthesize
from imparse.stages.scales.marks import find_marks

from . import svg
from .repeats import around, repeats

_BOUNDARY = 0.35  # the salience from which an edge counts as an outline
_CONTOUR = 40  # working pixels; a shorter stroke along a mark draws only a part of it
_SLENDER = 4  # widths; a shorter ridge would be a blot
_PAPER = 30  # grey levels; ground this near to the mean colour of the image is its paper,
_WHITE = 200  # and so is ground this light
INK = "#1e1e22"
_PENCIL = "#8c8c92"
PEN = {"fill": "none", "stroke-linecap": "round", "stroke-linejoin": "round"}


def sketch_svg(view: View) -> bytes:
    """Layers of textures (hidden), faint edges, small marks, dark lines as they are, blobs, and outlines weighted by salience."""
    sketch, image = view.document.sketch, view.document.image
    assert sketch is not None
    root, pen = svg.drawing(image), pen_width(image)
    textures = svg.layer(root, "textures", "Textures")
    textures.attrib |= {"style": "display:none", "fill-rule": "evenodd", "fill": "#a08c50"}
    for texture in sketch.textures:
        strength = f"{min(np.ptp(texture.quantiles[-1]) / 250, 1) ** 0.5:.2f}"
        SubElement(textures, "path", id=f"texture-{texture.id}", d=svg.path_data(texture.outline, True), opacity=strength)
    names = ("Details", "Marks", "Lines", "Blobs", "Outlines")
    details, marks, lines, blobs, outlines = (svg.layer(root, name.lower(), name) for name in names)
    marks.attrib |= PEN | {"stroke": INK, "stroke-width": f"{max(pen, 1):.2f}"}
    for mark in _marks(view):
        SubElement(marks, "path", d=curve(mark))
    details.attrib |= PEN | {"stroke": _PENCIL}
    outlines.attrib |= PEN | {"stroke": INK}
    lines.attrib |= PEN
    for stroke in sketch.strokes:
        if not _is_drawn_line(stroke, sketch.colour):
            _path(
                outlines if stroke.salience >= _BOUNDARY else details, stroke, stroke.points, pen * (0.4 + 1.2 * stroke.salience)
            )
        else:
            _ridge(lines, stroke)
    for node in sketch.nodes:
        if node.colours is not None:
            place = {"cx": f"{node.x:g}", "cy": f"{node.y:g}", "r": f"{node.radius:g}"}
            ring = {} if _is_ink(*node.colours) else {"stroke": _PENCIL, "stroke-width": f"{0.4 * pen:.2f}"}
            SubElement(blobs, "circle", place | ring, id=f"blob-{node.id}", fill=svg.hex_colour(node.colours[0]))
    return svg.encoded(root)


def _marks(view: View) -> list[np.ndarray]:
    """The eyes, lips and letters that the textons and the shading hold, and that no long stroke inks. At full size."""
    sketch: Sketch = view.part("sketch")
    rgb = synthesize(sketch, view.frame.shape, None)
    inked = [stroke for stroke in sketch.strokes if stroke.salience >= _BOUNDARY or _is_drawn_line(stroke, sketch.colour)]
    near_ink = around([stroke.points for stroke in inked if arc_lengths(stroke.points)[-1] > _CONTOUR], view.frame.shape)
    marks = find_marks(Image(rgb, np.ones(view.frame.shape, bool), rgb))
    return [((mark + 0.5) * view.frame.scale - 0.5).round(2) for mark in marks if not repeats(mark, near_ink)]


def pen_width(image: Source) -> float:
    return max((image.width * image.height) ** 0.5 / 450, 0.5)


def _is_drawn_line(stroke: Stroke, mean_colour: np.ndarray) -> bool:
    """Whether it is ink on paper. A fold in cloth or a shadow is dark too, but in its own colour and width it makes a smear."""
    if stroke.kind == "edge" or arc_lengths(stroke.points)[-1] < _SLENDER * stroke.width:
        return False
    ground = stroke.colours[:, [0, -1]]
    is_paper = abs(ground.mean(0) - mean_colour).max() < _PAPER or ground.mean(0).min() > _WHITE
    return bool(is_paper) and _is_ink(stroke.colours[:, 1], ground)


def _is_ink(mark: np.ndarray, ground: np.ndarray) -> bool:
    """A highlight would not show on paper in its own colour."""
    return bool(mark.mean() < ground.mean())


def _path(parent: Element, stroke: Stroke, points: np.ndarray, width: float, suffix: str = "") -> Element:
    return SubElement(parent, "path", {"id": f"stroke-{stroke.id}{suffix}", "d": curve(points), "stroke-width": f"{width:.2f}"})


def _ridge(parent: Element, stroke: Stroke) -> None:
    """A multi-ridge is its outer lines' colour, with its middle band drawn over it."""
    colours = stroke.colours.mean(0)
    _path(parent, stroke, stroke.points, stroke.width).set("stroke", svg.hex_colour((colours[1] + colours[-2]) / 2))
    if stroke.gap:
        _path(parent, stroke, stroke.points, stroke.gap, "-gap").set("stroke", svg.hex_colour(colours[2]))


def curve(points: np.ndarray) -> str:
    """Cubic Beziers through the points. Handles are no longer than the shorter neighbour allows, so straight runs stay so."""
    if len(points) < 3:
        return svg.path_data([points])
    chords = np.diff(points, axis=0)
    lengths = np.hypot(*chords.T)[:, None] + 1e-9
    ways = chords / lengths
    handles = np.zeros(points.shape)
    tangents = (ways[:-1] * lengths[:-1] + ways[1:] * lengths[1:]) / (lengths[:-1] + lengths[1:])
    handles[1:-1] = tangents * np.minimum(lengths[:-1], lengths[1:]) / 3
    controls = np.hstack([(points + handles)[:-1], (points - handles)[1:], points[1:]]).round(2).tolist()
    return (
        svg.path_data([points[:1]])
        + "".join("C{:g},{:g} {:g},{:g} {:g},{:g}".format(*row) for row in controls)
        + "Z" * bool((points[0] == points[-1]).all())
    )
