"""Curves as an editable drawing."""

from __future__ import annotations

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from imparse.document.curves import Curve, Curves
from imparse.geometry.polylines import key_points, tangents
from imparse.pipeline.view import View

from . import svg

_TOLERANCE = 0.1
_EVEN = 0.5  # a curve whose width varies by less than this is one stroke


def curves_svg(view: View) -> bytes:
    """A layer of the curves at their widths and colours, from back to front, and a hidden layer of their axes by group."""
    curves = view.document.curves
    assert curves is not None
    root = svg.drawing(view.document.image)
    bodies = svg.layer(root, "curves", "Curves")
    bodies.attrib |= {"stroke-linecap": "round", "stroke-linejoin": "round"}
    for curve in curves.back_to_front():
        SubElement(_body(bodies, curve), "title").text = _title(curves, curve)
    axes = svg.layer(root, "axes", "Medial axes")
    axes.attrib |= {"fill": "none", "stroke": "#000000", "stroke-width": "0.5", "style": "display:none"}
    groups = {group.id: SubElement(axes, "g", id=f"{group.kind}-{group.id}") for group in curves.groups}
    for curve in curves.curves:
        SubElement(groups.get(curve.group or 0, axes), "path", id=f"axis-{curve.id}", d=svg.path_data([_thinned(curve.points)]))
    return svg.encoded(root)


def _body(parent: Element, curve: Curve) -> Element:
    """A stroke; or, if the width varies, an outline that a stroke of the least width rounds off."""
    colour, least = svg.hex_colour(curve.point_colours().mean(0)), curve.widths.min()
    if curve.widths.max() - least < _EVEN:
        path, fill, width = svg.path_data([_thinned(curve.points)]), "none", curve.mean_width
    else:
        side = tangents(np.array(curve.points, float), 2)[:, ::-1] * [1, -1] * (curve.widths - least)[:, None] / 2
        outline = np.vstack([curve.points + side, (curve.points - side)[::-1]])
        path, fill, width = svg.path_data([_thinned(outline)], closed=True), colour, least
    return SubElement(parent, "path", {"stroke-width": f"{width:g}"}, id=f"curve-{curve.id}", d=path, fill=fill, stroke=colour)


def _title(curves: Curves, curve: Curve) -> str:
    length, mean, most = (curves.spelled(size) for size in (curve.length, curve.mean_width, curve.widest()[0]))
    return f"Curve {curve.id}: {length} long, {mean} wide, at most {most}"


def _thinned(points: np.ndarray) -> np.ndarray:
    return points[key_points(np.array(points, float), _TOLERANCE)]
