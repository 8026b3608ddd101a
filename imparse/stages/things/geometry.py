"""Things where there is nothing to recognise: in a drawing, a page or a micrograph, each shape is one."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from imparse.document.regions import Partition, Region
from imparse.geometry.graphs import contacts

from .describing import Whole

_FRAMED = 0.2  # a shape that has this share of the picture's frame is a backdrop
_ONE_SUBJECT = 0.5  # a shape with this share of all the shapes' area is what the picture is of
_SURE = 0.97  # the detector's chance at which a photo is a scene, however it is laid out
_LEAST_ISLANDS, _ISLANDS_SHARE = 6, 0.6  # so many regions alone on one ground, and their share of all that is not that ground


def is_laid_out(chances: np.ndarray, labels: np.ndarray) -> bool:
    """Whether a photo in which the detector is sure of nothing shows specimens on one ground, such as coins."""
    if chances[:, :-1].max() > _SURE:
        return False
    pairs, areas = contacts(labels).pairs, np.bincount(labels.ravel())
    ground = areas[1:].argmax() + 1
    islands = (np.bincount(pairs.ravel(), minlength=len(areas)) == 1) & np.isin(
        np.arange(len(areas)), pairs[(pairs == ground).any(1)]
    )
    islands[ground] = False
    return islands.sum() >= _LEAST_ISLANDS and areas[islands].sum() > _ISLANDS_SHARE * (areas[1:].sum() - areas[ground])


def shapes_of(
    groups: Sequence[list[int]], labels: np.ndarray, regions: Sequence[Region], partition: Partition | None
) -> list[Whole]:
    """Each group of regions as a thing, or as stuff if it surrounds the others. It is as sure as its outline."""
    frame = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
    areas, count = {region.id: region.area for region in regions}, max((region.id for region in regions), default=0) + 1
    framed, outlines, doubts = np.bincount(frame, minlength=count) / len(frame), np.zeros(count), np.zeros(count)
    for border in partition.borders if partition else []:
        outlines[list(border.regions)] += border.length
        doubts[list(border.regions)] += 0 if border.probability is None else border.length * (1 - border.probability)
    groups = [*groups, *([region] for region in sorted(areas.keys() - {region for group in groups for region in group}))]
    sizes = [sum(areas[region] for region in group) * (framed[group].sum() <= _FRAMED) for group in groups]
    return [
        Whole(
            "thing" if size else "stuff",
            group,
            1 - doubts[group].sum() / max(outlines[group].sum(), 1),
            size > _ONE_SUBJECT * sum(sizes),
        )
        for group, size in zip(groups, sizes, strict=True)
    ]
