"""Faces and text in the document."""

from __future__ import annotations

from typing import Literal

from .units import Box, Entry, Id, Points


class Object(Entry, frozen=True):
    id: Id
    kind: Literal["face", "text"]
    box: Box
    polygon: Points
    gain: float
    """Log posterior odds, in nats, of the object against the region models on the same pixels."""
    text: str | None = None
