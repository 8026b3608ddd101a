"""The energy of the 2.1D sketch (Zhu and Wu, 6.3), term by term, in nats. Its weights are in `LayerSettings`.

The numbers here were set on drawn scenes. What each border says of its order is read in `evidence.py`.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .field import Field, State
from .settings import LayerSettings

_OPEN = 0.5  # for leaving two terminators open
_EXPOSED = 8.0  # for a hidden contour that would be in view all along
_MOST_ALIKE = 1.5  # the most that the look of two pieces may add to a contour link, so that it never outweighs the contour
_FAINT_RUN, _CLEAR_RUN = 12, 52  # units of smooth contour: an end with less gives no direction, and one with more a sure one


class Terms(NamedTuple):
    order: float
    """Of the two regions at each border, and of the pairs that the user has ordered."""
    links: float
    """The chosen addresses: `contour_link` or `gap_link` for each."""
    demands: float
    """Forbidding, unless each chosen link's pieces lie level, behind what hides it and in front of what it borders."""
    layers: float
    """The prior on their number."""


def terms(field: Field, state: State) -> Terms:
    relations = np.sign(state.layers[field.pairs[:, 0]] - state.layers[field.pairs[:, 1]]) + 1
    edges = field.costs[np.arange(len(relations)), relations] * state.chosen[field.owners]
    return Terms(
        order=float(edges[field.owners < 0].sum()),
        links=float(field.link_costs @ state.chosen[:-1]),
        demands=float(edges[field.owners >= 0].sum()),
        layers=float(field.layer_cost * (state.layers.max() + 1)),
    )


def energy(field: Field, state: State) -> float:
    """The negative log posterior."""
    return sum(terms(field, state))


class Survey(NamedTuple):
    """What is measured of each proposed hidden contour."""

    length: np.ndarray
    strain: np.ndarray
    """Its bending beyond what the visible contour leads one to expect."""
    exposed: np.ndarray
    """The share of it that would be in view."""
    run: np.ndarray
    """How far the contour is smooth at its two ends: the geometric mean."""
    inner: np.ndarray
    """The share of its two ends that do not lie along the frame."""


def contour_link(survey: Survey, alike: np.ndarray, settings: LayerSettings) -> np.ndarray:
    """The cost of pairing two terminators, against leaving both open. `alike` is their regions' `appearance`."""
    elastica = settings.length * survey.length + settings.bending * survey.strain
    clarity = np.clip((survey.run - _FAINT_RUN) / (_CLEAR_RUN - _FAINT_RUN), 0, 1)
    good_continuation = survey.inner * (_OPEN + settings.continuation * clarity * np.exp(-survey.strain))
    return elastica + _EXPOSED * survey.exposed - good_continuation - alike


def appearance(likeness: np.ndarray, settings: LayerSettings) -> np.ndarray:
    """What the look of two pieces speaks for a contour that joins them."""
    return np.minimum(likeness - settings.reunion, _MOST_ALIKE)


def gap_link(likeness: np.ndarray, settings: LayerSettings) -> np.ndarray:
    """The cost of a piece being a larger region seen again. It has no contour, so only its look can speak for that."""
    return settings.gap * (settings.reunion - likeness)
