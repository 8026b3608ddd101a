"""Regions in the document."""

from __future__ import annotations

from typing import Literal

from .chain import Chain
from .units import Area, Entry, Id, Length, Points, Probability, Values

Model = Literal["flat", "histogram", "texture", "shading"]


class Region(Entry, frozen=True):
    """A connected part of the image, and the model that explains its pixels. Colours are 8-bit sRGB."""

    id: Id
    model: Model
    area: Area
    colour: Values
    """The mean."""
    outline: list[Points]
    """Rings under the even-odd rule. The last point of each is joined to its first."""
    shading: Values | None = None
    """Shading: the colour's weights of 1, u, v, uu, uv and vv, where u and v run from -1 to 1 across and down the image."""
    palette: Values | None = None
    """Histogram: rows of red, green, blue and the share of the pixels."""
    spread: Values | None = None
    """Texture: the standard deviation of red, green and blue."""
    responses: Values | None = None
    """Texture: for each of four directions, the histogram of a derivative filter's magnitude."""
    label: int | None = None
    """Its value in the user's label image; a colour is given as 0xRRGGBB."""


class RegionBorder(Entry, frozen=True):
    regions: tuple[Id, Id]
    length: Length
    probability: Probability | None = None
    """The share of posterior samples that have a border here. Left out if the chain did not run."""


class Alternative(Entry, frozen=True):
    """Another partition of the image."""

    weight: Probability
    """The share of perturbed runs whose result is more like it than like any other partition given."""
    energy: float
    regions: list[Region]


class Snapshot(Entry, frozen=True):
    """The chain at one moment. The last is the partition that was chosen."""

    step: int
    temperature: float
    energy: float
    regions: int
    borders: list[Points]


class Partition(Entry, frozen=True):
    """How sure the regions are, and how they were found."""

    borders: list[RegionBorder]
    chain: Chain
    weight: Probability | None = None
    """With `alternatives`, the weight of the regions themselves."""
    alternatives: list[Alternative] | None = None
    trace: list[Snapshot] | None = None
