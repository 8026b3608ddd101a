"""The kinds of quantity in a document, and the one mapping between working and full-size coordinates.

Stages and pictures work in pixels of the working size. Because each field's type says what it measures, `Frame` can carry any
part of a document to the full size and back.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, TypeVar, get_args, get_origin, get_type_hints

import numpy as np
from msgspec import Meta, Struct


def _array(unit: str, items: dict[str, Any]) -> Meta:
    return Meta(extra={"unit": unit}, extra_json_schema={"items": items})


_NUMBER = {"type": "number"}
Points = Annotated[np.ndarray, _array("points", {"type": "array", "items": _NUMBER, "minItems": 2, "maxItems": 2})]
"""(n, 2) of x and y, never empty. Pixel centres are at whole numbers, and y points down."""
Box = Annotated[np.ndarray, _array("box", _NUMBER)]
"""x and y of the top left corner, width, height."""
Lengths = Annotated[np.ndarray, _array("length", _NUMBER)]
Widths = Annotated[np.ndarray, _array("width", _NUMBER)]
Values = np.ndarray
"""Numbers of any shape that do not change with the size, such as colours. Integer arrays stay integers."""
X = Annotated[float, Meta(extra={"unit": "x"})]
Y = Annotated[float, Meta(extra={"unit": "y"})]
Length = Annotated[float, Meta(extra={"unit": "length"})]
Width = Annotated[float, Meta(extra={"unit": "width"})]
"""A length across something, which unlike one along it cannot exceed the image's side."""
Area = Annotated[int, Meta(extra={"unit": "area"})]
Id = Annotated[int, Meta(ge=1)]
Probability = Annotated[float, Meta(ge=0, le=1)]


class Entry(Struct, frozen=True, eq=False, omit_defaults=True, kw_only=True):
    """The base of a document's parts. A field at its default is left out of the JSON."""


Part = TypeVar("Part")
_Rules = dict[str, Callable[[Any], Any]]
_UNITLESS = {str, int, bool}


def _unit(hint: Any) -> str:
    if get_origin(hint) is Annotated:
        return next((meta.extra["unit"] for meta in hint.__metadata__ if meta.extra), "")
    return next(filter(None, map(_unit, get_args(hint))), "")


@cache
def _units(kind: type[Entry]) -> list[tuple[str, str]]:
    hints = get_type_hints(kind, include_extras=True)
    return [(name, _unit(hints[name])) for name in kind.__struct_fields__]


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.astype(np.int64) if value.dtype.kind in "biu" else value.astype(float).round(4)
    value = value.item() if isinstance(value, np.generic) else value
    return round(value, 4) if isinstance(value, float) else value


def convert(value: Any, unit: str, rules: _Rules) -> Any:
    """A part of a document with the rule of each value's unit applied to it."""
    kind = type(value)
    if value is None or unit == "exact" or (not unit and kind in _UNITLESS):
        return value
    if kind is np.ndarray or kind is float:  # most values are, and a document has tens of thousands
        return rules[unit](value)
    if isinstance(value, Entry):
        return kind(**{name: convert(getattr(value, name), unit, rules) for name, unit in _units(type(value))})
    if isinstance(value, Struct):  # a hint, which stays as the user gave it
        return value
    if isinstance(value, list | tuple):
        return kind([convert(item, unit, rules) for item in value])
    if isinstance(value, dict):
        return {key: convert(item, unit, rules) for key, item in value.items()}
    return rules[unit](value)


def _scaling(scale: np.ndarray, decimals: int) -> _Rules:
    shift, (across, down), mean = (scale - 1) / 2, scale.tolist(), float(np.sqrt(scale.prod()))
    fine, fine_shift = scale * 10**decimals, shift * 10**decimals

    def length(n: Any) -> Any:
        return (n.astype(float) * mean).round(decimals) if isinstance(n, np.ndarray) else round(float(n) * mean, decimals)

    return {
        "": _plain,
        "points": lambda points: np.rint(points * fine + fine_shift) / 10**decimals,
        "box": lambda box: (box * np.tile(scale, 2) + np.r_[shift, 0, 0]).round(decimals),
        "x": lambda x: round(float(x) * across + (across - 1) / 2, decimals),
        "y": lambda y: round(float(y) * down + (down - 1) / 2, decimals),
        "length": length,
        "width": length,
        "area": lambda area: round(float(area) * across * down),
    }


@dataclass(frozen=True)
class Frame:
    """An image's full size and its working size, each as (width, height)."""

    full: tuple[int, int]
    working: tuple[int, int]

    @classmethod
    def fitting(cls, full: tuple[int, int], megapixels: float) -> Frame:
        """The frame whose working size has at most about this many megapixels; 0 keeps the full size."""
        shrink = min((megapixels * 1e6 / (full[0] * full[1])) ** 0.5, 1) if megapixels else 1
        return cls(full, (max(round(full[0] * shrink), 1), max(round(full[1] * shrink), 1)))

    @property
    def shape(self) -> tuple[int, int]:
        """Rows and columns at the working size."""
        return self.working[1], self.working[0]

    @property
    def scale(self) -> np.ndarray:
        """Full-size pixels per working pixel, across and down."""
        return np.divide(self.full, self.working)

    def to_full(self, part: Part) -> Part:
        """A stage's result as the document holds it: at full size, rounded, in plain Python numbers."""
        return convert(part, "", _scaling(self.scale, 2))

    def to_working(self, part: Part) -> Part:
        return part if self.full == self.working else convert(part, "", _scaling(1 / self.scale, 4))
