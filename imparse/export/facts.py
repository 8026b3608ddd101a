"""The plain values of the parse graph's nodes."""

from __future__ import annotations

import re
from typing import Any

from imparse.document.tree import Node

_NOT_IN_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def printable(text: str) -> str:
    """The text without the control characters that XML cannot hold."""
    return _NOT_IN_XML.sub("\ufffd", text)


def facts(node: Node) -> dict[str, Any]:
    """The numbers and words of a node's entry. Its own `kind` is called `type`, since the node has a kind."""
    keys = [key for key in node.entry.__struct_fields__ if key not in ("id", "kind")] if node.entry else []
    values = {"type": getattr(node.entry, "kind", None)} | {key: getattr(node.entry, key) for key in keys}
    return {key: printable(v) if isinstance(v, str) else v for key, v in values.items() if isinstance(v, str | int | float)}
