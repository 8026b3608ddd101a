"""The image's noise in the document."""

from __future__ import annotations

from .units import Entry, Values


class Restoration(Entry, frozen=True, kw_only=True):
    """What `restored.png` is made with. Both are standard deviations in grey levels, at the full size."""

    noise: float
    """In each of red, green and blue."""
    channels: Values
    """In brightness, red-green and yellow-blue, which are an orthonormal turn of those."""
