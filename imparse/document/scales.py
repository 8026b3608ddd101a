"""The sketch pyramid, and the image's statistics over scale, in the document."""

from __future__ import annotations

from typing import Literal

import numpy as np

from .sketch import StrokeKind
from .units import Entry, Id, Points, Probability, Values

Origin = Literal["same", "merge", "split", "birth"]
GRADIENTS = np.arange(-100, 101, 5)
"""The middles of the bins of `Level.gradients`, in grey levels."""


class Trace(Entry, frozen=True, kw_only=True):
    """A stroke of one level. At level 0 it is the sketch's stroke of the same id."""

    id: Id
    kind: StrokeKind
    salience: Probability
    points: Points
    parent: Id | None = None
    """The stroke that it becomes at the next coarser level."""
    origin: Origin | None = None
    """Whether it comes from one stroke of the finer level, from several, from a part of one, or from none."""
    dies: bool = False
    """Whether the next coarser level has lost it."""
    lives: tuple[int, int]
    """The finest and the coarsest level at which this structure is seen."""


class Level(Entry, frozen=True, kw_only=True):
    """The working image, shrunk by two to the power `level`. A statistic is left out where the image is flat or too small."""

    level: int
    strokes: list[Trace]
    gradients: Values
    """How many differences between neighbouring grey levels are nearest to -100, -95, ... 100."""
    kurtosis: float | None = None
    """Of those differences."""
    entropy_rate: float | None = None
    """Bits for each pixel, with the image scaled to unit variance."""


class Spectrum(Entry, frozen=True, kw_only=True):
    frequencies: Values
    """In cycles per working pixel."""
    amplitudes: Values
    slope: float
    """Of log amplitude against log frequency: 0 for white noise, and about -1 for photos."""


class Scales(Entry, frozen=True, kw_only=True):
    levels: list[Level]
    """From fine to coarse."""
    marks: list[Points]
    """The axes of thin dark marks on plain ground, such as handwriting and eyes, for the line drawing."""
    spectrum: Spectrum | None = None
    transitions: Values
    """A grid stretched over the image: the level at which the structure there has turned into texture, or 0 if it has none."""
    paper: tuple[float, float] | None = None
    """Width and height in millimetres of the page for `plot.svg`."""
