"""Settings of the cues stage."""

from typing import Literal

from imparse.stages.options import Options


class CueSettings(Options, frozen=True):
    source: Literal["network", "filters"] = "network"
    """Where the boundary, figure and ridge maps come from. The filter bank uses no trained weights."""
    mirror: bool = True
    """Measure the mirror image too, and average the two. Without it the cues take half the time and are a little worse."""
