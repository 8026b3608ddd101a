"""Faces, text and found templates in the document."""

from __future__ import annotations

from typing import Any, TypeAlias, get_args

from .units import Box, Entry, Id, Points, Values


class Face(Entry, frozen=True):
    """A face as its PCA model draws it: `colour` plus `contrast` times the mean face and the weighted eigenfaces."""

    corners: Points
    """The model's frame: top left, top right, bottom right, bottom left."""
    coefficients: Values
    """The weight of each eigenface, in standard deviations."""
    colour: Values
    """RGB, 0 to 255."""
    contrast: Values
    """RGB."""


class Lettering(Entry, frozen=True):
    """A line of text as its model draws it: glyphs in one colour on another."""

    glyphs: list[Points]
    """Outlines, as rings under the even-odd rule."""
    ink: Values
    """RGB, 0 to 255."""
    paper: Values
    """RGB, 0 to 255."""


class _Found(Entry, frozen=True, tag_field="kind"):
    """Ids are unique across all kinds, and across the accepted and the rejected ones."""

    id: Id
    box: Box
    polygon: Points
    """A face's oval, a template's outline, or a line's four corners, clockwise from the top left of its first letter."""
    gain: float
    """In nats: the log posterior odds against the region models, or a template's log likelihood ratio less its threshold."""
    prior: float = 0.0
    """The part of `gain` that the detector and the reader gave. The rest is the generative model's."""
    rival: str | None = None
    """The region model that explains these pixels best: flat, histogram, shading or texture."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    def __getattr__(self, name: str) -> Any:
        """Another kind's field is None, so that `[item.text for item in objects]` works."""
        if any(name in kind.__struct_fields__ for kind in get_args(Object)):
            return None
        raise AttributeError(f"an object has no attribute {name!r}")


class FaceObject(_Found, frozen=True, tag="face"):
    face: Face | None = None


class TextObject(_Found, frozen=True, tag="text"):
    text: str | None = None
    """Left out for a line that was not read."""
    lettering: Lettering | None = None


class TemplatePart(Entry, frozen=True):
    """A group of a template's elements that shift together. Ids are unique across all templates."""

    id: Id
    box: Box
    polygon: Points
    gain: float
    """Its elements' log likelihood ratio against natural images, in nats."""


class TemplateObject(_Found, frozen=True, tag="template", kw_only=True):
    name: str
    alternative: Id
    """Which of the template's alternatives matched, from 1."""
    mirrored: bool
    turn: float
    """Degrees clockwise, after any mirroring."""
    parts: list[TemplatePart]
    strokes: list[Points]
    """The two ends of each Gabor element that found an edge, where it moved to."""


Object: TypeAlias = FaceObject | TextObject | TemplateObject
