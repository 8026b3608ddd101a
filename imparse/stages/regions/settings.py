"""Settings of the regions stage."""

from imparse.options import Count, Options


class RegionSettings(Options, frozen=True):
    steps: Count = 8000
    alternatives: Count = 0
