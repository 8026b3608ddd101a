"""What the exports call surfaces and things."""

from __future__ import annotations

from collections import Counter

from imparse.document.model import Document
from imparse.document.things import Thing

from .facts import printable


def thing_name(thing: Thing) -> str:
    """Its name on one line; or, without one, "thing" or "stuff"."""
    return " ".join(printable(thing.name or "").split()) or thing.kind


def surface_names(document: Document) -> dict[int, str]:
    """By id. Surfaces that would share a name are numbered from back to front."""
    things = {thing.id: thing for thing in document.things or []}
    surfaces = document.layers.surfaces if document.layers else []
    names = {surface.id: thing_name(things[surface.thing]) for surface in surfaces if surface.thing in things}
    totals = Counter(names.values())
    seen: Counter[str] = Counter()
    for identifier, name in names.items():
        seen[name] += 1
        names[identifier] = f"{name} {seen[name]}" if totals[name] > 1 else name
    return {s.id: names.get(s.id) or f"{'surface' if s.regions else 'illusory surface'} {s.id}" for s in surfaces}
