"""Surfaces and their order in the document."""

from __future__ import annotations

from msgspec import field

from .chain import Chain
from .units import Area, Box, Entry, Id, Points, Probability, Values


class Surface(Entry, frozen=True):
    """One or more regions, completed behind whatever lies in front of them."""

    id: Id
    regions: list[Id]
    """Empty for an illusory surface, whose pixels stay with the region that it looks like."""
    rank: int
    """Larger is nearer. It also follows leanings too weak for `occludes`."""
    outline: list[Points]
    """The completed outline, as rings under the even-odd rule."""
    colour: Values
    """The mean of the visible part, as 8-bit sRGB."""
    hidden: list[Points] = field(default_factory=list)
    """The stretches of the outline that run behind nearer surfaces. A backdrop, which just fills the space, has none."""
    thing: Id | None = None
    """The thing or stuff that it is. Left out for layers of single regions, and where `--count` has joined several."""
    box: Box | None = None
    area: Area | None = None
    """With `box`, of what shows."""


class Occlusion(Entry, frozen=True):
    """A relation that the picture shows: the two surfaces touch, or one is completed behind the other."""

    front: Id
    back: Id
    probability: Probability
    implied: bool = False
    """Whether it follows from the others. The Hasse diagram is the relations that do not."""


class Overlay(Entry, frozen=True):
    """The place in the order of a curve, a line of text or a face."""

    kind: str
    """An object's kind, or "curve"."""
    id: Id
    """Its id among the curves or the objects."""
    rank: int
    over: list[Id]
    """The surfaces that it lies in front of."""


class Reading(Entry, frozen=True):
    """Another way to order and complete the same regions."""

    surfaces: list[Surface]
    occludes: list[Occlusion]
    energy: float
    """In nats above the main reading."""


class Layers(Entry, frozen=True):
    surfaces: list[Surface]
    """From back to front."""
    occludes: list[Occlusion]
    overlays: list[Overlay] = field(default_factory=list)
    alternatives: list[Reading] = field(default_factory=list)
    chain: Chain | None = None
