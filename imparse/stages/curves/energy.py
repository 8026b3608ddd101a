"""The energy of curves and of their groups (Zhu and Wu, section 6.4), term by term and in nats.

    curves = sum of `join_energy` + sum of `end_energy` - sum over bars of length * `bar_rate`
    groups = `group_cost` for each group + sum of `parallel_energy` (6.37) + sum of `branch_energy` (6.38)

`chain` samples the first and `group_chain` the second. The weights in `CurveSettings` say how they were set; the constants here
were set by eye on drawn scenes, unless they say otherwise.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .settings import CurveSettings

# The likelihood of a bar
_CUE_RANGE = (0.1, 0.97)  # the cue is never taken to be surer than this
_USUAL_CLUTTER = 0.5  # up to this is usual around a real curve, whose own skirts are undecided

# The prior of a curve
_STRAIGHT = 0.06  # the elastica energy of a join that turns by about ten degrees
_TELLING = 14.0  # a run of this length has a direction that can be believed
_ONE_BAR = 16.0
_LONG_RUN = 50.0  # beyond one bar, for the whole of `inertia`
_AT_FRAME = 0.5  # the share of `end_cost` that a curve pays for leaving the image
_POLARITY_FLIP = 4.0

# Parallel neighbours
_TURN = 0.11  # the sine of the angle that costs one nat
_LENGTH_RATIO = 2.5
_OVERHANG = 12.0
_BOW = 0.04  # the difference in bow that costs one nat, as a share of the length
_SPACING = 6.0
_WIDTH_RATIO = 4.0

# A branch and its parent
_GAP = 0.03  # for each square pixel from the branch's end to its parent's side,
_REACH = 0.01  # to its parent's axis,
_SWERVE = 0.15  # and aside from or behind its own direction
HIDDEN_MISS = 0.3  # the share of all three that is paid where a third curve passes over the junction
_ANGLE = 1.5
_THICKER = 8.0
_WIDENING = 2.0
_CROSSINGS_PER_BRANCH = 2
_MOST_CROSSINGS = 6

# Both kinds of bond
_COLOUR = 2.0
_OPPOSITE = 5.0

# Salience is one half for a curve of this rate and length
_EVEN_RATE = 0.6
_EVEN_LENGTH = 80.0
_LENGTH_WEIGHT = 0.35


def bar_rate(evidence: np.ndarray, cue: np.ndarray, clutter: np.ndarray, abundance: float, settings: CurveSettings) -> np.ndarray:
    """The log odds of a bar against the background, for each pixel of its length.

    `evidence` is the log of its contrast over the background's scatter, and `cue` the ridge cue at each of its stations.
    """
    cue = cue.clip(*_CUE_RANGE)
    likelihood = settings.image_weight * evidence
    proposal = settings.cue_weight * np.log(cue / (1 - cue)).mean(1)
    context = settings.abundance_reward * abundance - settings.clutter_cost * (clutter - _USUAL_CLUTTER)
    return likelihood + proposal + context - settings.length_cost


def join_energy(
    elastica: np.ndarray, gap: np.ndarray, change: np.ndarray, shorter: np.ndarray, settings: CurveSettings
) -> np.ndarray:
    """The smoothness prior, across a join between two runs of bars of which the shorter has this length."""
    bending = settings.bending * elastica
    straight_on = settings.straight_reward * np.exp(-elastica / _STRAIGHT) * (shorter / _TELLING).clip(0, 1) ** 2
    unseen = settings.gap_cost * gap * (1 + gap / shorter.clip(_ONE_BAR))
    return bending - straight_on + unseen + settings.change_cost * change


def appearance_change(colour: np.ndarray, flipped: np.ndarray, width_ratio: np.ndarray) -> np.ndarray:
    """Across a join. `colour` is the change as a share of the contrast; `flipped` says that dark turns to bright."""
    return np.log1p(2 * colour**2) + _POLARITY_FLIP * flipped + np.log(width_ratio) ** 2


def end_energy(at_frame: np.ndarray, settings: CurveSettings) -> np.ndarray:
    """The prior on the number of curves."""
    return settings.end_cost * np.where(at_frame, _AT_FRAME, 1.0)


def inertia(length: np.ndarray, settings: CurveSettings) -> np.ndarray:
    """What a run of this length pays on top for ending, since a long one seldom just stops."""
    return settings.inertia * ((length - _ONE_BAR) / _LONG_RUN).clip(0, 1)


def colour_energy(change: np.ndarray, opposite: np.ndarray) -> np.ndarray:
    """Between two curves of a group. A dark and a bright one do not belong together."""
    return _COLOUR * np.log1p(2 * change**2) + _OPPOSITE * opposite


class Neighbours(NamedTuple):
    """Pairs of curves side by side. Lengths are those of their chords."""

    sine: np.ndarray
    shorter: np.ndarray
    longer: np.ndarray
    overhang: np.ndarray
    """How far the shorter sticks out beyond the longer."""
    bow: np.ndarray
    """The difference between how far their middles lie from their chords."""
    spacing: np.ndarray
    width_ratio: np.ndarray
    colour: np.ndarray
    """Their `colour_energy`."""


def parallel_energy(pair: Neighbours, settings: CurveSettings) -> np.ndarray:
    """(6.37): neighbours are alike in direction, length, bow, width and colour, and lie side by side."""
    direction = (pair.sine / _TURN) ** 2
    length = _LENGTH_RATIO * np.log(pair.longer / pair.shorter)
    position = _OVERHANG * (pair.overhang / pair.shorter) ** 2 + _SPACING * pair.spacing / pair.shorter
    shape = (pair.bow / (_BOW * pair.longer + 1)) ** 2
    width = _WIDTH_RATIO * np.log(pair.width_ratio) ** 2
    return direction + length + position + shape + width + pair.colour - settings.parallel_reward


def miss_energy(gap: np.ndarray, reach: np.ndarray, swerve: np.ndarray) -> np.ndarray:
    """Of a branch's end not quite running into a point of its parent."""
    return _GAP * gap**2 + _REACH * reach**2 + _SWERVE * swerve**2


class Branches(NamedTuple):
    """Pairs of a branch and a parent."""

    miss: np.ndarray
    """Their `miss_energy`."""
    sine: np.ndarray
    width_ratio: np.ndarray
    """The branch's over the parent's, as is `length_ratio`."""
    length_ratio: np.ndarray
    widening: np.ndarray
    """The branch's width at its far end over that at its start."""
    colour: np.ndarray
    """Their `colour_energy`."""


def branch_energy(pair: Branches, settings: CurveSettings) -> np.ndarray:
    """(6.38): a branch starts at its parent with its thicker end, leaves at an acute angle, is no wider, and has its colour."""
    angle = _ANGLE * pair.sine**2
    width = _THICKER * np.log(pair.width_ratio).clip(0)
    taper = _WIDENING * np.log(pair.widening).clip(0)
    length = np.log(pair.length_ratio).clip(0) ** 2
    return pair.miss + angle + width + taper + length + pair.colour - settings.branch_reward


def passing_energy(crossings: np.ndarray, branches: np.ndarray, settings: CurveSettings) -> np.ndarray:
    """Added to each tree bond of a curve. One that crosses many others and sprouts few is only passing through."""
    return settings.crossing_cost * (crossings - _CROSSINGS_PER_BRANCH * branches.clip(1)).clip(0, _MOST_CROSSINGS)


def salience(rate: float, length: float) -> float:
    """From 0 to 1: it rises with the mean `bar_rate` of a curve and with its length."""
    return 0.5 + 0.5 * math.tanh(rate - _EVEN_RATE + _LENGTH_WEIGHT * math.log(length / _EVEN_LENGTH))
