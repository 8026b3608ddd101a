"""Settings of the pretrained networks."""

from typing import Annotated, Literal

from msgspec import Meta

from imparse.stages.options import Options


class FeatureSettings(Options, frozen=True):
    source: Literal["pretrained", "none"] = "pretrained"
    """With "none", nothing is downloaded: things come from geometry alone, and have no names."""
    patches: Annotated[int, Meta(ge=64, le=4096)] = 600
    """How many patches of 14 pixels the trunk sees. The heads were trained at 600."""
    cells: Annotated[int, Meta(ge=64, le=2048)] = 400
    """How many cells of 32 pixels the detector sees. Time grows with them; fewer miss the smaller things."""
