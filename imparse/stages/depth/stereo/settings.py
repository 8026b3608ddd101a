"""Settings of depth from stereo.

The weights were set by coordinate descent on seven Middlebury 2006 pairs, noisy and glossy copies of them, and drawn scenes.
Those of the guide were set on hard pairs: the seven with blank walls, reflections or a lamp in one view, and pairs warped from
NYU rooms that the one-photo depth was not trained on.
They are in the unit of the matching cost, which is 128 for unrelated pixels.
"""

from typing import Annotated, Literal

from msgspec import Meta

from imparse.stages.options import Count, Options, Positive, Share, Weight

Penalty = Annotated[float, Meta(ge=0, le=1200)]
"""Bounded, so that summed costs fit in 16 bits."""
Addend = Annotated[float, Meta(ge=0, le=40)]
"""Bounded, so that a pixel's cost fits in 8 bits."""


class Smoothness(Options, frozen=True):
    """The prior of one semi-global pass."""

    step: Penalty = 120
    """For a change in disparity by one pixel between neighbours of the same colour."""
    jump: Penalty = 600
    """For any larger change."""
    ground: Share = 0.15
    """The share of `step` that is paid for coming nearer down the picture, as floors do."""
    contrast: Positive = 10
    """The colour difference, out of 255, over which a link weakens by 1/e."""
    floor: Share = 0.2
    """The strength that is left at the sharpest edge."""


class StereoSettings(Options, frozen=True):
    descriptor: Literal["network", "census"] = "network"
    """What pixels are matched by. The census transform needs no trained weights."""
    calm: Share = 0.3
    """How far the census transform takes faint texture for noise."""
    colour: Addend = 20
    """The most that a difference in colour adds to the descriptors' cost."""
    floor: Share = 0.5
    """The share of the picture, from the bottom up, that is also matched as a grazing floor."""
    grazing: Annotated[float, Meta(gt=0, le=40)] = 12
    """What such a match costs on top."""
    volume: Annotated[float, Meta(ge=0.01, le=1e5)] = 160
    """The most pixels times disparities, in millions, that are matched; each takes 6 bytes. Larger pairs are matched smaller."""
    smoothness: Smoothness = Smoothness()
    """Of the first matches."""
    strokes: bool = True
    """Whether the 3D sketch bounds the surfaces. Without it, its contours are only read off them."""
    wall: Share = 0.4
    """What is left of the link between two patches across an occluding stroke."""
    salience: Weight = 4.0
    """Across any stroke, that link is also multiplied by this power of one minus its salience."""
    control: Weight = 4.0
    """How many clear matches a pixel counts as in a blank wing that its stroke places."""
    boundary: Weight = 1.0
    """Everywhere, it is multiplied by this power of one minus the boundary cue."""
    patch: Annotated[int, Meta(ge=4, le=64)] = 9
    """The width of the patches that get a plane each, in pixels."""
    rounds: Count = 5
    """How often new planes are proposed."""
    loyalty: Weight = 5
    """Per pixel of disparity, up to 2, between a plane and a trusted first match."""
    tear: Weight = 250
    """Per pixel of border, for two planes that do not meet."""
    tear_gap: Positive = 5
    """The gap in disparity at which all of that is paid."""
    crease: Weight = 0.7
    """The gap that a crease between two planes counts as, at most."""
    nearness: Weight = 8
    """Per pixel, for the nearest disparity over the farthest. So a blank area goes to the background, not to what hides it."""
    slant: Weight = 15
    """Per pixel and unit of a plane's slope, up to 0.15. So a blank area does not become a ramp between two surfaces."""
    guide: Weight = 3.5
    """Per pixel and tolerance, up to 4, between a plane and the depth from one photo. With 0, that is never computed."""
    unsure: Share = 0.35
    """The share of the view without a sure match above which that depth is computed. Below, it gains nothing."""
    plane: Addend = 15
    """In the last pass, per pixel of disparity, up to 2, between a pixel and its plane."""
