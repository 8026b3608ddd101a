"""Settings of the texture stage."""

from typing import Annotated, Literal

from msgspec import Meta

from imparse.stages.options import Options

SHORTEST_SIDE, LONGEST_SIDE = 16, 4096
Side = Annotated[int, Meta(ge=SHORTEST_SIDE, le=LONGEST_SIDE)]


class TextureSettings(Options, frozen=True):
    """The numbers were set for likeness on photographed and drawn textures, under a limit on time."""

    size: tuple[Side, Side] = (384, 384)
    """Width and height of the sample."""
    sampler: Literal["julesz", "frame"] = "julesz"
    scales: Annotated[int, Meta(ge=1, le=7)] = 5
    """The most scales, each half the size of the last. A small example has fewer."""
    filters: Annotated[int, Meta(ge=1, le=512)] = 192
    """Linear filters at each scale."""
    second_layer: Annotated[int, Meta(ge=0, le=512)] = 64
    """Filters over their rectified responses, at each scale."""
    frame_filters: Annotated[int, Meta(ge=1, le=128)] = 32
    """What the `frame` sampler takes in place of those two, all linear."""
    steps: Annotated[int, Meta(ge=1, le=2000)] = 30
    """Of the sampler at the finest scale. Coarser ones, and Langevin's equation, take a multiple."""
