"""The parse graph: how the entries of a document's stages hang together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from .document.graph import Graph, GraphEdge, GraphNode, Relation
from .document.model import Document
from .geometry.polylines import resampled, tangents
from .geometry.rasters import at_points
from .view import View

_Link = tuple[str, Relation, str]
_SIDE = 2.5  # how far from a stroke, in working pixels, the regions on its two sides are read
_SALIENT = 0.2  # fainter strokes are markings, and bound nothing


def link(view: View) -> Graph:
    document = view.document
    parts = list(_parts(document))
    depths = {f"surface/{entry.surface}": entry for entry in (document.depth and document.depth.surfaces) or []}
    nodes = [GraphNode(id="scene", kind="scene")]
    for _, _, name in parts:
        known = depths.get(name)
        nodes.append(
            GraphNode(
                id=name, kind=name.partition("/")[0], depth=known.depth if known else None, slope=known.slope if known else None
            )
        )
    links = [*parts, *_among_curves(document), *(_on_regions(view) if document.regions else [])]
    edges = [GraphEdge(source=source, target=target, relation=relation) for source, relation, target in links]
    return Graph(directed=True, multigraph=False, nodes=nodes, edges=edges + list(_occlusions(document)))


def _parts(document: Document) -> Iterator[_Link]:
    """The tree: surfaces hold regions, groups hold curves, and the sketch holds strokes and textures."""
    surfaces = document.layers.surfaces if document.layers else []
    owners = {region: f"surface/{surface.id}" for surface in surfaces for region in surface.regions}
    yield from (("scene", "part", f"surface/{surface.id}") for surface in surfaces)
    yield from ((owners.get(region.id, "scene"), "part", f"region/{region.id}") for region in document.regions or [])
    yield from (("scene", "part", f"{item.kind}/{item.id}") for item in document.objects or [])
    if document.curves:
        yield from (("scene", "part", f"group/{group.id}") for group in document.curves.groups)
        yield from (
            (f"group/{curve.group}" if curve.group else "scene", "part", f"curve/{curve.id}") for curve in document.curves.curves
        )
    if document.sketch:
        yield "scene", "part", "sketch"
        yield from (("sketch", "part", f"stroke/{stroke.id}") for stroke in document.sketch.strokes)
        yield from (("sketch", "part", f"texture/{texture.id}") for texture in document.sketch.textures)


def _among_curves(document: Document) -> Iterator[_Link]:
    for curve in document.curves.curves if document.curves else []:
        yield from ((f"curve/{curve.id}", "occludes", f"curve/{other}") for other in curve.over if other != curve.parent)
        if curve.parent:
            yield f"curve/{curve.id}", "branches", f"curve/{curve.parent}"


def _occlusions(document: Document) -> Iterator[GraphEdge]:
    if document.layers:
        for pair in document.layers.occludes:
            yield GraphEdge(
                source=f"surface/{pair.front}", target=f"surface/{pair.back}", relation="occludes", probability=pair.probability
            )
        for overlay in document.layers.overlays:
            yield from (
                GraphEdge(source=f"{overlay.kind}/{overlay.id}", target=f"surface/{s}", relation="occludes") for s in overlay.over
            )


def _on_regions(view: View) -> Iterator[_Link]:
    """Which regions touch, which lie under each object and curve, and which each stroke runs between."""
    labels = view.region_labels()
    for a, b in _touching(labels):
        yield f"region/{a}", "adjacent", f"region/{b}"
    grid = (np.indices((8, 8)).reshape(2, -1).T + 0.5) / 8
    for item in view.part("objects") or []:
        yield from (
            (f"{item.kind}/{item.id}", "covers", name) for name in _main(at_points(labels, item.box[:2] + grid * item.box[2:]), 8)
        )
    for curve in view.part("curves").curves if view.document.curves else []:
        yield from ((f"curve/{curve.id}", "covers", name) for name in _main(at_points(labels, resampled(curve.points, 2.0)), 2))
    for stroke in view.document.sketch.strokes if view.document.sketch else []:
        if stroke.salience >= _SALIENT and len(stroke.points) > 1:
            points = resampled((stroke.points + 0.5) / view.frame.scale - 0.5, 3.0)
            across = tangents(points, 1)[:, ::-1] * (_SIDE, -_SIDE)
            sides = at_points(labels, np.stack([points + across, points - across]))
            yield from (
                (f"stroke/{stroke.id}", "bounds", name) for name in _main(sides[:, sides[0] != sides[1]], len(points) / 3)
            )


def _touching(labels: np.ndarray) -> Sequence[tuple[int, int]]:
    pairs = np.concatenate(
        [np.stack([a[a != b], b[a != b]], 1) for a, b in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1]))]
    )
    codes = np.unique(pairs.min(1).astype(np.int64) << 32 | pairs.max(1))
    return [(code >> 32, code & 0xFFFFFFFF) for code in codes.tolist() if code >> 32]


def _main(found: np.ndarray, least: float) -> list[str]:
    """The regions that occur at least so many times."""
    return [f"region/{region}" for region in np.flatnonzero(np.bincount(found.ravel()) >= least).tolist() if region]
