"""Settings of the depth stage."""

from typing import Literal

from imparse.options import Options, Positive

from .contours.settings import ContourSettings
from .monocular.settings import MonocularSettings
from .shading.settings import ShadingSettings
from .stereo.settings import StereoSettings


class DepthSettings(Options, frozen=True):
    source: Literal["auto", "stereo", "shading", "layers"] = "auto"
    """`auto` is stereo if there is a right view, and otherwise layers."""
    light: tuple[float, float, float] | None = None
    """For shading, the direction of the light: right, up, towards the viewer. Estimated if left out."""
    focal_length: Positive | None = None
    """In full-size pixels. With `baseline`, it makes stereo depth metric."""
    baseline: Positive | None = None
    """The distance between the cameras in millimetres."""
    check_swap: bool = True
    """Whether to refuse a pair whose left and right views seem swapped."""
    stereo: StereoSettings = StereoSettings()
    contours: ContourSettings = ContourSettings()
    shading: ShadingSettings = ShadingSettings()
    monocular: MonocularSettings = MonocularSettings()
