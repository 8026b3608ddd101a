"""depth.png: coloured depth with its scale, Marr's needle map under the 3D sketch, and a view from the side."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.depth import Contour, Depth
from imparse.geometry.polylines import resampled, tangents
from imparse.pipeline.view import View
from imparse.stages.depth.maps import in_unit, shares_of

from . import canvas
from .canvas import BLUE, GREY, INK, ORANGE, VERMILION, WHITE, Key
from .depth_side import TURN, side_view

_RAMP = cv2.applyColorMap(np.arange(256, dtype=np.uint8)[:, None], cv2.COLORMAP_VIRIDIS)[:, 0, ::-1]
_SOURCES = {"stereo": "stereo", "shading": "shading", "layers": "one photo"}
_LIGHT = np.array([[-0.45, 0.55, 0.7]], np.float32)


def draw_depth(view: View) -> np.ndarray:
    depth, weight = view.part("depth"), canvas.pen(view.frame.shape)
    coloured, span = view.once(_coloured)
    scaled = canvas.above([coloured, _scale(depth, span, coloured.shape[1], weight)], 0)
    needles, keys = _needle_map(view, weight)
    panels = [
        canvas.captioned(scaled, f"Depth from {_SOURCES[depth.source]}: {depth.unit}", weight=weight),
        canvas.captioned(needles, "Surface orientation and contours", keys),
        canvas.captioned(side_view(view), f"Seen from {TURN} degrees to the left"),
    ]
    return (canvas.above if coloured.shape[1] > 2 * len(coloured) else canvas.beside)(panels)


def depth_panel(view: View) -> tuple[np.ndarray, list[Key]]:
    depth, (picture, span) = view.part("depth"), view.once(_coloured)
    far, near = ("" if depth.kind == "relative" else f" {_number(value)}" for value in in_unit(depth, span))
    keys = [Key(f"far{far}", tuple(_RAMP[0].tolist()), "patch"), Key(f"near{near}", tuple(_RAMP[-1].tolist()), "patch")]
    return picture, [*keys, Key("relative" if depth.kind == "relative" else depth.unit, INK, "none")]


def _number(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}" if abs(value) >= 0.01 else "0"


def _lit(view: View) -> np.ndarray:
    """How squarely each pixel faces a light at the upper left, from 0 to 1."""
    return cv2.transform(view.maps["normals.png"].astype(np.float32) / 127.5 - 1, _LIGHT).clip(0, 1)


def _coloured(view: View) -> tuple[np.ndarray, np.ndarray]:
    """The map in colour, and the shares of its range that the colours span. Stray extremes are left out of that."""
    nearness = view.maps["nearness.png"]
    shares, opaque = shares_of(nearness), nearness > 0
    some = shares[opaque][:: opaque.sum() // 50_000 + 1]
    span = np.percentile(some, [0.5, 99.7]) if len(some) and np.ptp(some) > 0 else np.array([0.0, 1.0])
    levels = (shares - float(span[0])) * float(255 / max(span[1] - span[0], 1e-6))
    picture = _RAMP.take(levels.clip(0, 255).astype(np.uint8), 0)
    picture[~opaque] = WHITE
    return picture, span


def _scale(depth: Depth, span: np.ndarray, width: int, weight: float) -> np.ndarray:
    size = 11 * weight
    strip = canvas.blank((round(2.8 * size), width))
    strip[round(0.4 * size) : round(1.3 * size)] = _RAMP[np.linspace(0, 255, width).astype(int)]
    places = np.linspace(0, 1, 5 if width > 25 * size else 2)
    for place, value in zip(places, in_unit(depth, span[0] + places * (span[1] - span[0])), strict=True):
        x, end = place * (width - 1), {0: " far", 1: " near"}.get(place, "")
        canvas.lines(strip, [np.array([[x, 1.3 * size], [x, 1.55 * size]])], INK, weight)
        canvas.write(strip, _number(value) + end, (x, 2.2 * size), size, centred=True)
    return strip


def _needle_map(view: View, weight: float) -> tuple[np.ndarray, list[Key]]:
    opaque, found = view.maps["nearness.png"] > 0, view.part("depth").contours
    picture = cv2.cvtColor(np.where(opaque, 196 + 59 * _lit(view), 255).astype(np.uint8), cv2.COLOR_GRAY2RGB)
    _needles(picture, view.maps["normals.png"], opaque, weight)
    paths = {kind: [contour.points for contour in found if contour.kind == kind] for kind in ("occluding", "crease", "wire")}
    canvas.dashed(picture, paths["crease"], VERMILION, weight)
    canvas.lines(picture, paths["wire"], ORANGE, 1.5 * weight)
    canvas.lines(picture, paths["occluding"], INK, weight)
    for tooth in (tooth for contour in found if contour.front for tooth in _teeth(contour, weight)):
        canvas.shapes(picture, [tooth], INK)
    keys = [Key("occluding, teeth in front", INK), Key("crease", VERMILION, "dashed"), Key("wire", ORANGE)]
    return picture, [Key("normal", BLUE), *(key for key, drawn in zip(keys, paths.values(), strict=True) if drawn)]


def _needles(picture: np.ndarray, normals: np.ndarray, opaque: np.ndarray, weight: float) -> None:
    """On a lattice, each normal as it would look standing on the surface."""
    spacing = round(13 * weight)
    lattice = np.s_[spacing // 2 :: spacing, spacing // 2 :: spacing]
    feet = np.argwhere(opaque[lattice])[:, ::-1] * spacing + spacing // 2
    tips = feet + (normals[lattice][opaque[lattice]][:, :2] / 127.5 - 1) * [0.85 * spacing, -0.85 * spacing]
    canvas.lines(picture, list(np.stack([feet, tips], 1)), BLUE, weight)
    for foot in feet.tolist():
        canvas.dot(picture, foot, 0.9 * weight, GREY)


def _teeth(contour: Contour, weight: float) -> np.ndarray:
    """(n, 3, 2): triangles along an occluding contour, on its nearer side."""
    points = resampled(np.ascontiguousarray(contour.points, np.float64), 5 * weight)
    along, places = tangents(points, 1)[1:-1:4] * 2.2 * weight, points[1:-1:4]
    inward = along[:, ::-1] * ([1.7, -1.7] if contour.front == "left" else [-1.7, 1.7])
    return np.stack([places - along, places + along, places + inward], 1)
