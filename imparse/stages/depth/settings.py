"""Settings of the depth stage."""

from typing import Literal

from imparse.options import Options


class DepthSettings(Options, frozen=True):
    source: Literal["auto", "stereo", "shading", "layers"] = "auto"
    light: tuple[float, float, float] | None = None
    focal_length: float | None = None
    baseline: float | None = None
    check_swap: bool = True
