"""The 2.5D sketch in the document."""

from __future__ import annotations

from .units import Entry, Id, Values


class SurfaceDepth(Entry, frozen=True):
    surface: Id
    depth: float
    slope: Values


class Depth(Entry, frozen=True):
    source: str
    unit: str
    surfaces: list[SurfaceDepth] | None = None
