"""Sketch pursuit (Guo, Zhu and Wu; Zhu and Wu, section 5.2)."""

from __future__ import annotations

import math

import cv2
import numpy as np

from imparse.document.sketch import Bases, Node, Sketch, Stroke, Textons, Texture
from imparse.image import OPPONENT, Image
from imparse.stages.cues.stage import Cues
from imparse.textures.textons import SHAPES

from .blobs import pursue_blobs
from .energy import Costs
from .graph import graph_of
from .operators import Editor
from .painting import paint
from .proposals import propose
from .pursuit import pursue
from .salience import add_joints
from .settings import SketchSettings
from .shading import pursue_shading, shade
from .strokes import describe
from .textons import find_textons, texton_plane
from .textures import find_textures


def find_sketch(image: Image, cues: Cues, settings: SketchSettings, detail: float = 0.5) -> Sketch:
    """Explain an image by strokes and blobs, the shading between them, and textons and textures for the rest."""
    costs = Costs.of(settings, detail, image.opaque.size)
    strokes, nodes, energies = find_structure(image, cues, costs)
    colour = np.rint(cv2.mean(image.rgb)[:3]).astype(np.int64)
    painted, free = paint(image.shape, strokes, nodes, colour)
    residual = image.opponent - cv2.transform(painted, OPPONENT)
    textons = find_textons(cv2.extractChannel(residual, 0), image.opaque, costs)
    bars = texton_plane(image.shape, textons)
    residual[..., 0] -= bars
    shading = pursue_shading(residual, costs)
    residual -= shade(image.shape, shading)
    textures = find_textures(residual, bars, free, image.opaque, settings.textures, costs.zoom)
    return Sketch(
        strokes=strokes,
        nodes=nodes,
        textures=textures,
        colour=colour,
        shading=shading,
        sketchable=float((~free & image.opaque).sum() / (image.opaque.sum() or 1)),
        coding_length=_coding_length(strokes, nodes, shading, textures, textons, image.opaque.size),
        energy=[round(energy, 1) for energy in energies],
        textons=textons,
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
    strokes: list[Stroke], nodes: list[Node], shading: list[Bases], textures: list[Texture], textons: Textons | None, pixels: int
) -> dict[str, int]:
    """A plain code: a line's first point by its place in the image, 12 bits for each further point, 8 for any other value."""
    place = math.log2(pixels)
    lines = sum(place + 12 * len(stroke.points) + 8 * (stroke.colours.size + 3) for stroke in strokes)
    blobs = sum(place + 8 * (node.colours.size + 2) for node in nodes if node.colours is not None)
    regions = sum(sum(place + 12 * len(ring) for ring in t.outline) + 8 * (t.quantiles.size + 3) for t in textures)
    bars = _lattice_code(textons) + len(textons.skips) * math.log2(math.prod(SHAPES)) if textons else 0
    return {"structure": round(lines + blobs), "shading": sum(map(_lattice_code, shading)), "textures": round(regions + bars)}


def _lattice_code(bases: Bases | Textons) -> int:
    """The many small whole numbers of places and amplitudes take Elias's gamma code."""
    numbers = np.append(bases.skips + 1, 2 * abs(bases.amplitudes) + 1)
    return int((2 * np.floor(np.log2(numbers)) + 1).sum())
