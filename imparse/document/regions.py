"""Regions in the document."""

from __future__ import annotations

from typing import Literal

from .units import Area, Entry, Id, Points, Values


class Region(Entry, frozen=True):
    id: Id
    model: Literal["flat", "histogram", "texture", "shading"]
    area: Area
    colour: Values
    """The mean, as 8-bit sRGB."""
    outline: list[Points]
    """Rings under the even-odd rule. The last point of each is joined to its first."""


class Partition(Entry, frozen=True):
    pass
