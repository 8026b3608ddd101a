"""The primal sketch in the document."""

from __future__ import annotations

from .units import Entry, Id, Points, Probability, X, Y


class Stroke(Entry, frozen=True):
    id: Id
    kind: str
    points: Points
    salience: Probability


class Node(Entry, frozen=True):
    id: Id
    kind: str
    x: X
    y: Y
    strokes: list[Id]


class Texture(Entry, frozen=True):
    id: Id


class Sketch(Entry, frozen=True):
    strokes: list[Stroke]
    nodes: list[Node]
    textures: list[Texture]
