"""Settings of relative depth from one photo."""

from imparse.options import Options, Positive, Share, Weight


class MonocularSettings(Options, frozen=True):
    """Nearness is measured in rows of ground: the ground gains 1 over the picture's height."""

    upright_slope: Weight = 0.3
    """How fast an upright surface comes nearer down the picture, as a share of the ground's rate."""
    step: Weight = 0.15
    """How much nearer a surface is than one that it surely hides."""
    order_weight: Weight = 0.05
    """How firmly a border keeps that step, against a weight of 1 within a surface."""
    contact_weight: Weight = 0.3
    """How firmly a surface's foot keeps to the ground that it stands on."""
    relief: Weight = 0.3
    """How much a brighter patch of a surface tilts up, towards the light."""
    anchor: Positive = 0.003
    """How firmly every place is held to the rule that lower is nearer."""
    horizon: Share = 0.3
    """Where the horizon is taken to lie, from the top of the picture."""
