"""Things where there is nothing to recognise: in a drawing, a page or a micrograph, each shape is one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from imparse.document.regions import Partition, Region
from imparse.document.things import Thing

from .describing import Whole, describe_things

_FRAMED = 0.2  # a shape that has this share of the picture's frame is a backdrop
_ONE_SUBJECT = 0.5  # a shape with this share of all the shapes' area is what the picture is of


def find_shapes(
    groups: Sequence[list[int]], labels: np.ndarray, regions: Sequence[Region], partition: Partition | None
) -> list[Thing]:
    """Each group of regions as a thing, or as stuff if it surrounds the others. It is as sure as its outline."""
    frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    areas, count = {region.id: region.area for region in regions}, max((region.id for region in regions), default=0) + 1
    framed, outlines, doubts = np.bincount(frame, minlength=count) / len(frame), np.zeros(count), np.zeros(count)
    for border in partition.borders if partition else []:
        outlines[list(border.regions)] += border.length
        doubts[list(border.regions)] += 0 if border.probability is None else border.length * (1 - border.probability)
    groups = [*groups, *([region] for region in sorted(areas.keys() - {region for group in groups for region in group}))]
    sizes = [sum(areas[region] for region in group) * (framed[group].sum() <= _FRAMED) for group in groups]
    wholes = [
        Whole(
            "thing" if size else "stuff",
            group,
            1 - doubts[group].sum() / max(outlines[group].sum(), 1),
            size > _ONE_SUBJECT * sum(sizes),
        )
        for group, size in zip(groups, sizes, strict=True)
    ]
    return describe_things(wholes, regions)
