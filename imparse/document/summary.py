"""A document in one line."""

from __future__ import annotations

from collections import Counter

from .model import Document


def summary(document: Document) -> str:
    kinds = [item.kind for item in document.objects or []]
    sought = document.settings.get("objects", {})
    counts = {
        "stroke": document.sketch and len(document.sketch.strokes),
        "region": document.regions and len(document.regions),
        "face": document.objects is not None and sought.get("faces", True) and kinds.count("face"),
        "text line": document.objects is not None and sought.get("text", True) and kinds.count("text"),
        "curve": document.curves and len(document.curves.curves),
        "thing": document.things and sum(thing.kind == "thing" for thing in document.things),
        "surface": document.layers and len(document.layers.surfaces),
        "texture filter": document.texture and sum(len(scale.kinds) for scale in document.texture.scales),
        "level": document.scales and len(document.scales.levels),
    }
    words = [f"{count} {noun}{'s' * (count != 1)}" for noun, count in counts.items() if type(count) is int]
    words += [f"noise of {document.restore.noise:.1f} grey levels"] if document.restore else []
    if "template" in (document.inputs or {}):
        names = Counter(item.name for item in document.objects or [] if item.name)
        words += [f"{count} of {name}" for name, count in sorted(names.items())] or ["no template found"]
    return ", ".join(words + ([f"depth from {document.depth.source}"] if document.depth else []))
