"""Surfaces and their order in the document."""

from __future__ import annotations

from .units import Entry, Id, Points, Probability


class Surface(Entry, frozen=True):
    id: Id
    regions: list[Id]
    rank: int
    outline: list[Points]


class Occlusion(Entry, frozen=True):
    front: Id
    back: Id
    probability: Probability


class Layers(Entry, frozen=True):
    surfaces: list[Surface]
    occludes: list[Occlusion]
