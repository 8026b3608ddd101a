"""From regions and their owners to the document's things."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Literal

import numpy as np

from imparse.document.regions import Region
from imparse.document.things import Part, Thing
from imparse.geometry.polylines import box_around


@dataclass(frozen=True)
class Whole:
    """A thing or a stretch of stuff, before it has an id."""

    kind: Literal["thing", "stuff"]
    regions: list[int]
    probability: float
    subject: bool = False
    name: str | None = None
    parts: list[list[int]] = field(default_factory=list)


def describe_things(wholes: Sequence[Whole], regions: Sequence[Region]) -> list[Thing]:
    """Things before stuff, and the larger first."""
    by_id, part_ids = {region.id: region for region in regions}, count(1)
    areas = [sum(int(by_id[number].area) for number in whole.regions) for whole in wholes]
    order = sorted(
        (index for index, whole in enumerate(wholes) if whole.regions),
        key=lambda index: (wholes[index].kind == "stuff", -areas[index]),
    )
    return [
        Thing(
            id=number,
            kind=whole.kind,
            name=whole.name,
            probability=float(np.clip(whole.probability, 0, 1)),
            subject=bool(whole.subject),
            regions=sorted(whole.regions),
            box=box_around([ring for region in whole.regions for ring in by_id[region].outline]),
            area=areas[index],
            parts=[Part(id=next(part_ids), regions=part) for part in whole.parts] if len(whole.parts) > 1 else [],
        )
        for number, index in enumerate(order, 1)
        for whole in [wholes[index]]
    ]
