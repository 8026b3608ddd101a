"""Settings of the regions stage."""

from typing import Annotated

from msgspec import Meta

from imparse.stages.options import Count, Options, Positive, Share, Weight


class RegionSettings(Options, frozen=True):
    """Lengths and areas count pixels of a 481 x 321 picture, so that the weights hold at any size.

    Those marked as fitted come from `training/regions.py`, and their optimum is broad. The two of the start were set by hand:
    their fit failed cross-validation.
    """

    steps: Count = 8000
    """Moves of the chain, shared among five runs; 0 keeps the greedy start."""
    alternatives: Annotated[int, Meta(ge=0, le=32)] = 0
    trace: bool = False
    """Record the chain for an animation and a plot of its energy."""

    start_threshold: Share = 0.28
    """The greedy start merges across borders whose mean cue is below this."""
    smallest: Weight = 250.0
    """It merges regions under this area ever more readily."""

    border: Weight = 0.33
    """The prior's cost per pixel of border, set against the boundary cue. Lower than its fit of 0.4, to balance `area`."""
    pixels: Weight = 0.0014
    """Tempers the models' code lengths, since neighbouring pixels are far from independent. Fitted."""
    embedding: Weight = 0.002
    """Per pixel of a region, the cost of the embedding's squared distance from its mean. Fitted."""
    area: Weight = 0.2
    """The prior's cost per root of a region's area. At its fit of 0.11, a drawing's background parts at narrow gaps."""
    region: Weight = 3.0
    """The prior's cost of each region. Set by eye, to remove specks."""
    rivals: Weight = 1.0
    """The worth of one nat of a face's, text line's or curve's own gain."""

    temperature: Positive = 0.3
    """That of the posterior, whose samples decide the regions and give the borders their probabilities."""
    diffusion: Annotated[int, Meta(ge=0, le=100)] = 1
    """Sweeps of boundary diffusion over the pixels. More follow the colours closer, and stray from where people draw borders."""
