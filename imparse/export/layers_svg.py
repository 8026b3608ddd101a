"""The completed surfaces as smooth shapes, each in an Inkscape layer of its own."""

from __future__ import annotations

from xml.etree.ElementTree import SubElement

import numpy as np

from imparse.geometry.polylines import key_points
from imparse.pipeline.view import View

from .names import surface_names
from .svg import drawing, encoded, hex_colour, layer

_TOLERANCE = 0.6  # working pixels: enough to drop the staircase of a traced outline
_CORNER = 0.75  # radians


def layers_svg(view: View) -> bytes:
    """Flat shapes in their mean colours, from back to front. The source image is not needed."""
    root, pixel = drawing(view.document.image), float(view.frame.scale.mean())
    names = surface_names(view.document)
    for surface in sorted(view.document.layers.surfaces if view.document.layers else [], key=lambda surface: surface.rank):
        colour, data = hex_colour(surface.colour), "".join(_smooth_path(ring, _TOLERANCE * pixel) for ring in surface.outline)
        # The thin stroke closes the cracks between shapes that just meet.
        style = {"fill": colour, "fill-rule": "evenodd", "stroke": colour, "stroke-width": f"{pixel / 2:.2f}"}
        SubElement(layer(root, f"surface-{surface.id}", names[surface.id]), "path", style, d=data)
    return encoded(root)


def _smooth_path(ring: np.ndarray, tolerance: float) -> str:
    """Cubic Bezier segments through the ring's key points, with one tangent at each except at the corners."""
    keys = ring[key_points(np.concatenate([ring, ring[:1]]).astype(float), tolerance)[:-1]]
    knots = (keys if len(keys) > 3 else ring) @ [1, 1j]
    after = np.roll(knots, -1) - knots
    before = np.roll(after, 1)
    tangents = before * abs(before) + after * abs(after)  # the longer side prevails, so that a straight one stays straight
    smooth = abs(np.angle(after * before.conj())) < _CORNER
    handles = smooth * tangents / (abs(tangents) + 1e-9) * np.minimum(abs(before), abs(after)).clip(max=20 * tolerance) / 3
    segments = np.stack([knots + handles, np.roll(knots - handles, -1), np.roll(knots, -1)], 1)
    return f"M{_pair(knots[0])}C" + " ".join(map(_pair, segments.ravel().tolist())) + "Z"


def _pair(point: complex) -> str:
    return f"{round(point.real, 2):.7g},{round(point.imag, 2):.7g}"
