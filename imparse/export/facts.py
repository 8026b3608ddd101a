"""The entry behind each node of the parse graph, and its plain values."""

from __future__ import annotations

import re
from typing import Any

from imparse.document.model import Document

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def printable(text: str) -> str:
    """The text without the control characters that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", text)


def entries(document: Document) -> dict[str, Any]:
    """The document's entries by the ids of their nodes."""
    lists = {
        "surface": document.layers and document.layers.surfaces,
        "region": document.regions,
        "group": document.curves and document.curves.groups,
        "curve": document.curves and document.curves.curves,
        "stroke": document.sketch and document.sketch.strokes,
        "texture": document.sketch and document.sketch.textures,
    }
    found: dict[str, Any] = {f"{kind}/{entry.id}": entry for kind, items in lists.items() for entry in items or []}
    return found | {f"{item.kind}/{item.id}": item for item in document.objects or []}


def facts(document: Document) -> dict[str, dict[str, Any]]:
    """Each node's numbers and words. An entry's own `kind` is called `type`, since the node has a kind."""

    def plain(entry: Any) -> dict[str, Any]:
        values = {"type" if key == "kind" else key: getattr(entry, key) for key in entry.__struct_fields__ if key != "id"}
        return {key: printable(v) if isinstance(v, str) else v for key, v in values.items() if isinstance(v, str | int | float)}

    return {name: plain(entry) for name, entry in entries(document).items()}
