"""What is sought, a match of it, and how matches compete for the image."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from imparse.document.template import Template
from imparse.errors import InputError

from .energy import Evidence, Model
from .poses import placed, shared_area
from .statistics import statistics

_INSIDE = 0.5  # of the smaller of two matches; from this share in common they are rivals
_SAME_PLACE = 0.3  # of their union
_SURE = 0.3  # the gain, as a share of its threshold, from which an object may lie within one of another kind
_OTHER_SCALE = 0.08  # without the trunk, only under this share of their union, or both would claim the same edges
_AREA_POWER = 0.15  # enough for a fish to win over a leaf that fits its body


class Sought(NamedTuple):
    """One alternative of one template."""

    template: Template
    number: int
    model: Model
    with_trunk: bool
    threshold: float
    classical_threshold: float
    strictness: float


def sought_of(template: Template, strictness: float, with_trunk: bool) -> list[Sought]:
    if with_trunk and template.basis not in (None, statistics().basis):
        raise InputError(f"the template {template.name} was learned with another version's statistics; learn it again")
    found = []
    for number, alternative in enumerate(template.alternatives, 1):
        model = Model.of(alternative)
        uses_trunk = with_trunk and len(model.prototypes) > 0
        classical = strictness * alternative.threshold.classical
        threshold = strictness * alternative.threshold.all if uses_trunk else classical
        found.append(Sought(template, number, model, uses_trunk, threshold, classical, strictness))
    return found


@dataclass(frozen=True, eq=False)
class Match:
    sought: Sought
    pose: np.ndarray
    evidence: Evidence
    strokes: np.ndarray
    """The SUM1 maps behind the classical evidence."""
    ratio: float
    figure: np.ndarray | None = None
    """A convex polygon around the object, where that is known better than the template's outline tells."""

    @property
    def gain(self) -> float:
        return self.ratio - self.sought.threshold

    @property
    def strength(self) -> float:
        """What it competes with. A larger lattice has more strokes, but only a larger object explains more pixels."""
        return self.ratio / self.sought.model.size * cv2.contourArea(self.polygon.astype(np.float32)) ** _AREA_POWER

    @cached_property
    def polygon(self) -> np.ndarray:
        return placed(self.sought.model.outline, self.pose) if self.figure is None else self.figure

    def explains(self, other: Match) -> bool:
        """Whether a weaker match is only another reading of the same pixels."""
        of_union, of_smaller = shared_area(self.polygon, other.polygon)
        is_own_object = other.sought.template.name != self.sought.template.name and other.gain > _SURE * other.sought.threshold
        may_nest = is_own_object and (other.sought.with_trunk or of_union < _OTHER_SCALE)
        return of_union > _SAME_PLACE or (of_smaller > _INSIDE and not may_nest)


def survivors(matches: Sequence[Match]) -> list[Match]:
    """Matching pursuit (Zhu and Wu, 4.4): each match with a positive gain that no stronger one explains away."""
    ranked = sorted((match for match in matches if match.gain > 0), key=lambda match: -match.strength)
    low = np.array([match.polygon.min(0) for match in ranked]).reshape(-1, 2)
    high = np.array([match.polygon.max(0) for match in ranked]).reshape(-1, 2)
    kept = np.zeros(len(ranked), bool)
    for index, match in enumerate(ranked):
        near = np.flatnonzero(kept & (low < high[index]).all(1) & (high > low[index]).all(1))
        kept[index] = not any(ranked[other].explains(match) for other in near)
    return sorted((match for match, keep in zip(ranked, kept, strict=True) if keep), key=lambda match: -match.gain)
