"""The document as one tree. The graph, the overview, the viewer and the exports all walk it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .model import Document

ROOT = "scene"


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
    rings = {region.id: region.outline for region in document.regions or []}
    owners: dict[int, str] = {}
    yield Node(ROOT, None, None)
    for surface in document.layers.surfaces if document.layers else []:
        visible = [ring for region in surface.regions for ring in rings[region]]
        yield Node("surface", surface.id, ROOT, surface, visible, note=f"rank {surface.rank}" if surface.regions else "illusory")
        owners |= dict.fromkeys(surface.regions, f"surface/{surface.id}")
    for region in document.regions or []:
        yield Node("region", region.id, owners.get(region.id, ROOT), region, region.outline, note=region.model)
    for item in document.objects or []:
        yield Node(item.kind, item.id, ROOT, item, [item.polygon], note=item.text or "")
    for group in document.curves.groups if document.curves else []:
        yield Node("group", group.id, ROOT, group, note=group.kind)
    for curve in document.curves.curves if document.curves else []:
        yield Node("curve", curve.id, f"group/{curve.group}" if curve.group else ROOT, curve, path=curve.points)
    if document.sketch:
        yield Node("sketch", None, ROOT, note=f"{len(document.sketch.strokes)} strokes")
        yield from (Node("stroke", stroke.id, "sketch", stroke, path=stroke.points) for stroke in document.sketch.strokes)
        yield from (Node("texture", texture.id, "sketch", texture, texture.outline) for texture in document.sketch.textures)


def children(tree: Iterable[Node]) -> dict[str | None, list[Node]]:
    """The nodes by their parents' names."""
    found = defaultdict(list)
    for node in tree:
        found[node.parent].append(node)
    return found
