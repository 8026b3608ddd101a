"""Settings of the curves stage."""

from typing import Literal

from imparse.options import Options


class CurveSettings(Options, frozen=True):
    polarity: Literal["dark", "bright", "both"] = "both"
