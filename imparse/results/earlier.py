"""Whether a document would be lost if it were replaced, and its copy for `earlier/`."""

from __future__ import annotations

import re
from typing import Any

import msgspec

from imparse.document.header import BYTE_ORDER_MARK

EARLIER = "earlier"
_DERIVED = ("image", "inputs", "settings", "recipes", "warnings", "graph")
_FILE_PATH = re.compile(rb'("path"\s*:\s*")(?!/|[A-Za-z]:|array"|stdin")')


def _content(document: bytes, keys: tuple[str, ...] = _DERIVED) -> dict[str, Any]:
    parts = msgspec.json.decode(document.removeprefix(BYTE_ORDER_MARK), type=dict[str, msgspec.Raw])
    return {key: part for key, part in parts.items() if key not in keys}


def would_lose(old: bytes, new: bytes, edited: bool) -> bool:
    """Whether the old document holds anything that the new one does not. Of an edited one, any part may be the user's."""
    try:
        before, after = _content(old, () if edited else _DERIVED), _content(new, ())
        return any(
            key not in after or (part != after[key] and msgspec.json.decode(part) != msgspec.json.decode(after[key]))
            for key, part in before.items()
        )
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return True


def two_folders_down(document: bytes) -> bytes:
    """The same text with its relative paths leading from `earlier/N/`. It need not be valid JSON."""
    return _FILE_PATH.sub(rb"\1../../", document)
