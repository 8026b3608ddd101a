"""The parse graph: the document's tree, and how its nodes bear on each other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from imparse.geometry.graphs import contacts
from imparse.geometry.neighbours import runs
from imparse.geometry.polylines import resampled, tangents
from imparse.geometry.rasters import at_points

from .graph import Graph, GraphEdge, GraphNode, Relation
from .model import Document
from .sketch import Stroke
from .tree import Node

_Link = tuple[str, Relation, str]
_SIDE = 2.5  # how far from a stroke, in working pixels, the regions on its two sides are read
_SALIENT = 0.2  # fainter strokes are markings, and bound nothing


def parse_graph(document: Document, tree: Sequence[Node], region_labels: np.ndarray | None) -> Graph:
    """The tree, with the relations across it. The labels are at the working size."""
    depths = {f"surface/{entry.surface}": entry for entry in (document.depth and document.depth.surfaces) or []}
    nodes = []
    for node in tree:
        known = depths.get(node.name)
        nodes.append(
            GraphNode(id=node.name, kind=node.kind, depth=known.depth if known else None, slope=known.slope if known else None)
        )
    links: list[_Link] = [(node.parent, "part", node.name) for node in tree if node.parent]
    links += [*_among_curves(document), *([] if region_labels is None else _on_regions(document, region_labels))]
    edges = [GraphEdge(source=source, target=target, relation=relation) for source, relation, target in links]
    return Graph(directed=True, multigraph=False, nodes=nodes, edges=edges + list(_occlusions(document)))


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


def _on_regions(document: Document, labels: np.ndarray) -> Iterator[_Link]:
    """Which regions touch, which lie under each object and curve, and which each stroke runs between."""
    frame = document.frame
    for a, b in contacts(labels).pairs.tolist():
        yield f"region/{a}", "adjacent", f"region/{b}"
    grid = (np.indices((8, 8)).reshape(2, -1).T + 0.5) / 8
    for item in frame.to_working(document.objects) or []:
        yield from (
            (f"{item.kind}/{item.id}", "covers", name) for name in _main(at_points(labels, item.box[:2] + grid * item.box[2:]), 8)
        )
    for curve in frame.to_working(document.curves).curves if document.curves else []:
        yield from ((f"curve/{curve.id}", "covers", name) for name in _main(at_points(labels, resampled(curve.points, 2.0)), 2))
    if document.sketch:
        yield from _bounds(document.sketch.strokes, frame.scale, labels)


def _bounds(strokes: list[Stroke], scale: np.ndarray, labels: np.ndarray) -> Iterator[_Link]:
    """A stroke bounds each region that lies on just one of its sides for a third of its length."""
    strokes = [stroke for stroke in strokes if stroke.salience >= _SALIENT and len(stroke.points) > 1]
    if not strokes:
        return
    paths = [resampled((stroke.points + 0.5) / scale - 0.5, 3.0) for stroke in strokes]
    lengths, points = np.array([len(path) for path in paths]), np.vstack(paths)
    across = np.vstack([tangents(path, 1) for path in paths])[:, ::-1] * (_SIDE, -_SIDE)
    sides = at_points(labels, np.stack([points + across, points - across]))
    span = int(sides.max()) + 1
    codes, counts = np.unique((runs(lengths)[0] * span + sides)[:, sides[0] != sides[1]], return_counts=True)
    for code in codes[(counts >= lengths[codes // span] / 3) & (codes % span > 0)].tolist():
        yield f"stroke/{strokes[code // span].id}", "bounds", f"region/{code % span}"


def _main(found: np.ndarray, least: float) -> list[str]:
    """The regions that occur at least so many times."""
    return [f"region/{region}" for region in np.flatnonzero(np.bincount(found.ravel()) >= least).tolist() if region]
