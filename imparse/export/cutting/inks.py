"""The curves and the text that are lifted off the surfaces, each kind onto one layer."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.document.curves import Curve
from imparse.document.objects import Lettering
from imparse.geometry.rasters import fill
from imparse.pipeline.view import View
from imparse.stages.layers.cutouts import window_around

# Set by eye on the sample images: fainter or shorter curves are mostly grain, folds and highlights.
_SALIENCE = 0.8
_LENGTH = 0.15  # of the image's longer side, for a curve or its group


class Ink(NamedTuple):
    name: str
    rgba: np.ndarray
    """The models' colours at the working size. Alpha is 255 where they paint, and 0 elsewhere."""


def inks(view: View, visible: np.ndarray) -> list[Ink]:
    """From back to front. `visible` holds the surfaces' ids. What lies on one thing in a photo is a marking, and stays on it."""
    document = view.document
    assert document.layers
    photo = document.scene is not None and document.scene.source == "networks"
    solid = {thing.id for thing in document.things or [] if thing.kind == "thing" and photo}
    marked = [[surface.id] for surface in document.layers.surfaces if surface.thing in solid]
    over = {(item.kind, item.id): item.over for item in document.layers.overlays if item.over not in marked}
    curves, text = (np.zeros((*visible.shape, 4), np.uint8) for _ in range(2))
    for curve in _plain_curves(view):
        if ("curve", curve.id) in over:
            _paint_curve(curves, curve, visible, over["curve", curve.id])
    for item in view.part("objects") or []:
        if (item.kind, item.id) in over and item.lettering and item.lettering.glyphs:
            _paint_text(text, item.lettering)
    curves[cv2.dilate(text[..., 3], None, iterations=2) > 0] = 0
    return [Ink(name, rgba) for name, rgba in (("curves", curves), ("text", text)) if rgba.any()]


def _plain_curves(view: View) -> list[Curve]:
    curves = view.part("curves")
    if not curves:
        return []
    lengths, least = {group.id: group.length for group in curves.groups}, _LENGTH * max(view.frame.working)
    return [c for c in curves.back_to_front() if c.salience >= _SALIENCE and lengths.get(c.group, c.length) >= least]


def _paint_curve(rgba: np.ndarray, curve: Curve, visible: np.ndarray, over: list[int]) -> None:
    """Only on the surfaces that it lies over, since it passes behind the others."""
    points = np.rint(curve.points).astype(int).clip(0, np.subtract(visible.shape[::-1], 1))
    showing, colours = np.isin(visible[points[:, 1], points[:, 0]], over), curve.point_colours().tolist()
    for i in np.flatnonzero(showing[:-1] & showing[1:]):
        cv2.line(rgba, points[i].tolist(), points[i + 1].tolist(), (*colours[i], 255), max(round(curve.widths[i]), 1))


def _paint_text(rgba: np.ndarray, lettering: Lettering) -> None:
    window, corner = window_around(lettering.glyphs)
    inside = fill(rgba[window].shape[:2], [ring - corner for ring in lettering.glyphs])
    rgba[window][inside] = np.r_[lettering.ink.clip(0, 255), 255]
