"""The base of every stage's settings, and the checked kinds of value that they hold."""

from typing import Annotated

from msgspec import Meta, Struct

Share = Annotated[float, Meta(ge=0, le=1)]
Weight = Annotated[float, Meta(ge=0, le=1e9)]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
Count = Annotated[int, Meta(ge=0, le=10**9)]


class Options(Struct, frozen=True, forbid_unknown_fields=True):
    """Frozen settings that reject an unknown key."""
