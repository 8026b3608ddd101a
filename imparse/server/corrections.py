"""From what the user did in the viewer to the hints that say so."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct
from msgspec.structs import replace

from imparse.document.hints import FrontHint, Hint, Point, ThingHint, check_hints
from imparse.errors import InputError
from imparse.export.viewer import middles
from imparse.geometry.graphs import contacts
from imparse.geometry.rasters import at_points
from imparse.pipeline.view import View
from imparse.stages.things.pointing import working_pixels

_POINTS = {"pick": 1, "join": 2, "part": 2, "front": 1, "rename": 1}


class Correction(Struct, frozen=True, forbid_unknown_fields=True):
    action: Literal["pick", "join", "part", "front", "rename"]
    points: list[Point]
    """In pixels of the full-size image."""
    name: Annotated[str, Meta(max_length=200)] = ""


def corrected_hints(view: View, correction: Correction) -> list[Hint]:
    """The document's hints with this correction. Earlier ones that it contradicts give way."""
    action, points = correction.action, correction.points
    if len(points) != _POINTS[action]:
        raise InputError(f"{action} takes {_POINTS[action]} points, not {len(points)}")
    check_hints([ThingHint(points)], *view.frame.full)
    editor = _Editor(view)
    if action == "rename":
        return editor.rename(points[0], correction.name.strip())
    return getattr(editor, action)(*points)


class _Editor:
    def __init__(self, view: View) -> None:
        self.view = view
        self.hints = view.document.hints or []
        self.things = view.thing_labels()

    def _at(self, labels: np.ndarray, points: Sequence[Point]) -> list[int]:
        return at_points(labels, working_pixels(points, self.view.frame)).tolist()

    def _thing_of(self, hint: ThingHint) -> int:
        """A hint with only a box made the largest thing that lies within it."""
        if hint.points or not hint.box:
            return self._at(self.things, hint.points)[0]
        x, y, width, height = hint.box
        (left, top), (right, bottom) = working_pixels([(x, y), (x + width, y + height)], self.view.frame)
        areas = np.bincount(self.things.ravel())
        inside = np.bincount(self.things[top : bottom + 1, left : right + 1].ravel(), minlength=len(areas))
        return int((inside * (inside == areas)).argmax())

    def _hint_at(self, point: Point) -> ThingHint | None:
        """The hint that made the thing at a point."""
        [thing] = self._at(self.things, [point])
        return next((hint for hint in self.hints if isinstance(hint, ThingHint) and self._thing_of(hint) == thing), None)

    def _replaced(self, old: Hint | None, *new: Hint) -> list[Hint]:
        place = self.hints.index(old) if old else len(self.hints)
        return [*self.hints[:place], *new, *self.hints[place + 1 :]]

    def pick(self, point: Point) -> list[Hint]:
        if self._hint_at(point):
            raise InputError("that thing is picked already; use Part to divide it")
        return [*self.hints, ThingHint([point])]

    def rename(self, point: Point, name: str) -> list[Hint]:
        if not name:
            raise InputError("a name cannot be blank")
        old = self._hint_at(point)
        return self._replaced(old, replace(old or ThingHint([point]), name=name))

    def join(self, first: Point, second: Point) -> list[Hint]:
        joined = set(self._at(self.things, [first, second]))
        if len(joined) == 1:
            raise InputError("both points lie on one thing already")
        old = [self._hint_at(point) for point in (first, second)]
        pieces = [hint if hint and hint.points else ThingHint([point]) for hint, point in zip(old, (first, second), strict=True)]
        outside = [point for hint in pieces for point in hint.outside if self._at(self.things, [point])[0] not in joined]
        name = next((hint.name for hint in old if hint and hint.name), None)

        def stays(hint: Hint) -> bool:
            return hint not in old and not (isinstance(hint, FrontHint) and set(self._at(self.things, hint.points)) <= joined)

        return [*filter(stays, self.hints), ThingHint(pieces[0].points + pieces[1].points, outside, name=name)]

    def part(self, first: Point, second: Point) -> list[Hint]:
        """The points of an earlier hint go to the nearer of the two."""
        if len(set(self._at(self.things, [first, second]))) > 1:
            raise InputError("those are two things already; click twice on the one that should be divided")
        old = self._hint_at(first) or ThingHint()
        others = [point for point in old.points if point not in (first, second)]
        kept = [point for point in others if math.dist(point, first) <= math.dist(point, second)]
        moved = [point for point in others if point not in kept]
        return self._replaced(
            old if old in self.hints else None, replace(old, points=[first, *kept]), ThingHint([second, *moved])
        )

    def front(self, point: Point) -> list[Hint]:
        """In front of each surface that it touches and is not yet nearer than."""
        assert self.view.document.layers
        surfaces = self.view.surface_labels()
        ranks = {surface.id: surface.rank for surface in self.view.document.layers.surfaces}
        [own] = self._at(surfaces, [point])
        if own not in ranks:
            raise InputError("that point lies on a transparent pixel")
        touching = {other for pair in contacts(surfaces).pairs.tolist() if own in pair for other in pair} - {own, 0}
        nearer = sorted(other for other in touching if ranks[other] >= ranks[own])
        if not nearer:
            raise InputError("it is in front of all that it touches already")
        inside = middles(surfaces, self.view)
        kept = [hint for hint in self.hints if not (isinstance(hint, FrontHint) and self._at(surfaces, hint.points)[1] == own)]
        return [*kept, *(FrontHint((point, inside[other])) for other in nearer)]
