"""The image redrawn from its primal sketch alone."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.sketch import Sketch
from imparse.errors import InputError
from imparse.image import OPPONENT
from imparse.pipeline.view import View
from imparse.stages.sketch.painting import paint
from imparse.stages.sketch.shading import shade
from imparse.stages.sketch.textons import texton_plane
from imparse.textures.grain import sample_grain
from imparse.textures.octaves import FILTERS, LEVELS

_BANDS = {"edge": 2, "ridge": 3, "multi-ridge": 5}


def draw_sketch_synthesis(view: View) -> np.ndarray:
    assert view.working.sketch is not None
    return synthesize(view.working.sketch, view.frame.shape, np.random.default_rng(view.document.settings["seed"]))


def synthesize(sketch: Sketch, shape: tuple[int, int], rng: np.random.Generator | None) -> np.ndarray:
    """The strokes' profiles and the membrane between them, plus shading, plus textons, plus grain if there is an `rng`."""
    _check(sketch)
    picture, free = paint(shape, sketch.strokes, sketch.nodes, sketch.colour)
    rest = shade(shape, sketch.shading)
    textons = texton_plane(shape, sketch.textons)
    if rng and sketch.textures:
        rest += sample_grain(sketch.textures, free, textons, rng)
    else:
        rest[..., 0] += textons
    picture += cv2.transform(rest, OPPONENT.T)
    return cv2.convertScaleAbs(np.maximum(picture, 0))


def _check(sketch: Sketch) -> None:
    """The schema leaves the shapes of arrays open, and an edited document may get them wrong."""
    for stroke in sketch.strokes:
        bands = _BANDS[stroke.kind]
        if stroke.colours.shape[1:] != (bands, 3) or not len(stroke.colours):
            raise InputError(f"stroke {stroke.id} needs {bands} RGB colours for each piece")
    for node in sketch.nodes:
        if node.colours is not None and node.colours.shape != (2, 3):
            raise InputError(f"blob {node.id} needs 2 RGB colours")
    for texture in sketch.textures:
        if texture.quantiles.shape != (FILTERS, len(LEVELS)) or texture.tint.shape != (2,):
            raise InputError(f"texture {texture.id} needs {len(LEVELS)} quantiles for each of {FILTERS} filters, and 2 tints")
