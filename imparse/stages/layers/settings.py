"""Settings of the layers stage."""

from imparse.options import Count, Options


class LayerSettings(Options, frozen=True):
    alternatives: Count = 0
