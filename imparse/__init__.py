"""Explain an image: its sketch, regions, objects, curves, layers and depth, joined in one parse graph."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import ImparseError, InputError, SettingsError

if TYPE_CHECKING:
    from .api import Result, curves, depth, layers, load, objects, parse, regions, sketch

__version__ = "0.1.0"
__all__ = [
    "ImparseError",
    "InputError",
    "Result",
    "SettingsError",
    "curves",
    "depth",
    "layers",
    "load",
    "objects",
    "parse",
    "regions",
    "sketch",
]


def __getattr__(name: str) -> Any:
    """Import the API on first use, so that `imparse --help` loads no numerical library."""
    if name not in __all__:
        raise AttributeError(f"module 'imparse' has no attribute {name!r}")
    return getattr(import_module(".api", __name__), name)


def __dir__() -> list[str]:
    return __all__
