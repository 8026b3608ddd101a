"""What the user says of the picture. Hints always hold."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Annotated, Any, TypeAlias

import msgspec
from msgspec import Meta, Struct

from imparse.errors import InputError

from .header import BYTE_ORDER_MARK

Point: TypeAlias = tuple[float, float]
MOST_HINTS = 200
_Points = Annotated[list[Point], Meta(max_length=200)]


class _Hint(Struct, frozen=True, tag_field="kind", omit_defaults=True, forbid_unknown_fields=True):
    """Points are [x, y] in pixels of the full-size image."""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)


class ThingHint(_Hint, frozen=True, tag="thing"):
    """One thing, which differs from that of every other hint. It needs `points` or a `box`."""

    points: _Points = []
    outside: _Points = []
    box: tuple[float, float, float, float] | None = None
    """x, y, width and height. The thing lies within it."""
    name: Annotated[str, Meta(min_length=1, max_length=200)] | None = None


class FrontHint(_Hint, frozen=True, tag="front"):
    """What is at the first point lies in front of what is at the second."""

    points: tuple[Point, Point]


Hint: TypeAlias = ThingHint | FrontHint


class _File(Struct):
    hints: list[Hint]


def read_hints(given: bytes | Any) -> list[Hint]:
    """From a file's bytes, or from what such a file holds: a list of hints, or a table with that list as "hints"."""
    try:
        if isinstance(given, bytes):
            given = msgspec.json.decode(given.removeprefix(BYTE_ORDER_MARK))
        plain = msgspec.to_builtins(given, enc_hook=lambda value: value.tolist())
        return msgspec.convert(plain if isinstance(plain, dict) else {"hints": plain}, _File).hints
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError, AttributeError) as error:
        raise InputError(f"malformed hints: {error}") from None


def said(point: Sequence[float]) -> str:
    return ",".join(f"{value:g}" for value in point)


def _pixels(points: Iterable[Point]) -> set[tuple[int, int]]:
    return {(round(x), round(y)) for x, y in points}


def check_hints(hints: Sequence[Hint], width: int, height: int) -> None:
    """Refuse hints that leave the image, or that contradict each other whatever it shows."""
    if len(hints) > MOST_HINTS:
        raise InputError(f"{len(hints)} hints are over the limit of {MOST_HINTS}")
    things = [hint for hint in hints if isinstance(hint, ThingHint)]
    for x, y in [point for hint in hints for point in hint.points] + [point for hint in things for point in hint.outside]:
        if not (-0.5 <= x < width and -0.5 <= y < height):
            raise InputError(f"the hinted point {said((x, y))} lies outside the image, which is {width} x {height}")
    for hint in things:
        if not hint.points and not hint.box:
            raise InputError("a hint of a thing needs `points` or a `box`")
        if both := _pixels(hint.points) & _pixels(hint.outside):
            raise InputError(f"the hints contradict each other: {said(min(both))} is both on a thing and outside it")
        if hint.box:
            _check_box(hint, width, height)
    for first, second in combinations(things, 2):
        if both := _pixels(first.points) & _pixels(second.points):
            raise InputError(f"the hints contradict each other: {said(min(both))} lies on two different things")


def _check_box(hint: ThingHint, width: int, height: int) -> None:
    assert hint.box
    left, top, across, down = hint.box
    if not (1 <= across < 1e9 and 1 <= down < 1e9 and -across < left < width - 1 and -down < top < height - 1):
        raise InputError(f"the hinted box {said(hint.box)} is empty, or lies outside the image, which is {width} x {height}")
    for x, y in hint.points:
        if not (left - 0.5 <= x <= left + across and top - 0.5 <= y <= top + down):
            raise InputError(f"the hints contradict each other: {said((x, y))} lies outside its own box")
