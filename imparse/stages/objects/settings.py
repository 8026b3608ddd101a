"""Settings of the objects stage."""

from imparse.options import Options


class ObjectSettings(Options, frozen=True):
    pass
