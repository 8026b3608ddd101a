"""The image redrawn from its primal sketch alone."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.sketch import Sketch
from imparse.image import OPPONENT
from imparse.stages.sketch.painting import paint
from imparse.stages.sketch.sampling import sample_grain
from imparse.stages.sketch.shading import shade
from imparse.view import View


def draw_sketch_synthesis(view: View) -> np.ndarray:
    assert view.working.sketch is not None
    return synthesize(view.working.sketch, view.frame.shape, np.random.default_rng(view.document.settings["seed"]))


def synthesize(sketch: Sketch, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """The strokes' profiles and the membrane between them, plus shading, plus sampled grain."""
    picture, free = paint(shape, sketch.strokes, sketch.nodes, sketch.colour)
    shading = shade(shape, sketch.shading)
    picture += cv2.transform(shading + sample_grain(sketch.textures, free, cv2.extractChannel(shading, 0), rng), OPPONENT.T)
    return cv2.convertScaleAbs(np.maximum(picture, 0))
