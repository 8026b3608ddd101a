"""The parse graph as GraphML, for Gephi, yEd and Cytoscape."""

from __future__ import annotations

import io

import networkx

from imparse.document.codec import as_builtins
from imparse.pipeline.view import View

from .facts import facts, printable


def parse_graphml(view: View) -> bytes:
    """GraphML stands alone, so each node carries the plain values of the entry that it points at."""
    graph = networkx.node_link_graph(as_builtins(view.document.graph), edges="edges")
    graph.graph["image"] = printable(view.document.image.shared_name)
    networkx.set_node_attributes(graph, {node.name: facts(node) for node in view.nodes})
    for values in graph.nodes.values():
        values.update(zip(("slope_x", "slope_y"), values.pop("slope", ()), strict=False))
    stream = io.BytesIO()
    networkx.write_graphml_xml(graph, stream, infer_numeric_types=True)
    return stream.getvalue()
