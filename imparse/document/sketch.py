"""The primal sketch in the document."""

from __future__ import annotations

from typing import Literal

from .units import Entry, Id, Length, Points, Probability, Values, Width, X, Y

StrokeKind = Literal["edge", "ridge", "multi-ridge"]
NodeKind = Literal["blob", "end", "corner", "joint", "junction", "cross"]
JunctionType = Literal["T", "Y", "arrow"]


class Stroke(Entry, frozen=True, kw_only=True):
    """A curve from node to node, with a profile across it: bands of colour, parted by blurred steps."""

    id: Id
    kind: StrokeKind
    salience: Probability
    """How likely a person would draw it as a boundary."""
    blur: Width
    """The standard deviation of the Gaussian that blurs each step."""
    width: Width = 0.0
    """From the first step to the last, so 0 for an edge."""
    gap: Width = 0.0
    """The width of the middle band of a multi-ridge."""
    points: Points
    """The centre line. A loop ends where it starts."""
    colours: Values
    """(pieces, bands, 3) RGB at the middles of equal pieces of the line. Bands run from left to right as seen on screen
    when following the points: 2 for an edge, 3 for a ridge, 5 for a multi-ridge."""


class Node(Entry, frozen=True, kw_only=True):
    """Where strokes end or meet. A stroke has no node where it leaves the image, and a smooth loop has none at all."""

    id: Id
    kind: NodeKind
    """A blob has no arm, an end 1, a junction 3 and a cross 4. Two arms turn at a corner, and go straight on at a joint,
    where only the profile or the salience changes."""
    type: JunctionType | None = None
    x: X
    y: Y
    strokes: list[Id]
    """One for each arm. The stem of a T and the shaft of an arrow come last."""
    radius: Width = 0.0
    """This, `blur` and `colours` are a blob's profile."""
    blur: Width = 0.0
    colours: Values | None = None
    """RGB inside and outside."""


class Texture(Entry, frozen=True):
    """The grain of a part of the image, as the statistics of filter responses."""

    id: Id
    outline: list[Points]
    """Rings, under the even-odd rule."""
    quantiles: Values
    """(filters, quantiles) of the responses of brightness; docs/models/sketch.md lists both."""
    tint: Values
    """The change of red-green and of yellow-blue that goes with a unit of brightness."""
    chroma: float
    """The standard deviation of the colour grain that brightness does not predict."""


class Textons(Entry, frozen=True):
    """Short bright and dark bars, such as blades, hairs and threads. They sit on the pixels of the working size."""

    spacing: Length
    columns: int
    skips: Values
    """The steps from one texton to the next through the pixels in reading order, starting from the first."""
    shapes: Values
    """(3, textons) indices of direction, length and width; docs/models/sketch.md lists them."""
    step: float
    amplitudes: Values
    """Of brightness, in units of `step`."""


class Bases(Entry, frozen=True):
    """The bell-shaped bases of one size that shade the space between strokes. They sit on a square lattice."""

    spacing: Length
    columns: int
    skips: Values
    """The steps from one base to the next through the lattice in reading order, starting from its first place."""
    step: float
    amplitudes: Values
    """(3, bases) brightness, red-green and yellow-blue, in units of `step`."""


class Sketch(Entry, frozen=True):
    strokes: list[Stroke]
    nodes: list[Node]
    textures: list[Texture]
    colour: Values
    """The mean RGB, which stands in for the strokes' colours if there are none."""
    shading: list[Bases]
    sketchable: Probability
    """The share of the pixels that strokes and blobs explain."""
    coding_length: dict[str, int]
    """Bits for the parameters of the `structure`, the `shading` and the `textures`, which count the textons."""
    energy: list[float]
    """In bits against texture alone: after the pursuit, and after each sweep of a graph operator."""
    textons: Textons | None = None
