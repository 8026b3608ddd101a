"""The sketch pyramid: a primal sketch for each level of a Gaussian pyramid, linked (Zhu and Wu, section 9.5)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from imparse.document.scales import Level, Scales, Trace
from imparse.document.sketch import Sketch, Stroke
from imparse.document.units import Frame
from imparse.image import Image, resized
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.sketch.energy import Costs
from imparse.stages.sketch.settings import SketchSettings
from imparse.stages.sketch.stage import find_structure

from . import statistics
from .linking import Samples, link
from .marks import find_marks
from .settings import ScaleSettings

_SMALLEST = 24  # pixels; a level's shorter side has at least as many
_BLUR = 0.5  # pixels, before each halving
_CELLS = 40  # of the map of transitions, along the longer side
_SPARSE = 0.15  # cell widths of stroke; with less around, a cell has no structure


Sketching = tuple[CueSettings, SketchSettings, float]
"""The settings and the detail with which every level is sketched."""


def find_scales(image: Image, sketch: Sketch, sketching: Sketching, settings: ScaleSettings, rng: np.random.Generator) -> Scales:
    """`sketch` is that of the finest level."""
    coarser = [_strokes(small, image, *sketching) for small in _pyramid(image, settings.levels)]
    traces = link([sketch.strokes, *coarser])
    grey, mask = image.grey.astype(np.float32), image.opaque
    spectrum, levels = statistics.spectrum_of(grey, mask), []
    for level, strokes in enumerate(traces):
        if level:
            grey, mask = statistics.halved(grey), statistics.halved(mask.astype(np.float32)) == 1
        differences = statistics.gradients(grey, mask)
        levels.append(
            Level(
                level=level,
                strokes=strokes,
                gradients=statistics.gradient_histogram(differences),
                kurtosis=statistics.kurtosis(differences),
                entropy_rate=statistics.entropy_rate(grey, mask, rng),
            )
        )
    transitions = _transitions(traces, image.shape)
    return Scales(levels=levels, marks=find_marks(image), spectrum=spectrum, transitions=transitions, paper=settings.paper)


def _strokes(small: Image, image: Image, cues: CueSettings, settings: SketchSettings, detail: float) -> list[Stroke]:
    """A level's strokes, in the pixels of the image."""
    strokes = find_structure(small, find_cues(small, cues), Costs.of(settings, detail, small.opaque.size))[0]
    return Frame(image.frame.working, small.frame.working).to_full(strokes)


def _pyramid(image: Image, levels: int) -> Iterator[Image]:
    """The levels above the image itself."""
    for _ in range(1, levels):
        size = image.shape[1] // 2, image.shape[0] // 2
        if min(size) < _SMALLEST:
            return
        rgb = resized(cv2.GaussianBlur(image.rgb, (0, 0), _BLUR), size)
        image = Image(rgb, resized(image.opaque.astype(np.float32), size) > 0.5, rgb)
        yield image


def _transitions(traces: Sequence[Sequence[Trace]], shape: tuple[int, int]) -> np.ndarray:
    """For each cell of a grid, the mean level at which the strokes around it are first gone; 0 where there never are any.

    Every structure counts once, by its length at the finest level that has it.
    """
    cell = max(max(shape) / _CELLS, 1)
    grid = max(round(shape[0] / cell), 1), max(round(shape[1] / cell), 1)
    strokes = [stroke for level in traces for stroke in level if stroke.origin in (None, "birth")]
    samples = Samples.along([stroke.points for stroke in strokes], 1.0)
    ends = np.array([stroke.lives[1] + 1.0 for stroke in strokes])[samples.owners]
    y, x = (samples.points[:, 1 - axis].clip(0, shape[axis] - 1) for axis in range(2))
    length, total = (
        cv2.GaussianBlur(np.histogram2d(y, x, grid, [(0, shape[0]), (0, shape[1])], weights=weights)[0], (0, 0), 0.8)
        for weights in (None, ends)
    )
    return np.where(length > _SPARSE * cell, total / (length + 1e-9), 0).round(1)
