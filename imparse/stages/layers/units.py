"""What the layers are made of: single regions, whole things, or a few things before one background."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imparse.document.regions import Region
from imparse.document.things import Thing

_SUBJECT = 20  # a subject matters as much as a thing so many times its size
_STANDING = {"thing": 1.0, "stuff": 0.0}
_SKY = -2.0
_DOUBTFUL = 0.6  # a probability; set by eye


@dataclass(frozen=True)
class Unit:
    regions: list[int]
    thing: Thing | None = None
    is_background: bool = False
    """Whether it is all that `count` leaves over, and so lies behind the rest."""

    @property
    def is_shapeless(self) -> bool:
        """Whether, in a photo, it is stuff or may well be, so that no shape is guessed for it."""
        thing = self.thing
        if thing is None:
            return self.is_background
        return thing.kind == "stuff" or not (thing.name or thing.subject or thing.probability > _DOUBTFUL)

    @property
    def standing(self) -> float:
        """Things tend to lie in front of stuff, and everything in front of the sky."""
        if self.thing is None:
            return 0.0
        return _SKY if (self.thing.kind, self.thing.name) == ("stuff", "sky") else _STANDING[self.thing.kind]


def units_of(regions: Sequence[Region], things: Sequence[Thing] | None, count: int) -> list[Unit] | None:
    """At most `count` units, unless that is 0. None leaves the regions free to unite."""
    if things is None and not count:
        return None
    units = [Unit([region.id]) for region in regions] if things is None else [Unit(thing.regions, thing) for thing in things]
    if not count or len(units) <= count:
        return units
    areas = {region.id: region.area for region in regions}

    def importance(unit: Unit) -> float:
        area = sum(areas[region] for region in unit.regions)
        if unit.thing is None:
            return area * (area < max(areas.values()))  # the largest region is the background
        return area * (unit.thing.kind == "thing") * unit.thing.probability * (_SUBJECT if unit.thing.subject else 1)

    kept = [unit for unit in sorted(units, key=importance, reverse=True)[: count - 1] if importance(unit)]
    rest = sorted(areas.keys() - {region for unit in kept for region in unit.regions})
    return [*kept, Unit(rest, is_background=True)]


def unit_labels(regions: np.ndarray, units: Sequence[Unit]) -> np.ndarray:
    """Each pixel's unit, from 1."""
    numbers = np.zeros(max(region for unit in units for region in unit.regions) + 1, np.int32)
    for number, unit in enumerate(units, 1):
        numbers[unit.regions] = number
    return numbers[regions]
