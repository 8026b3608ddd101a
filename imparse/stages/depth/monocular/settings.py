"""Settings of relative depth from one photo."""

from imparse.stages.options import Options, Positive, Weight


class MonocularSettings(Options, frozen=True):
    """All were fitted by `training.monocular`. Slopes are in nearness for the picture's whole height or width."""

    order_step: Weight = 0.25
    """How much nearer a surface is than one that it surely hides."""
    figure_step: Weight = 0.14
    """How much nearer the figure's side of a sure boundary is."""
    ground: Weight = 0.56
    """How fast low surfaces come nearer down the picture, as the ground does."""
    lean: Weight = 0.11
    """The same for every surface."""
    uprightness: Weight = 0.54
    """How much of that slope vertical lines take back."""
    relief: Weight = 0.3
    """How much a brighter patch of a surface faces up, towards the light."""
    perspective: Weight = 0.72
    """How fast a wall recedes along lines that run towards the horizon."""
    enclosure: Weight = 1.0
    """How much the sides of a built scene come forward."""
    ceiling: Weight = 1.8
    """How much its top does."""
    subject: Weight = 0.2
    """How much nearer a surface is that looks nothing like the backdrop."""
    border_weight: Positive = 0.3
    """The stiffness between two surfaces, against 1 within a surface."""
    contact_weight: Positive = 0.28
    """The stiffness between a surface's foot and what it stands on."""
    edge_slack: Weight = 2.0
    """How much a boundary loosens the field."""
    anchor: Positive = 0.00056
    """How firmly each place is held to the rule that lower is nearer."""
