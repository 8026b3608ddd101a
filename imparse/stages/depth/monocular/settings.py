"""Settings of relative depth from one photo."""

from imparse.options import Options


class MonocularSettings(Options, frozen=True):
    pass
