"""Settings of shape from shading."""

from imparse.options import Options


class ShadingSettings(Options, frozen=True):
    pass
