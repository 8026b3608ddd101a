"""Thin curves and their groups in the document."""

from __future__ import annotations

from typing import Literal

from .units import Entry, Id, Lengths, Points, Probability


class Curve(Entry, frozen=True):
    id: Id
    points: Points
    widths: Lengths
    salience: Probability
    group: Id | None
    gain: float
    """Log posterior odds, in nats, of the curve against the surface behind it."""


class Group(Entry, frozen=True):
    id: Id
    kind: Literal["parallel", "tree"]
    curves: list[Id]


class Curves(Entry, frozen=True):
    curves: list[Curve]
    groups: list[Group]
