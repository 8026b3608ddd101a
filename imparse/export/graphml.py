"""The parse graph as GraphML, for Gephi, yEd and Cytoscape."""

from __future__ import annotations

from collections import Counter
from xml.etree.ElementTree import Element, SubElement

import networkx
from networkx.readwrite.graphml import GraphMLWriter

from imparse.document.codec import as_builtins
from imparse.document.tree import Node
from imparse.pipeline.view import View

from .facts import facts, printable
from .svg import encoded

_LETTER, _GAP, _HEIGHT, _ROW = 7, 20, 30, 120  # the sizes of yEd's boxes and their spacing, in its pixels


def parse_graphml(view: View) -> bytes:
    """GraphML stands alone, so each node carries the plain values of the entry that it points at."""
    graph = networkx.node_link_graph(as_builtins(view.document.graph), edges="edges")
    graph.graph["image"] = printable(view.document.image.shared_name)
    networkx.set_node_attributes(graph, {node.name: facts(node) for node in view.nodes})
    for values in graph.nodes.values():
        values.update(zip(("slope_x", "slope_y"), values.pop("slope", ()), strict=False))
    root = GraphMLWriter(graph, infer_numeric_types=True).xml
    _add_labels(root, view.nodes)
    return encoded(root)


def _add_labels(root: Element, nodes: list[Node]) -> None:
    """Gephi shows the key called `label`. yEd shows only its own graphics, which here put each depth of the tree in a row."""
    root.set("xmlns:y", "http://www.yworks.com/xml/graphml")
    root.insert(0, Element("key", {"id": "label", "for": "node", "attr.name": "label", "attr.type": "string"}))
    root.insert(1, Element("key", {"id": "graphics", "for": "node", "yfiles.type": "nodegraphics"}))
    elements = {element.get("id"): element for element in root.iter("node")}
    depths: dict[str | None, int] = {}
    filled: Counter[int] = Counter()
    for node in nodes:
        depth = depths[node.name] = depths.get(node.parent, -1) + 1
        if node.name not in elements:
            continue
        label = printable(f"{node.label}: {node.note}" if node.note else node.label)
        width = _LETTER * len(label) + _GAP
        SubElement(elements[node.name], "data", key="label").text = label
        box = SubElement(SubElement(elements[node.name], "data", key="graphics"), "y:ShapeNode")
        SubElement(box, "y:Geometry", x=str(filled[depth]), y=str(depth * _ROW), width=str(width), height=str(_HEIGHT))
        SubElement(box, "y:NodeLabel").text = label
        filled[depth] += width + _GAP
