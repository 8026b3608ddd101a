"""The list of every model file that imparse can use."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec

from .files import content_hash

WEIGHTS = Path(__file__).parent.parent / "weights"


class Model(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    purpose: str
    origin: Literal["shipped", "package", "hub"]
    """Our own, in `weights/`; inside another Python package; or downloaded from the Hugging Face hub."""
    file: str
    sha256: str
    size: int
    source: str
    """The training data, the package, or the hub's repository."""
    licence: str
    command: str = ""
    """What makes a shipped file."""
    revision: str = ""


@cache
def models() -> dict[str, Model]:
    return msgspec.convert(tomllib.loads((WEIGHTS / "manifest.toml").read_text(encoding="utf-8")), dict[str, Model])


@cache
def fingerprint(name: str) -> str:
    """What a recipe knows a model by. Our own files are read, so that one that was trained again is noticed at once."""
    model = models()[name]
    return content_hash((WEIGHTS / model.file).read_bytes()) if model.origin == "shipped" else model.sha256
