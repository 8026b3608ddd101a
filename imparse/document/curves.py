"""Thin curves and their groups in the document."""

from __future__ import annotations

from typing import Literal

import numpy as np
from msgspec import field

from .chain import Chain
from .units import Entry, Id, Length, Points, Probability, Values, Width, Widths


class Curve(Entry, frozen=True):
    """A thin structure: a medial axis with a width and a colour along it."""

    id: Id
    points: Points
    """The medial axis. A branch starts on its parent's axis, and a ring ends where it starts."""
    widths: Widths
    """The full width at each point, without the image's blur."""
    salience: Probability
    """How likely this is a real thin structure."""
    group: Id | None
    gain: float
    """Log posterior odds, in nats, of the curve against the surface behind it."""
    length: Length
    mean_width: Width
    tortuosity: float | None
    """The length over the distance between the ends: 1 if straight, null for a ring."""
    contrast: float
    """Mean brightness less that of the background, from -1 (black on white) to 1."""
    colours: Values
    """RGB at the start, the middle and the end; a quadratic in arc length runs through them."""
    blur: Width
    """The standard deviation of the blur across its sides."""
    over: list[Id] = field(default_factory=list)
    """The curves that it crosses in front of."""
    parent: Id | None = None
    """In a tree, the curve that it branches from."""

    def point_colours(self) -> np.ndarray:
        """RGB at each of its evenly spaced points."""
        return (quadratic_basis(np.linspace(0, 1, len(self.points))) @ self.colours).clip(0, 255)


def quadratic_basis(progress: np.ndarray) -> np.ndarray:
    """The weights of a quadratic's values at 0, 0.5 and 1."""
    return np.stack([(1 - progress) * (1 - 2 * progress), 4 * progress * (1 - progress), progress * (2 * progress - 1)], -1)


class Group(Entry, frozen=True):
    """Two or more curves that belong together."""

    id: Id
    kind: Literal["parallel", "tree"]
    curves: list[Id]
    """Parallel curves in order across the group; a tree's with each parent before its children."""
    length: Length
    """The sum of the curves' lengths."""
    spacing: Length | None = None
    """Parallel: the median distance between neighbouring axes."""
    direction: float | None = None
    """Parallel: degrees from the x axis towards the y axis, 0 up to 180."""
    root: Id | None = None
    """Tree: the curve without a parent."""
    branch_points: Points | None = None
    """Tree: where three or more arms meet, if anywhere."""


class Curves(Entry, frozen=True):
    curves: list[Curve]
    groups: list[Group]
    chains: dict[str, Chain] | None = None
    """How the samplers over `bars`, `runs` of bars and `groups` ran. One that had nothing to sample is left out."""

    def back_to_front(self) -> list[Curve]:
        """An order for painting. Curves that weave over and under have none, and then some crossings come out reversed."""
        level = {curve.id: 0 for curve in self.curves}
        for _ in range(8):
            level |= {curve.id: 1 + max(level[other] for other in curve.over) for curve in self.curves if curve.over}
        return sorted(self.curves, key=lambda curve: level[curve.id])
