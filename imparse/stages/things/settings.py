"""Settings of the things stage."""

from typing import Annotated

from msgspec import Meta

from imparse.stages.options import Count, Options, Share, Weight


class ThingSettings(Options, frozen=True):
    """Weights are in nats. Those marked as fitted lie on the broad optimum of the measure in `training/things/fit.py`."""

    steps: Count = 2000
    """Moves of the chain; 0 keeps the greedy start."""
    alternatives: Annotated[int, Meta(ge=0, le=32)] = 0

    birth: Annotated[float, Meta(ge=-100, le=100)] = -3.0
    """The cost of each thing, set against its proposal's log odds. More gives fewer things. Fitted."""
    fit: Weight = 8.0
    """The cost of a thing that shows nothing of its proposed mask. Fitted."""
    unexplained: Weight = 5.0
    """The cost of leaving the whole picture to stuff, where it all looks like things. Fitted."""
    outline: Weight = 0.006
    """Per pixel of a thing's outline in a 481 x 321 picture, the worth of the boundary cue along it. Fitted."""
    jump: Weight = 0.0003
    """Per such pixel, the cost of a jump in depth inside a thing. Fitted."""
    lone_face: Weight = 2.5
    """What a face loses of its gain if it lies on no person and in no picture. More than nearly any false face gains."""

    naming: Share = 0.55
    """The detector's chance below which a thing has no name. Set on the photos that were kept aside."""
    stuff: Weight = 0.015
    """How unlike two stretches of stuff must be to stay apart. Set by eye."""
    parts: Weight = 0.022
    """The same for the parts of a thing. Set by eye."""
