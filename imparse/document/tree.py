"""The document as one tree. The graph, the overview, the viewer and the exports all walk it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np

from imparse.geometry.rasters import at_points, fill

from .model import Document

ROOT = "scene"
_MOST = 0.66  # the share of a mark that its host must have
_STRIDE = 3  # working pixels between the places at which an area is read
_AROUND = np.array([[0, 0], [-2, 0], [2, 0], [0, -2], [0, 2]])


class Node(NamedTuple):
    kind: str
    id: int | None
    """Its entry's id. The scene and the sketch have none."""
    parent: str | None
    entry: Any = None
    outline: Sequence[np.ndarray] = ()
    """The rings around what shows of it, under the even-odd rule, at full size."""
    path: np.ndarray | None = None
    """The centre line of a stroke or a curve."""
    note: str = ""
    """A word or two that tell it from others of its kind."""

    @property
    def name(self) -> str:
        """Its id in the graph."""
        return self.kind if self.id is None else f"{self.kind}/{self.id}"

    @property
    def label(self) -> str:
        return self.name.replace("/", " ")


def nodes(document: Document, region_labels: Callable[[], np.ndarray]) -> Iterator[Node]:
    """Every node, each after its parent. `region_labels` gives the regions' ids at the working size."""
    wholes = list(_wholes(document))
    host = _Hosts(document, wholes, region_labels)
    yield from wholes
    for item in document.objects or []:
        yield Node(
            item.kind, item.id, host.of_area([item.polygon], ROOT), item, [item.polygon], note=item.text or item.name or ""
        )
        yield from (Node("template-part", part.id, f"{item.kind}/{item.id}", part, [part.polygon]) for part in item.parts or [])
    if document.curves:
        marked = {curve: f"thing/{thing.id}" for thing in document.things or [] for curve in thing.marks}
        for group in document.curves.groups:
            hosts = {marked.get(curve, ROOT) for curve in group.curves}
            yield Node("group", group.id, hosts.pop() if len(hosts) == 1 else ROOT, group, note=group.kind)
        for curve in document.curves.curves:
            parent = f"group/{curve.group}" if curve.group else marked.get(curve.id, ROOT)
            yield Node("curve", curve.id, parent, curve, path=curve.points)
    if document.sketch:
        if not document.things:
            yield Node("sketch", None, ROOT, note=f"{len(document.sketch.strokes)} strokes")
        strokes = document.sketch.strokes
        for stroke, parent in zip(strokes, host.of_lines([stroke.points for stroke in strokes], "sketch"), strict=True):
            yield Node("stroke", stroke.id, parent, stroke, path=stroke.points)
        for texture in document.sketch.textures:
            yield Node("texture", texture.id, host.of_area(texture.outline, "sketch"), texture, texture.outline)


def _wholes(document: Document) -> Iterator[Node]:
    """The scene, and all that is made of regions, down to the regions themselves."""
    rings = {region.id: region.outline for region in document.regions or []}
    owners: dict[int, str] = {}

    def whole(kind: str, entry: Any, note: str = "") -> Node:
        parents = {owners.get(region, ROOT) for region in entry.regions}
        outline = [ring for region in entry.regions for ring in rings[region]]
        owners.update(dict.fromkeys(entry.regions, f"{kind}/{entry.id}"))
        return Node(kind, entry.id, parents.pop() if len(parents) == 1 else ROOT, entry, outline, note=note)

    yield Node(ROOT, None, None)
    for surface in document.layers.surfaces if document.layers else []:
        yield whole("surface", surface, f"rank {surface.rank}" if surface.regions else "illusory")
    for thing in document.things or []:
        yield whole("thing", thing, thing.name or "")
        yield from (whole("part", part) for part in thing.parts)
    for region in document.regions or []:
        yield Node("region", region.id, owners.get(region.id, ROOT), region, region.outline, note=region.model)


class _Hosts:
    """What a mark lies on: the deepest whole that has most of it. Only a document with things says."""

    def __init__(self, document: Document, wholes: list[Node], region_labels: Callable[[], np.ndarray]) -> None:
        self.labels = region_labels() if document.things else None
        self.scale = document.frame.scale
        self.lineages: dict[str | None, list[str]] = {None: []}
        for node in wholes:
            self.lineages[node.name] = [*self.lineages[node.parent], node.name]
        self.ranks = np.zeros(max((region.id for region in document.regions or []), default=0) + 1, int)
        for surface in document.layers.surfaces if document.layers else []:
            self.ranks[surface.regions] = surface.rank + 1

    def of_area(self, rings: Sequence[np.ndarray], otherwise: str) -> str:
        if self.labels is None:
            return otherwise
        coarse = self.labels[::_STRIDE, ::_STRIDE]
        inside = coarse[fill(coarse.shape, [ring / self.scale / _STRIDE for ring in rings])]
        regions = inside if inside.size else at_points(self.labels, np.vstack(rings) / self.scale)
        return self._holding(regions.tolist())

    def of_lines(self, lines: list[np.ndarray], otherwise: str) -> list[str]:
        """A contour belongs to the nearer of its two sides."""
        if self.labels is None or not lines:
            return [otherwise] * len(lines)
        around = at_points(self.labels, (np.vstack(lines) / self.scale)[:, None] + _AROUND)
        nearest = around[np.arange(len(around)), self.ranks[around].argmax(1)].tolist()
        return [self._holding(nearest[start:end]) for start, end in pairwise(accumulate(map(len, lines), initial=0))]

    def _holding(self, regions: list[int]) -> str:
        shares: dict[str, int] = defaultdict(int)
        for region, count in Counter(filter(None, regions)).items():
            for name in self.lineages[f"region/{region}"]:
                shares[name] += count
        most = [name for name, count in shares.items() if count > _MOST * shares[ROOT]]
        return max(most, key=lambda name: len(self.lineages[name]), default=ROOT)


def children(tree: Iterable[Node]) -> dict[str | None, list[Node]]:
    """The nodes by their parents' names."""
    found = defaultdict(list)
    for node in tree:
        found[node.parent].append(node)
    return found
