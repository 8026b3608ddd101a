"""Carrying a document's colours between the user's image and the brighter one that the stages see."""

from __future__ import annotations

from typing import Any

import numpy as np

from .units import Entry

_COLOURS = {"colour", "colours", "ink", "paper"}
_DIFFERENCES = {"contrast", "spread", "shading", "quantiles", "chroma", "step"}
"""With the colours, the fields that are in proportion to the pixels' values if they hold floats or arrays."""


def with_gain(part: Any, gain: float, field: str = "") -> Any:
    """A part of a document as it would be for an image that is `gain` times as bright."""
    if gain == 1:
        return part
    if isinstance(part, Entry):
        return type(part)(**{name: with_gain(getattr(part, name), gain, name) for name in part.__struct_fields__})
    if isinstance(part, list):
        return [with_gain(item, gain, field) for item in part]
    if isinstance(part, dict):
        return {key: with_gain(item, gain) for key, item in part.items()}
    if not isinstance(part, np.ndarray | np.floating | float):
        return part
    if field == "palette":
        return part * np.array([gain, gain, gain, 1])
    if field not in _COLOURS | _DIFFERENCES:
        return part
    scaled = np.clip(part * gain, 0, 255) if field in _COLOURS else part * gain
    return np.rint(scaled).astype(np.int64) if np.asarray(part).dtype.kind in "iu" else scaled
