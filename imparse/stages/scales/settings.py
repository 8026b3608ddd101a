"""Settings of the scales stage."""

from typing import Annotated

from msgspec import Meta

from imparse.stages.options import Options

Millimetres = Annotated[float, Meta(ge=30, le=5000)]


class ScaleSettings(Options, frozen=True):
    levels: Annotated[int, Meta(ge=1, le=10)] = 5
    """The most levels, each half the size of the last. A small image has fewer."""
    paper: tuple[Millimetres, Millimetres] | None = None
    """Width and height of the page for `plot.svg`."""
