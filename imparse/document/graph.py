"""The parse graph in the document, in networkx's node-link form."""

from __future__ import annotations

from typing import Literal

from .units import Entry, Probability, Values

Relation = Literal["part", "occludes", "adjacent", "bounds", "covers", "branches"]


class GraphNode(Entry, frozen=True):
    """It points at an entry of the document: "region/3" is the region whose id is 3."""

    id: str
    kind: str
    depth: float | None = None
    slope: Values | None = None


class GraphEdge(Entry, frozen=True):
    source: str
    target: str
    relation: Relation
    probability: Probability | None = None


class Graph(Entry, frozen=True):
    """The `part` edges run from a whole to its parts, and form one tree under the node "scene"."""

    directed: bool
    multigraph: bool
    nodes: list[GraphNode]
    edges: list[GraphEdge]
