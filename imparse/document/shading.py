"""What shape from shading adds to the document."""

from __future__ import annotations

from .units import Entry, Id, Lengths, Points, Widths


class Fold(Entry, frozen=True):
    """A ridge of the surface with a bell-shaped cross-section."""

    id: Id
    points: Points
    """Its crest."""
    widths: Widths
    """The standard deviation of the bell at each point."""
    heights: Lengths
    """How far it stands out towards the viewer at each point."""
