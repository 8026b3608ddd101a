"""Settings of the sketch stage."""

from imparse.options import Options


class SketchSettings(Options, frozen=True):
    pass
