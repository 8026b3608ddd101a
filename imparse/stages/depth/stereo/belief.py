"""Which first matches to believe. The sure ones say how far the scene reaches, and whether it needs a guide."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .guide import Guide, fit_guide
from .matching import Matches, partners, without_speckles
from .settings import StereoSettings

OnePhoto = Callable[[], np.ndarray | None]
"""Gives the left view's learned log disparity, if there is one. It is slow, so it is called only when needed."""

SPECKLE = 30  # pixels of one surface that make its first matches count
# Set on the hard pairs that `StereoSettings` names.
_SURE_MARGIN = 250
_SURE_SPECKLE = 100
_STRAYS = 0.005  # the share of the sure matches that may lie beyond the scene's far end
_CONFIRMED = 1.5  # pixels of disparity within which the two views agree on an occluder
_CONVERGED = -0.5  # the disparity of that end under which the cameras converge, or the views were cropped


class Belief(NamedTuple):
    """Disparities count from `Matches.lowest`."""

    known: np.ndarray
    """The first matches that count."""
    occluders: np.ndarray
    """Over the right view: the disparity of what may hide a left pixel there, or 0."""
    farthest: float
    """The disparity at the far end of the sure ones."""
    infinity: int
    """No disparity lies under this. It is 0, the end of the search, unless negative ones are ruled out."""
    guide: Guide | None


def believe(matches: Matches, rgb: np.ndarray, own: np.ndarray, one_photo: OnePhoto | None, settings: StereoSettings) -> Belief:
    """`own` is how far each pixel's match is its own, and not that of an edge nearby."""
    first = matches.disparity
    known = without_speckles(first, matches.agreed, SPECKLE)
    sure = without_speckles(first, known & (matches.margin > _SURE_MARGIN), _SURE_SPECKLE)
    if not sure.any():
        return Belief(known, matches.backwards, 0, 0, None)
    measured = first[sure]
    occluders = matches.backwards
    guide = None
    needed = settings.guide and _in_doubt(sure, measured + matches.lowest, settings.unsure)
    if needed and one_photo and (log_disparity := one_photo()) is not None:
        guide = fit_guide(log_disparity, rgb, first, sure * own)
    if guide:
        known &= ~guide.contradicts(first, sure)
        measured = guide.explained
        occluders = _confirmed_backwards(matches, known)
    farthest = float(np.quantile(measured, _STRAYS))
    infinity = max(-matches.lowest, 0) if farthest + matches.lowest > _CONVERGED else 0
    return Belief(known & (first > infinity - 1), occluders, farthest, infinity, guide)


def _confirmed_backwards(matches: Matches, known: np.ndarray) -> np.ndarray:
    """A chance match that passes for an occluder sends an unmatched surface backwards. That is a fair guess only unguided."""
    columns, inside = partners(-(matches.backwards + matches.lowest))
    theirs = np.take_along_axis(np.where(known, matches.disparity, np.inf), columns, 1)
    return matches.backwards * (inside & (abs(theirs - matches.backwards) < _CONFIRMED))


def _in_doubt(sure: np.ndarray, disparities: np.ndarray, unsure: float) -> bool:
    """Whether much of what both views can show is unsure, or the sure matches have both signs, as reflections may."""
    farthest, nearest = np.quantile(disparities, [_STRAYS, 1 - _STRAYS])
    rim = int(np.clip(nearest, 0, sure.shape[1] // 2))
    return bool(1 - sure[:, rim:].mean() > unsure or farthest < _CONVERGED < nearest)
