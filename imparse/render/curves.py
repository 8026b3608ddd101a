"""Pictures of curves: their kinds over the photo, and the curves drawn back from their models."""

from __future__ import annotations

import math
from collections import Counter

import numpy as np

from imparse.document.curves import Curve, Curves
from imparse.pipeline.view import View
from imparse.runtime.kernel import kernel

from . import canvas
from .canvas import Key

_KINDS = {None: ("free", canvas.VERMILION), "parallel": ("parallel", canvas.BLUE), "tree": ("tree", canvas.GREEN)}
_LABEL_PLACES = (0.5, 0.35, 0.65, 0.2, 0.8)  # shares of the way along a curve
_CRISP = 0.35  # a blur that only antialiases


def draw_curves(view: View) -> np.ndarray:
    shared, keys = view.once(curves_panel)
    panel = shared.copy()
    curves = view.working.curves
    assert curves is not None
    redrawn = canvas.blank(panel.shape, _paper(curves))
    paint_curves(redrawn, curves)
    _label(panel, curves)
    notes = _totals(view, redrawn)
    return canvas.beside(
        [canvas.captioned(panel, "Curves, by id", keys), canvas.captioned(redrawn, "Drawn from their widths and colours", notes)]
    )


def _label(picture: np.ndarray, curves: Curves) -> None:
    """Write each curve's id on it, longest curves first. One that finds no free place goes without."""
    size = 10 * canvas.pen(picture.shape)
    taken = np.zeros(picture.shape[:2], bool)
    for curve in sorted(curves.curves, key=lambda curve: -curve.length):
        half = np.array([canvas.text_width(str(curve.id), size) / 2 + 1, 0.65 * size + 1])
        for share in _LABEL_PLACES:
            at = curve.points[int(share * len(curve.points))]
            (left, top), (right, bottom) = np.rint([at - half, at + half]).clip(0).astype(int)
            if not taken[top:bottom, left:right].any():
                taken[top:bottom, left:right] = True
                canvas.write(picture, str(curve.id), at, size, centred=True, plate=canvas.WHITE)
                break


def _totals(view: View, picture: np.ndarray) -> list[Key]:
    """The total length and the maximum width, whose place gets a ring."""
    curves = view.document.curves
    assert curves is not None and view.working.curves is not None
    keys = [Key(f"total length {curves.spelled(sum(curve.length for curve in curves.curves))}", canvas.INK, "none")]
    if widest := curves.widest_curve():
        width, x, y = view.frame.to_working(widest).widest()
        pen = canvas.pen(picture.shape)
        canvas.dot(picture, (x, y), width / 2 + 5 * pen, canvas.VERMILION, 1.5 * pen)
        keys.append(Key(f"widest: {curves.spelled(widest.widest()[0])}, on curve {widest.id}", canvas.VERMILION, "ring"))
    return keys


def curves_panel(view: View) -> tuple[np.ndarray, list[Key]]:
    """Each curve at its width over the faded photo, coloured by its kind. A pale casing shows which passes in front."""
    curves = view.working.curves
    assert curves is not None
    picture = canvas.faded(view.image.rgb, 0.5)
    pen, cover = canvas.pen(picture.shape), np.zeros(picture.shape[:2], np.float32)
    kinds = {group.id: group.kind for group in curves.groups}
    ordered = [(curve, np.maximum(curve.widths, 1.4 * pen)) for curve in curves.back_to_front()]
    for curve, widths in ordered:
        _paint(picture, cover, curve, widths + 1.6 * pen, canvas.WHITE, _CRISP)
    for curve, widths in ordered:
        if curve.over:
            _paint(picture, cover, curve, widths + 1.6 * pen, canvas.WHITE, _CRISP)
        _paint(picture, cover, curve, widths, _KINDS[kinds.get(curve.group or 0)][1], _CRISP)
    counts: Counter[str | None] = Counter(kinds.get(curve.group or 0) for curve in curves.curves)
    keys = [Key(f"{label} ({counts[kind]})", colour) for kind, (label, colour) in _KINDS.items() if counts[kind]]
    return picture, keys + _mark_groups(picture, curves, pen) or [Key("no curves", canvas.GREY, "none")]


def paint_curves(picture: np.ndarray, curves: Curves) -> None:
    """Paint the curves in their own colours, widths and blur, from back to front."""
    cover = np.zeros(picture.shape[:2], np.float32)
    for curve in curves.back_to_front():
        _paint(picture, cover, curve, curve.widths, curve.point_colours(), curve.blur)


def _paper(curves: Curves) -> canvas.Colour:
    """A grey on which all the curves show: pale behind dark curves, dark behind bright ones."""
    bright = sum(curve.length for curve in curves.curves if curve.colours.mean() > 150)
    return (round(238 - 190 * bright / (sum(curve.length for curve in curves.curves) + 1e-9)),) * 3


def _mark_groups(picture: np.ndarray, curves: Curves, pen: float) -> list[Key]:
    by_id, keys = {curve.id: curve for curve in curves.curves}, []
    for group in curves.groups:
        if group.kind == "parallel":
            canvas.dashed(picture, [_way_across([by_id[member].points for member in group.curves])], canvas.INK, pen)
            keys.append(Key("order in a group", canvas.INK, "dashed"))
        for fork in [] if group.branch_points is None else group.branch_points:
            canvas.dot(picture, fork, 1.5 * pen, canvas.INK)
            keys.append(Key("branch point", canvas.INK, "dot"))
        if group.root:
            root = by_id[group.root]
            thicker_end = 0 if root.widths[0] >= root.widths[-1] else -1
            canvas.dot(picture, root.points[thicker_end], root.widths[thicker_end] / 2 + 3 * pen, canvas.INK, pen)
            keys.append(Key("root", canvas.INK, "ring"))
    return sorted(set(keys))


def _way_across(axes: list[np.ndarray]) -> np.ndarray:
    way = [axes[0][len(axes[0]) // 2]]
    for axis in axes[1:]:
        way.append(axis[np.hypot(*(axis - way[-1]).T).argmin()])
    return np.array(way)


def _paint(
    picture: np.ndarray, cover: np.ndarray, curve: Curve, widths: np.ndarray, colours: np.ndarray | canvas.Colour, blur: float
) -> None:
    stations = np.empty((len(curve.points), 6))
    stations[:, :2], stations[:, 2], stations[:, 3:] = curve.points, widths / 2, colours
    _stroke(picture, cover, stations, max(float(blur), 0.25))


@kernel
def _stroke(picture: np.ndarray, cover: np.ndarray, stations: np.ndarray, blur: float) -> None:
    """Lay a blurred ribbon over the picture; `stations` has rows of x, y, half-width and RGB.

    The first pass gathers each pixel's cover, so that none is painted twice. The second paints, and leaves `cover` at zero.
    """
    for painting in range(2):
        for i in range(1, len(stations)):
            x0, y0, x1, y1 = stations[i - 1, 0], stations[i - 1, 1], stations[i, 0], stations[i, 1]
            margin, u, v = max(stations[i - 1, 2], stations[i, 2]) + 2.5 * blur + 1, x1 - x0, y1 - y0
            for y in range(max(int(min(y0, y1) - margin), 0), min(int(max(y0, y1) + margin), cover.shape[0])):
                for x in range(max(int(min(x0, x1) - margin), 0), min(int(max(x0, x1) + margin), cover.shape[1])):
                    if not painting:
                        share = min(max(((x - x0) * u + (y - y0) * v) / (u * u + v * v + 1e-12), 0.0), 1.0)
                        away = math.sqrt((x - x0 - share * u) ** 2 + (y - y0 - share * v) ** 2)
                        half = stations[i - 1, 2] + share * (stations[i, 2] - stations[i - 1, 2])
                        inside = math.erf((half - away) / (1.414 * blur)) + math.erf((half + away) / (1.414 * blur))
                        cover[y, x] = max(cover[y, x], inside / 2)
                    elif cover[y, x] > 0:
                        for c in range(3):
                            picture[y, x, c] = int(picture[y, x, c] + cover[y, x] * (stations[i, 3 + c] - picture[y, x, c]) + 0.5)
                        cover[y, x] = 0
