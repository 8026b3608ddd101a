"""What must hold of a document beyond its types. People edit them, so it is checked once, on loading."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any

import numpy as np

from imparse.errors import InputError

from .hints import check_hints
from .model import SECTIONS, Document
from .units import convert

MOST_PIXELS = 250_000_000
MOST_IDS = 2**16 - 1  # the rasters hold 16 bits
_MOST_ENTRIES = 10**7
_REACH = 4  # times the image's longer side: no point lies farther out, and nothing is wider


def _require(holds: object, cause: str) -> None:
    if not holds:
        raise InputError(f"malformed document: {cause}")


def check(document: Document) -> None:
    size = document.settings.get("working_size")
    _require(isinstance(size, int | float) and size >= 0, "its settings lack a working_size")
    _require(document.image.width * document.image.height <= MOST_PIXELS, "its image is over the limit of 250 megapixels")
    for key in SECTIONS:
        needs_recipe = getattr(document, key) is not None and key in document.settings
        _require(not needs_recipe or key in document.recipes, f"`{key}` has no entry in `recipes`")
        _check_sizes(getattr(document, key), key, max(document.image.width, document.image.height, 64))
    check_hints(document.hints or [], document.image.width, document.image.height)
    regions = _ids("region", document.regions or [], MOST_IDS)
    objects = _ids("object", (document.objects or []) + (document.rejected or []))
    _ids("template-part", [part for item in document.objects or [] for part in item.parts or []])
    if document.sketch:
        _check_sketch(document)
    if document.curves:
        _check_curves(document)
    if document.partition:
        _refer("a border", "region", (region for border in document.partition.borders for region in border.regions), regions)
    if document.things is not None:
        _check_things(document, regions)
    if document.scene and document.scene.readings:
        _require(document.scene.readings.is_whole, "`scene.readings` is damaged; delete it, and it is measured again")
    if document.layers:
        things = {thing.id for thing in document.things or []}
        _refer("a surface", "thing", (surface.thing for surface in document.layers.surfaces), things)
        _check_surfaces(document.layers.surfaces, document.layers.occludes, regions)
        for reading in document.layers.alternatives:
            _check_surfaces(reading.surfaces, reading.occludes, regions)
        _check_overlays(document, objects)
    if document.graph:
        names = {node.id for node in document.graph.nodes}
        _refer(
            "an edge of the graph", "node", (end for edge in document.graph.edges for end in (edge.source, edge.target)), names
        )


def _ids(kind: str, entries: Collection[Any], most: int = _MOST_ENTRIES) -> set[int]:
    for number, count in Counter(entry.id for entry in entries).items():
        _require(count == 1, f"{count} {kind}s have the id {number}")
        _require(number <= most, f"the id of {kind} {number} is over the limit of {most}")
    return {entry.id for entry in entries}


def _refer(who: str, kind: str, references: Iterable[Any], known: Collection[Any]) -> None:
    for reference in references:
        _require(reference is None or reference in known, f"{who} refers to {kind} {reference}, which is not there")


def _divide(kind: str, wholes: Iterable[Any], regions: set[int]) -> None:
    """Every region belongs to exactly one of the wholes."""
    owners: Counter[int] = Counter()
    for whole in wholes:
        _refer(f"{kind} {whole.id}", "region", whole.regions, regions)
        owners.update(whole.regions)
    for region in regions:
        _require(owners[region] == 1, f"region {region} belongs to {owners[region]} {kind}s, not to one")


def _check_sizes(part: Any, key: str, side: int) -> None:
    """Geometry has the shape that its unit says, and stays near the image."""

    def rule(unit: str, fits: Callable[[np.ndarray], object], limit: float) -> Callable[[Any], Any]:
        def checked(value: Any) -> Any:
            array = np.asarray(value)
            _require(fits(array), f"`{key}` has {unit} of the wrong shape")
            largest = abs(array).max(initial=0)
            _require(largest <= limit, f"`{key}` has {unit} of {largest:g}, far beyond the image")
            return value

        return checked

    reach = _REACH * side
    rules = {
        "": lambda value: value,
        "points": rule("points", lambda array: array.ndim == 2 and array.shape[1] == 2, reach),
        "box": rule("a box", lambda array: array.shape == (4,), reach),
        "x": rule("an x", lambda array: True, reach),
        "y": rule("a y", lambda array: True, reach),
        "length": rule("a length", lambda array: array.ndim < 2, side**2),
        "width": rule("a width", lambda array: array.ndim < 2, side),
        "area": rule("an area", lambda array: True, reach**2),
    }
    convert(part, "", rules)


def _check_sketch(document: Document) -> None:
    assert document.sketch
    strokes = _ids("stroke", document.sketch.strokes)
    _ids("texture", document.sketch.textures)
    for node in document.sketch.nodes:
        _refer(f"node {node.id} of the sketch", "stroke", node.strokes, strokes)
    for stroke in document.sketch.strokes:
        _require(stroke.colours.ndim == 3 and stroke.colours.shape[2] == 3, f"stroke {stroke.id} has malformed colours")


def _check_curves(document: Document) -> None:
    assert document.curves
    curves, groups = _ids("curve", document.curves.curves), _ids("group", document.curves.groups)
    for curve in document.curves.curves:
        _refer(f"curve {curve.id}", "curve", [*curve.over, curve.parent], curves)
        _refer(f"curve {curve.id}", "group", [curve.group], groups)
        _require(len(curve.widths) == len(curve.points), f"curve {curve.id} does not have one width for each point")
        _require(curve.colours.shape == (3, 3), f"curve {curve.id} has malformed colours")
    for group in document.curves.groups:
        _refer(f"group {group.id}", "curve", [*group.curves, group.root], curves)


def _check_things(document: Document, regions: set[int]) -> None:
    things = document.things or []
    _ids("thing", things, MOST_IDS)
    _ids("part", [part for thing in things for part in thing.parts])
    _divide("thing", things, regions)
    for thing in things:
        _refer(
            f"a part of thing {thing.id}",
            "its region",
            (region for part in thing.parts for region in part.regions),
            thing.regions,
        )
    for other in document.scene.alternatives if document.scene else []:
        _divide("thing", other.things, _ids("region", other.regions, MOST_IDS))


def _check_surfaces(surfaces: list[Any], occludes: list[Any], regions: set[int]) -> None:
    known = _ids("surface", surfaces, MOST_IDS)
    _divide("surface", surfaces, regions)
    for surface in surfaces:
        _require(
            0 <= surface.rank <= MOST_IDS, f"surface {surface.id} has the rank {surface.rank}; ranks run from 0 to {MOST_IDS}"
        )
        _require(surface.colour.shape == (3,), f"surface {surface.id} has a malformed colour")
    _refer("an occlusion", "surface", (end for pair in occludes for end in (pair.front, pair.back)), known)


def _check_overlays(document: Document, objects: set[int]) -> None:
    assert document.layers
    curves = {curve.id for curve in document.curves.curves} if document.curves else set()
    surfaces = {surface.id for surface in document.layers.surfaces}
    for overlay in document.layers.overlays:
        _refer("an overlay", overlay.kind, [overlay.id], curves if overlay.kind == "curve" else objects)
        _refer("an overlay", "surface", overlay.over, surfaces)
        _require(0 <= overlay.rank <= MOST_IDS, f"an overlay has the rank {overlay.rank}; ranks run from 0 to {MOST_IDS}")
