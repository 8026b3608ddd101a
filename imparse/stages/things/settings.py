"""Settings of the things stage."""

from typing import Annotated

from msgspec import Meta

from imparse.stages.options import Count, Options, Share, Weight


class ThingSettings(Options, frozen=True):
    """Weights are in nats. Those marked as fitted lie on the broad optimum of the measure in `training/things/fit.py`."""

    steps: Count = 2000
    """Moves of the chain; 0 keeps the greedy start."""
    alternatives: Annotated[int, Meta(ge=0, le=32)] = 0

    birth: Annotated[float, Meta(ge=-100, le=100)] = -2.5
    """The cost of each thing, set against its proposal's log odds. More gives fewer things. Fitted."""
    fit: Weight = 8.0
    """The cost of a thing that shows nothing of its proposed mask. Fitted."""
    lone_face: Weight = 2.5
    """What a face loses of its gain if it lies on no person and in no picture. More than nearly any false face gains."""

    naming: Share = 0.5
    """The detector's chance below which a thing has no name. Set on the photos that were kept aside."""
    stuff: Weight = 0.015
    """How unlike two stretches of stuff must be to stay apart. Set by eye."""
    parts: Weight = 0.022
    """The same for the parts of a thing. Set by eye."""
