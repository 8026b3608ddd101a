"""Settings of the depth stage."""

from collections.abc import Collection
from typing import Literal

from imparse.errors import SettingsError
from imparse.stages.options import Options, Positive

from .contours.settings import ContourSettings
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

    def source_with(self, inputs: Collection[str]) -> str:
        """The source, given the roles of the files that go with the image."""
        if self.source == "auto":
            return "stereo" if "right" in inputs else "shading" if self.light else "layers"
        return self.source

    def check(self, inputs: Collection[str]) -> None:
        """Refuse options that contradict each other, or that would have no effect."""
        source = self.source_with(inputs)
        if source != "stereo" and "right" in inputs:
            raise SettingsError(f"--right cannot go with depth from {source}")
        if source == "stereo" and "right" not in inputs:
            raise SettingsError("depth from stereo needs --right")
        if source != "stereo" and ("calib" in inputs or self.focal_length or self.baseline):
            raise SettingsError("--calib, --focal-length and --baseline need --right")
        if (self.focal_length is None) != (self.baseline is None):
            raise SettingsError("--focal-length and --baseline go together")
        if self.light and (source != "shading" or not any(self.light)):
            raise SettingsError("--light needs depth from shading, and a direction other than 0,0,0")
