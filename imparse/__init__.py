"""Explain an image: its sketch, regions, objects, curves, layers and depth, joined in one parse graph."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import ImparseError, InputError, ModelError, SettingsError
from .pipeline.table import STAGES as _STAGES
from .runtime.version import __version__ as __version__

if TYPE_CHECKING:
    from .api import LearnedTemplate, Result, StageFunction, discover, find, learn, load, parse

__all__ = ["ImparseError", "InputError", "ModelError", "Result", "SettingsError", "load", "parse"]
__all__ += ["LearnedTemplate", "discover", "find", "learn"]
__all__ += list(_STAGES)


def __getattr__(name: str) -> StageFunction:
    """Import the API on first use, so that `imparse --help` loads no numerical library."""
    if name not in __all__:
        raise AttributeError(f"module 'imparse' has no attribute {name!r}")
    api: Any = import_module(".api", __name__)
    return globals().setdefault(name, api.function_of(name) if name in _STAGES else getattr(api, name))


def __dir__() -> list[str]:
    return __all__
