"""Whole things, and the stuff around them, in the document."""

from __future__ import annotations

from typing import Literal

from msgspec import field

from .chain import Chain
from .readings import Readings
from .regions import Region
from .units import Area, Box, Entry, Id, Probability


class Part(Entry, frozen=True):
    """Regions of one thing that go together, such as a head or a wheel."""

    id: Id
    """Unique across all things."""
    regions: list[Id]


class Thing(Entry, frozen=True, kw_only=True):
    """A whole thing, or a stretch of stuff such as sky or ground. It may show in several pieces."""

    id: Id
    kind: Literal["thing", "stuff"]
    name: str | None = None
    """Left out if it is not known."""
    probability: Probability
    """That a person would outline the same thing, to an IoU over a half. For stuff, that it is not mostly a thing."""
    subject: bool
    """Whether it is what the picture is of."""
    regions: list[Id]
    box: Box
    area: Area
    parts: list[Part] = field(default_factory=list)
    """Regions that are in no part hang directly under the thing."""
    marks: list[Id] = field(default_factory=list)
    """The curves that are its folds, seams or cracks, and so do not lie in front of it."""


class ThingReading(Entry, frozen=True):
    """Another way to divide the picture into things, with regions of its own."""

    things: list[Thing]
    regions: list[Region]
    energy: float
    """In nats above the main reading."""


class Scene(Entry, frozen=True):
    """What kind of picture this is, and how its things were found."""

    source: Literal["networks", "geometry", "labels"]
    """What decided: the networks' proposals in a photo; contours in a drawing, a page or a micrograph; or the user's regions."""
    chain: Chain | None = None
    alternatives: list[ThingReading] = field(default_factory=list)
    readings: Readings | None = None
    """Left out if the trunk did not run."""
