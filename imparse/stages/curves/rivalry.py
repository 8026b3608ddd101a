"""Curves as rivals of the regions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import cv2
import numpy as np

from imparse.document.curves import Curve, Curves
from imparse.geometry.polylines import tangents
from imparse.geometry.rasters import at_points
from imparse.stages.rival import Rival

from .bars import WIDEST
from .stage import keep_curves

_SAME_COLOUR = 14  # grey levels
_ONE_BORDER = 0.35  # enough of the cue on a sliver's two borders that one border will do


def entrants(curves: Curves, rgb: np.ndarray, occupied: Sequence[np.ndarray]) -> dict[str, Rival]:
    """The curves outside the `occupied` polygons, by node name. A wire explains every border that runs along it.

    A wide curve is a region too, so it claims no pixels.
    """
    free = [curve for curve in curves.curves if not _lies_within(curve, occupied)]
    rivals = {}
    for curve, is_wire in zip(free, _wires(free, rgb), strict=True):
        width, explains = round(float(np.median(curve.widths))), float(is_wire)
        paths = [curve.points] if width <= WIDEST else []
        rivals[f"curve/{curve.id}"] = Rival(curve.gain, paths, False, width, explains, max(explains, _ONE_BORDER))
    return rivals


def survivors(curves: Curves, gains: Mapping[str, float], all_entrants: bool) -> Curves:
    entered = {curve.id: gains[f"curve/{curve.id}"] for curve in curves.curves if f"curve/{curve.id}" in gains}
    return keep_curves(curves, {number for number, gain in entered.items() if gain > 0 or all_entrants})


def _lies_within(curve: Curve, polygons: Sequence[np.ndarray]) -> bool:
    points = curve.points[:: len(curve.points) // 8 + 1].tolist()
    return any(all(cv2.pointPolygonTest(polygon, point, True) > -3 for point in points) for polygon in polygons)


def _wires(curves: Sequence[Curve], rgb: np.ndarray) -> list[bool]:
    """Which curves have one colour on both sides and a free end. An inked outline closes, or meets others."""
    crowd, wires = np.zeros(rgb.shape[:2], np.uint8), []
    marks = [np.rint(curve.points).astype(np.int32) for curve in curves]
    cv2.polylines(crowd, marks, False, 1)
    for curve, mark in zip(curves, marks, strict=True):
        across = tangents(np.ascontiguousarray(curve.points, float), 2)[:, ::-1] * (1, -1) * (curve.widths[:, None] / 2 + 3)
        left, right = (at_points(rgb, curve.points + side).astype(int) for side in (across, -across))
        reach = round(2 * curve.mean_width) + 6
        ends = (
            crowd[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1].sum() for x, y in mark[[0, -1]].clip(0)
        )
        wires.append(abs(np.median(left - right, 0)).max() < _SAME_COLOUR and min(ends) <= reach + 2)
    return wires
