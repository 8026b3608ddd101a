"""The one place where what an earlier release wrote is brought up to date."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import Any

MOVED_SETTINGS: dict[str, str | None] = {"depth.monocular": None, "objects.vote_weight": None, "regions.cold": None}
"""By dotted key, which may name a whole table: where a setting went, or None if it was dropped."""


def current_settings(table: Mapping[str, Any], moved: Mapping[str, str | None] = MOVED_SETTINGS) -> dict[str, Any]:
    """The nested settings of a document or a preset, under today's names."""
    settings = copy.deepcopy(dict(table))
    for old, new in moved.items():
        holder, key = _holder(settings, old)
        if key in holder:
            value = holder.pop(key)
            if new is not None:
                holder, key = _holder(settings, new, create=True)
                holder.setdefault(key, value)
    return settings


def _holder(settings: dict[str, Any], dotted: str, create: bool = False) -> tuple[dict[str, Any], str]:
    *tables, key = dotted.split(".")
    for name in tables:
        inner = settings.setdefault(name, {}) if create else settings.get(name)
        settings = inner if isinstance(inner, dict) else {}
    return settings, key
