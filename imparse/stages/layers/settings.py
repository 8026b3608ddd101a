"""Settings of the layers stage."""

from typing import Annotated, Literal

from msgspec import Meta

from imparse.stages.options import Count, Options

Nats = Annotated[float, Meta(ge=0, le=100)]


class LayerSettings(Options, frozen=True):
    """Weights are in nats. Those of the cues to order hold for a border 100 units long; a unit is a pixel of a small photo."""

    surfaces: Literal["things", "regions"] = "things"
    """What a layer is: a whole thing or stretch of stuff, or a single region with those that continue it."""
    count: Annotated[int, Meta(ge=0, le=10**4)] = 0
    """At most so many layers: the background, and the things that matter most. 0 sets no limit."""
    alternatives: Count = 0
    """How many other readings to look for."""
    sweeps: Annotated[int, Meta(ge=1, le=10**4)] = 300
    """Over all chains. Twice as many lowered the energy of photos by about a tenth of a nat."""
    certainty: Annotated[float, Meta(ge=0.5, le=1)] = 0.6
    """The probability below which no relation is stated."""
    most_layers: Annotated[int, Meta(ge=1, le=1000)] = 64
    """It bounds the cost of a move."""

    # The cues to order. The first four are near the ratios that `training/layers.py` fits to photos, times 5/4 so that they hold
    # their own against the links. The last two were raised until drawn shapes came out right without the network.
    figure: Nats = 1.65
    """The figure cue."""
    lower: Nats = 0.42
    """The region below a border tends to be nearer."""
    enclosure: Nats = 1.3
    """So does the one that touches the frame less."""
    grain: Nats = 0.5
    """And the one with sharper detail."""
    convexity: Nats = 1.0
    """And the convex one."""
    junction: Nats = 3.0
    """And the top of a T, for each T with long smooth arms."""

    # In a photo, with the pretrained networks. Only three labelled photos were seen by neither network, so these were set by
    # hand, in proportion to how often each cue alone is right on the photos that it did not see.
    relief: Nats = 0.4
    """The learned relief across the border."""
    depth: Nats = 0.6
    """The step in the learned depth."""
    standing: Nats = 1.2
    """A thing tends to lie in front of stuff, and anything in front of the sky."""
    contour_trust: Nats = 0.8
    """What the cues above are multiplied by where these three speak too."""

    # The rest were set on drawn scenes, and checked on the training photos.
    stereo: Nats = 20.0
    """A step in disparity. It is meant to outweigh all other cues."""
    meeting: Nats = 0.5
    """The cost of two regions just meeting, with neither in front."""
    crease: Nats = 2.0
    """What each clear Y or arrow junction takes off that cost."""
    layer: Nats = 0.3
    """The cost of a layer."""
    continuation: Nats = 5.0
    """The gain of a hidden contour that carries on two long smooth ones without strain."""
    length: Nats = 0.005
    """Its cost for each unit of length."""
    bending: Nats = 0.5
    """Its cost for each unit of strain."""
    reunion: Nats = 3.0
    """The likeness at which the look of two pieces starts to speak for one surface. More unites fewer pieces."""
    gap: Nats = 3.0
    """The gain for each nat of likeness beyond that, when a surface shows again through a gap."""
    illusion: Nats = 1.5
    """The cost of each stretch of illusory contour."""
