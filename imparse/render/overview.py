"""parse.png: the stages side by side, above the parse graph."""

from __future__ import annotations

from importlib import import_module

import numpy as np

from imparse.image import resized
from imparse.pipeline.view import View

from . import canvas
from .parse_tree import draw_parse_tree

_TITLES = {
    "sketch": "Primal sketch",
    "regions": "Regions",
    "curves": "Curves",
    "things": "Things",
    "layers": "Layers",
    "depth": "Depth",
}
_PANEL_PIXELS = 320_000  # larger panels are shrunk, so that the whole can be taken in at once


def stage_panel(view: View, stage: str) -> tuple[np.ndarray, list[canvas.Key]]:
    """A stage drawn at the working size, and its legend."""
    return view.once(getattr(import_module(f"imparse.render.{stage}"), f"{stage}_panel"))


def _image_panel(view: View) -> tuple[np.ndarray, list[canvas.Key]]:
    from .objects import mark_objects

    picture = view.image.rgb.copy()
    return picture, mark_objects(picture, view.working.objects) if view.working.objects else []


def draw_overview(view: View) -> np.ndarray:
    stages, (width, height) = view.document.stages, view.frame.working
    panels = {"Image, faces and text" if "objects" in stages else "Image": _image_panel(view)}
    panels |= {title: stage_panel(view, stage) for stage, title in _TITLES.items() if stage in stages}
    shrink = min((_PANEL_PIXELS / (width * height)) ** 0.5, 1)
    size = max(round(width * shrink), 1), max(round(height * shrink), 1)
    captioned = [canvas.captioned(resized(picture, size), title, keys) for title, (picture, keys) in panels.items()]
    across = 2 if width > 2 * height or len(panels) == 4 else 7 if height > 2 * width else 4 if len(panels) > 6 else 3
    grid = canvas.above([canvas.beside(captioned[i : i + across]) for i in range(0, len(captioned), across)])
    return canvas.above([grid, draw_parse_tree(view, max(grid.shape[1], 760))])
