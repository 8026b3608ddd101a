"""The places of curves, text and faces in the order."""

from __future__ import annotations

import numpy as np

from imparse.document.curves import Curves
from imparse.document.layers import Overlay
from imparse.document.objects import Object
from imparse.geometry.polylines import resampled
from imparse.geometry.rasters import at_points

_SHARE = 0.1  # of an overlay's points, below which a surface is only grazed


def place_overlays(
    visible: np.ndarray, ranks: np.ndarray, ridge: np.ndarray, curves: Curves | None, objects: list[Object] | None
) -> list[Overlay]:
    """Each lies just in front of the surfaces on which it shows. `visible` holds surface ids, and `ranks` their ranks in turn.

    Where a curve was carried across a gap in its ridge, it does not show, and so may pass behind what is there.
    """

    def place(kind: str, identifier: int, points: np.ndarray) -> Overlay:
        surfaces, counts = np.unique(at_points(visible, points), return_counts=True)
        over = surfaces[(surfaces > 0) & (counts >= min(_SHARE * len(points), counts.max()))]
        return Overlay(kind=kind, id=identifier, rank=int(ranks[over - 1].max(initial=-1)) + 1, over=over.tolist())

    overlays = [place("curve", c.id, _showing(c.points, ridge)) for c in (curves.curves if curves else [])]
    return overlays + [place(item.kind, item.id, _inside(item.polygon)) for item in objects or [] if item.kind != "template"]


def _showing(points: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    points = resampled(np.ascontiguousarray(points, float), 2.0) if len(points) > 1 else points
    strength = at_points(ridge, points)
    return points[strength >= 0.2 * strength.mean()]


def _inside(polygon: np.ndarray) -> np.ndarray:
    """Points spread over a convex polygon, short of its rim."""
    ring, centre = np.concatenate([polygon, polygon[:1]]).astype(float), polygon.mean(0)
    rim = resampled(ring, float(np.ptp(ring, axis=0).sum()) / 16 + 1)
    return np.concatenate([centre + share * (rim - centre) for share in (0.3, 0.55, 0.8)])
