"""The 2.5D sketch in the document."""

from __future__ import annotations

from typing import Annotated, Literal

from msgspec import Meta

from .chain import Chain
from .shading import Fold
from .units import Entry, Id, Length, Points, Values, X, Y


class SurfaceDepth(Entry, frozen=True):
    surface: Id
    depth: float
    """The median over its visible pixels, in the depth's `unit`."""
    slope: Values
    """The change in that unit per full-size pixel, across and down, of the plane that fits them best."""


class Contour(Entry, frozen=True):
    """A stretch of a stroke, placed in depth: one piece of the 3D sketch."""

    id: Id
    stroke: Id
    kind: Literal["mark", "crease", "occluding", "wire"]
    """Paint or shadow on a surface; a bend in it; its edge in front of another; a thin thing in front of it."""
    points: Points
    depths: Values
    """Of each point, in the depth's `unit`."""
    front: Literal["left", "right"] | None = None
    """The side that an occluding contour belongs to, for someone who walks along its points on the screen."""


class Alignment(Entry, frozen=True):
    """How the right view differed from the left. Disparities refer to the corrected view."""

    vertical_offset: float
    """How many full-size pixels lower its centre lay."""
    turn: float
    """In degrees, clockwise on the screen."""
    exposure: float
    """Its brightness as a multiple of the left view's."""


class Camera(Entry, frozen=True):
    """A pixel's distance is `focal_length * baseline / (disparity + offset)`."""

    focal_length: Length
    baseline: float
    """In millimetres."""
    x: X
    y: Y
    """With `x`, the left view's principal point."""
    offset: Length
    """How far the right view's principal point lies to the right of the left view's."""


class Depth(Entry, frozen=True):
    source: Literal["stereo", "shading", "layers"]
    kind: Literal["disparity", "metric", "relative"]
    """Metric depth is the distance along the optical axis. In the other kinds, larger is nearer."""
    unit: str
    far: float
    near: float
    """`far` and `near` are what 1 and 65535 in nearness.png stand for; 0 there is transparent.

    The map is linear in the unit, or in its inverse if the depth is metric.
    """
    relief: Length
    """How high `near` is drawn above `far` if there is no camera. Only shading measures it."""
    tear: float
    """The share of the nearness range by which neighbouring pixels differ at an occlusion, at least."""
    maps: list[Annotated[str, Meta(pattern=r"^[a-z]+\.(png|pfm)$")]]
    """The files in `data/`."""
    contours: list[Contour]
    chain: Chain | None = None
    """The sampler that typed the contours."""
    alignment: Alignment | None = None
    camera: Camera | None = None
    light: Values | None = None
    """The unit vector towards the light: right, up, towards the viewer."""
    albedo: Values | None = None
    """Linear red, green and blue."""
    folds: list[Fold] | None = None
    surfaces: list[SurfaceDepth] | None = None
