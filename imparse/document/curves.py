"""Thin curves and their groups in the document."""

from __future__ import annotations

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, field

from .chain import Chain
from .lengths import LARGEST, SMALLEST
from .units import Entry, Id, Length, Points, Probability, Values, Width, Widths, X, Y

Millimetres = Annotated[float, Meta(ge=SMALLEST, le=LARGEST, extra={"unit": "exact"})]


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
    max_width: Width | None = None
    """The largest of `widths`. The next two say where it is."""
    max_width_x: X | None = None
    max_width_y: Y | None = None

    def widest(self) -> tuple[float, float, float]:
        """`max_width`, and its x and y. The first release's documents lack them."""
        if self.max_width is None or self.max_width_x is None or self.max_width_y is None:
            x, y = self.points[self.widths.argmax()].tolist()
            return float(self.widths.max()), x, y
        return self.max_width, self.max_width_x, self.max_width_y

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

    @property
    def forks(self) -> int:
        return 0 if self.branch_points is None else len(self.branch_points)


class Curves(Entry, frozen=True):
    curves: list[Curve]
    groups: list[Group]
    chains: dict[str, Chain] | None = None
    """How the samplers over `bars`, `runs` of bars and `groups` ran. One that had nothing to sample is left out."""
    pixel_size: Millimetres | None = None
    """The length of a full-size pixel in millimetres, if it is known. The document's own lengths stay in pixels."""

    @property
    def unit(self) -> str:
        """That in which tables and pictures give lengths."""
        return "mm" if self.pixel_size else "px"

    def in_unit(self, pixels: float) -> float:
        """A full-size length in `unit`."""
        return float(f"{round(pixels, 2) * (self.pixel_size or 1):.10g}")

    def spelled(self, pixels: float) -> str:
        """A full-size length for people to read: three digits or all whole ones, and the unit."""
        size = self.in_unit(pixels)
        return f"{size:,.0f} {self.unit}" if size >= 100 else f"{size:.3g} {self.unit}"

    def widest_curve(self) -> Curve | None:
        return max(self.curves, key=Curve.widest, default=None)

    def back_to_front(self) -> list[Curve]:
        """An order for painting. Curves that weave over and under have none, and then some crossings come out reversed."""
        level = {curve.id: 0 for curve in self.curves}
        for _ in range(8):
            level |= {curve.id: 1 + max(level[other] for other in curve.over) for curve in self.curves if curve.over}
        return sorted(self.curves, key=lambda curve: level[curve.id])
