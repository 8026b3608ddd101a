"""Each task: its set, the command that it runs, how the result is read and scored, and its peer."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks import outputs
from benchmarks.case import Case, Figures, Found, average
from benchmarks.commands import Program, export_layers, learn, redraw
from benchmarks.peers import depth as depth_peers
from benchmarks.peers import objects as object_peers
from benchmarks.peers import pictures as picture_peers
from benchmarks.peers import shapes as shape_peers
from benchmarks.scores import boxes, depth, lines, pictures, surfaces, things

LOWER_IS_BETTER = {"VI", "grain", "kB", "brier", "layers", "error", "copied"}
LOWER_IS_BETTER |= {"bad1", "bad1_all", "bad1_jumps", "teddy", "bad3", "degrees"}


class Task(NamedTuple):
    set: str
    """A folder of the data, or a maker in sets.py."""
    command: str
    """{set} stands for the set's folder."""
    read: Callable[[Path], Found]
    score: Callable[[Found, Case], Any]
    peer: Callable[[Case], Found] | None
    total: Callable[[list[Any]], Figures] = average
    before: Callable[[Program, Path], None] | None = None
    """Called with the set's folder."""
    after: Callable[[Program, Path], None] | None = None
    """Called with each result's folder."""


def meets(measure: str, value: float, bound: float) -> bool:
    return value <= bound if measure in LOWER_IS_BETTER else value >= bound


TASKS = {
    "sketch": Task("photos", "sketch", outputs.sketch, lines.boundaries, shape_peers.canny, lines.boundaries_total),
    "redraw": Task("figure", "sketch", outputs.redrawn, pictures.likeness, shape_peers.vtracer, after=redraw),
    "regions": Task("photos", "regions", outputs.regions, surfaces.partition, shape_peers.felzenszwalb),
    "posters": Task("poster", "regions", outputs.regions, surfaces.partition, shape_peers.felzenszwalb),
    "faces": Task("faces", "parse", outputs.faces, boxes.faces, object_peers.haar_cascade, boxes.faces_total),
    "crowds": Task("crowds", "parse", outputs.faces, boxes.faces, object_peers.haar_cascade, boxes.faces_total),
    "text": Task("text", "parse", outputs.text, boxes.text, object_peers.rapidocr),
    "cracks": Task(
        "cracks", "curves --polarity dark", outputs.curves, lines.centrelines, shape_peers.sato, lines.centrelines_total
    ),
    "wires": Task("wires", "curves", outputs.curves, lines.centrelines, shape_peers.sato, lines.centrelines_total),
    "vessels": Task(
        "vessels", "curves --polarity dark", outputs.curves, lines.centrelines, shape_peers.sato, lines.centrelines_total
    ),
    "groups": Task("wired", "curves", outputs.curves, lines.grouping, None),
    "order-given": Task(
        "figure", "layers --regions {set}/given", outputs.layers, surfaces.ownership, shape_peers.lower_and_smaller
    ),
    "order": Task("figure", "layers", outputs.layers, surfaces.ownership, shape_peers.felzenszwalb_lower_and_smaller),
    "completion": Task("layered", "layers", outputs.layers, surfaces.completion, shape_peers.hull_of_true_pieces),
    "things": Task("things", "layers", outputs.things, things.things, object_peers.detr_and_sam, things.things_total),
    "subjects": Task("subjects", "layers", outputs.things, things.subject, object_peers.grabcut),
    "picks": Task(
        "clicked", "layers --hints {set}/hints", outputs.things, things.picked, object_peers.sam_clicks, things.picked_total
    ),
    "mattes": Task(
        "mattes",
        "layers --regions {set}/given",
        outputs.stack,
        pictures.matte,
        picture_peers.closed_form_matting,
        after=export_layers,
    ),
    "plates": Task(
        "pasted", "layers --regions {set}/given", outputs.stack, pictures.plate, picture_peers.telea, after=export_layers
    ),
    "templates": Task(
        "cluttered",
        "find --template {set}/templates",
        outputs.templates,
        boxes.detections,
        object_peers.match_template,
        boxes.detections_total,
        learn,
    ),
    "textures": Task(
        "textures", "texture --size 384x384", outputs.texture, pictures.texture, picture_peers.spectrum_and_histogram
    ),
    "stereo": Task("stereo", "depth --right {set}/right", outputs.disparity, depth.stereo, depth_peers.sgbm),
    "streets": Task("streets", "depth --right {set}/right", outputs.disparity, depth.streets, depth_peers.sgbm),
    "shading": Task("shading", "depth --from shading", outputs.normals, depth.slopes, depth_peers.balloon),
    "cloth": Task("draped", "depth --from shading", outputs.normals, depth.slopes, depth_peers.flat),
    "rooms": Task("rooms", "depth", outputs.nearness, depth.depth_order, depth_peers.lower_row),
    "tables": Task("stereo", "depth", outputs.nearness, depth.depth_order, depth_peers.lower_row),
}
