"""Sketch pursuit (Guo, Zhu and Wu; Zhu and Wu, section 5.2)."""

from __future__ import annotations

import math

import cv2
import numpy as np

from imparse.document.sketch import Bases, Node, Pattern, Sketch, Stroke, Texture
from imparse.image import OPPONENT, Image
from imparse.stages.cues.stage import Cues

from .blobs import pursue_blobs
from .energy import Costs
from .graph import graph_of
from .operators import Editor
from .painting import paint
from .pattern import learn_pattern
from .proposals import propose
from .pursuit import pursue
from .salience import add_joints
from .settings import SketchSettings
from .shading import pursue_shading, shade
from .strokes import describe
from .textures import find_textures


def find_sketch(image: Image, cues: Cues, settings: SketchSettings, detail: float = 0.5) -> Sketch:
    """Explain an image by strokes and blobs, the shading between them, and textures for the rest."""
    costs = Costs.of(settings, detail, image.opaque.size)
    strokes, nodes, energies = find_structure(image, cues, costs)
    colour = np.rint(cv2.mean(image.rgb)[:3]).astype(np.int64)
    painted, free = paint(image.shape, strokes, nodes, colour)
    residual = image.opponent - cv2.transform(painted, OPPONENT)
    shading = pursue_shading(residual, costs)
    residual -= shade(image.shape, shading)
    textures = find_textures(residual, free, image.opaque, settings.textures, costs.zoom)
    pattern = learn_pattern(image.opponent[..., 0], textures)
    return Sketch(
        strokes=strokes,
        nodes=nodes,
        textures=textures,
        colour=colour,
        shading=shading,
        sketchable=float((~free & image.opaque).sum() / (image.opaque.sum() or 1)),
        coding_length=_coding_length(strokes, nodes, shading, textures, pattern, image.opaque.size),
        energy=[round(energy, 1) for energy in energies],
        pattern=pattern,
    )


def find_structure(image: Image, cues: Cues, costs: Costs) -> tuple[list[Stroke], list[Node], list[float]]:
    """Phases 1 to 3."""
    if min(image.shape) < 3:
        return [], [], [0.0]
    proposals = propose(image, cues.boundary, cues.ridge, 2 * costs.noise)
    blobs = pursue_blobs(image.rgb, cues.boundary, proposals, costs)
    graph = graph_of(pursue(image.rgb, cues.boundary, proposals, blobs, costs), costs)
    energies = Editor(graph, proposals.traces, costs).run()
    add_joints(graph, costs.zoom)
    return *describe(image.rgb, graph, blobs, costs), energies


def _coding_length(
    strokes: list[Stroke], nodes: list[Node], shading: list[Bases], textures: list[Texture], pattern: Pattern | None, pixels: int
) -> dict[str, int]:
    """A plain code: a line's first point by its place in the image, 12 bits for each further point, 8 for any other value.

    The many small whole numbers of the shading take Elias's gamma code.
    """
    place = math.log2(pixels)
    lines = sum(place + 12 * len(stroke.points) + 8 * (stroke.colours.size + 3) for stroke in strokes)
    blobs = sum(place + 8 * (node.colours.size + 2) for node in nodes if node.colours is not None)
    numbers = [values for bases in shading for values in (bases.skips + 1, 2 * abs(bases.amplitudes) + 1)]
    regions = sum(sum(place + 12 * len(ring) for ring in t.outline) + 8 * (t.quantiles.size + 3) for t in textures)
    regions += sum(8 * (scale.filters.size + scale.quantiles.size) for scale in pattern.scales) if pattern else 0
    gamma = sum((2 * np.floor(np.log2(values)) + 1).sum() for values in numbers)
    return {"structure": round(lines + blobs), "shading": round(gamma), "textures": round(regions)}
