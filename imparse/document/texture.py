"""The model of a texture in the document. It is all that is needed to draw a sample."""

from __future__ import annotations

from typing import Annotated

from msgspec import Meta

from .units import Entry, Values


class TextureScale(Entry, frozen=True, kw_only=True):
    """The filters of one scale, in the order in which they were chosen, and their histograms on the example."""

    level: Annotated[int, Meta(ge=0, le=12)]
    """The example is shrunk by two to this power."""
    filters: Values
    """(filters, rows, columns, channels) weights in hundredths."""
    second_layer: Values | None = None
    """(filters, linear filters) weights in hundredths, over the magnitudes of the linear filters' responses."""
    kinds: list[str]
    """For each filter of both layers: `gabor`, `learned` or `second`."""
    errors: Values
    """For each: how far its histogram on the sample was from the example's when it was chosen."""
    quantiles: Values
    """For each: its responses at the 23 normal scores from -3.3 to 3.3."""
    tones: Values
    """The same for single pixels, along the channels and their diagonals."""
    slopes: Values | None = None
    """FRAME's potentials for the filters and then the tones, as slopes at even steps from the first quantile to the last."""


class TextureModel(Entry, frozen=True, kw_only=True):
    size: tuple[int, int]
    """Width and height of the sample."""
    steps: Annotated[int, Meta(ge=1, le=2000)]
    colour: Values
    """The mean RGB."""
    axes: Values
    """(channels, 3): the change of RGB for a unit of each channel. A grey example has one."""
    scales: list[TextureScale]
    """From coarse to fine."""
