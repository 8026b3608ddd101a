"""The file of a learned template: an And-Or graph of alternatives, their parts, and the parts' elements."""

from __future__ import annotations

import re
from typing import Annotated, Literal, TypeAlias

import msgspec
from msgspec import Meta, Struct

from imparse.errors import InputError

from .header import BYTE_ORDER_MARK

FORMAT = "imparse-template"
VERSION = 1
PROTOTYPE_LENGTH = 384
MOST_PARTS = 16

Kind: TypeAlias = Literal["stroke", "texture", "flatness", "colour", "trunk"]
Colour: TypeAlias = Literal["red", "orange", "lime", "green", "cyan", "blue", "violet", "pink", "black", "grey", "white"]
_Number = Annotated[float, Meta(ge=-1e6, le=1e6)]
_Coordinate = Annotated[float, Meta(ge=-512, le=512)]
_Side = Annotated[float, Meta(ge=4, le=512)]


class NotTemplateError(InputError):
    """The file is sound JSON, but of something else."""


class _Record(Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A field at its default is left out of the JSON."""


class Element(_Record, frozen=True, kw_only=True):
    """It adds `weight` times its response, which runs from 0 to 1, less `log_z`, to the log likelihood ratio."""

    kind: Kind
    at: tuple[_Coordinate, _Coordinate]
    """x and y from the centre of the lattice."""
    angle: _Number = 0.0
    """Of a stroke or of a texture's grain: degrees clockwise from the horizontal."""
    colour: Colour | None = None
    part: Annotated[int, Meta(ge=0, lt=MOST_PARTS)]
    gain: _Number
    """Its information gain against natural images, in nats."""
    weight: _Number
    log_z: _Number
    prototype: bytes | None = None
    """Of a trunk patch: a direction among the whitened features, as signed bytes."""


class Thresholds(_Record, frozen=True):
    """The log likelihood ratio from which a match counts."""

    all: _Number
    classical: _Number
    """Without the trunk's patches."""


class Alternative(_Record, frozen=True):
    examples: int
    size: tuple[_Side, _Side]
    """The lattice's width and height, in pixels."""
    outline: Annotated[list[tuple[_Coordinate, _Coordinate]], Meta(min_length=3)]
    """A convex polygon around the object."""
    threshold: Thresholds
    elements: Annotated[list[Element], Meta(min_length=1, max_length=4096)]
    """In the order in which they were pursued."""


class Template(_Record, frozen=True, kw_only=True):
    format: Literal["imparse-template"]
    version: Literal[1]
    name: Annotated[str, Meta(min_length=1)]
    example_size: Annotated[float, Meta(gt=0, le=1e6)]
    """The median of the examples' sizes, as the root of the area in pixels."""
    turn: Annotated[float, Meta(ge=0, le=180)]
    """How many degrees either way it is sought at."""
    basis: str | None = None
    """Identifies the whitened features that the prototypes lie among."""
    alternatives: Annotated[list[Alternative], Meta(min_length=1)]


def encode_template(template: Template) -> bytes:
    """JSON with one element a line."""
    text = msgspec.json.format(msgspec.json.encode(template), indent=1)
    return re.sub(rb"\n {5,}|\n {4}(?=[\]}])", b" ", text) + b"\n"


def decode_template(text: bytes) -> Template:
    try:
        content = msgspec.json.decode(text.removeprefix(BYTE_ORDER_MARK))
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise NotTemplateError("not a template, such as `imparse learn` writes")
        if isinstance(content.get("version"), int) and content["version"] > VERSION:
            raise InputError(f"it is from a newer version of imparse (format {content['version']}); upgrade to read it")
        template = msgspec.convert(content, Template)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"damaged or cut off ({error})") from None
    for element in (element for alternative in template.alternatives for element in alternative.elements):
        if element.kind == "trunk" and len(element.prototype or b"") != PROTOTYPE_LENGTH:
            raise InputError("damaged (a trunk patch lacks its whole prototype)")
        if element.kind == "colour" and element.colour is None:
            raise InputError("damaged (a colour patch lacks its colour)")
    return template
