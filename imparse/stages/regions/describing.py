"""From a label image to the document's regions: outlines, and the parameters of each one's model."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np

from imparse.document.regions import Region
from imparse.errors import InputError
from imparse.geometry.borders import outlines
from imparse.geometry.rasters import census
from imparse.image import OPPONENT, Image

from . import models as m
from .samples import Samples

_MOST_REGIONS = 2**16 - 1

# How these were set is not recorded.
_RARE = 0.005  # the share under which a colour is left out of a palette
_SOLID = 0.1  # a user's label with a smaller share of its pixels off its borders is scattered
_FEW_SCATTERED = 16  # so many of those are always accepted


def describe(
    image: Image, samples: Samples, labels: np.ndarray, sums: np.ndarray, models: Sequence[int], names: Sequence[int] = ()
) -> list[Region]:
    """Region i + 1 of `labels` has `sums[i]`, `models[i]` and, in a user's label image, the value `names[i]`."""
    if len(sums) > _MOST_REGIONS:
        raise InputError(f"it falls into {len(sums)} separate regions, and at most {_MOST_REGIONS} can be stored")
    (areas, somewhere), rings = census(labels), outlines(labels)
    regions = []
    for number, outline in rings.items():
        row, model = sums[number - 1], models[number - 1]
        sampled = row[m.COUNT] >= 1e-6
        colour = (
            row[m.COLOUR : m.SQUARES : m.TERMS] @ OPPONENT / row[m.COUNT]
            if sampled
            else image.rgb.reshape(-1, 3)[somewhere[number]]
        )
        regions.append(
            Region(
                id=number,
                model=m.MODELS[model if sampled else m.FLAT],
                area=areas[number],
                colour=np.rint(colour).clip(0, 255).astype(int),
                outline=outline,
                label=names[number - 1] if names else None,
                **(_parameters(row / row[m.COUNT], model, samples) if sampled else {}),
            )
        )
    return regions


def _parameters(means: np.ndarray, model: int, samples: Samples) -> dict[str, Any]:
    products = means[m.COLOUR : m.SQUARES].reshape(3, m.TERMS)
    if model == m.SHADING:
        moments = np.diag([0.0] + [1e-6] * (m.TERMS - 1))
        moments[np.tril_indices(m.TERMS)] += means[m.MOMENTS : m.COLOUR]
        return {"shading": (np.linalg.solve(moments + np.tril(moments, -1).T, products.T) @ OPPONENT).round(2)}
    if model == m.HISTOGRAM:
        shares = means[m.PALETTE : m.RESPONSES]
        return {"palette": np.column_stack([(samples.centres @ OPPONENT).round().clip(0, 255), shares.round(3)])[shares >= _RARE]}
    if model == m.TEXTURE:
        variances = (means[m.SQUARES : m.PALETTE] - products[:, 0] ** 2).clip(0)
        responses = means[m.RESPONSES : m.CLUTTER_CODE].reshape(m.DIRECTIONS, m.BINS)
        return {"spread": np.sqrt(variances @ OPPONENT**2).round(1), "responses": responses.round(3)}
    return {}


def numbered(given: np.ndarray, image: Image) -> tuple[np.ndarray, list[int]]:
    """A user's full-size labels at the working size and numbered from 1, and the value of each number."""
    rows, columns = (((np.arange(n) + 0.5) * full / n).astype(np.intp) for n, full in zip(image.shape, given.shape, strict=True))
    values, labels = given[np.ix_(rows, columns)], np.zeros(image.shape, np.int32)
    names, inverse = np.unique(values[image.opaque], return_inverse=True)
    labels[image.opaque] = inverse + 1
    flat = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) == 0
    scattered = np.bincount(labels[flat], minlength=len(names) + 1)[1:] < _SOLID * np.bincount(labels.ravel())[1:]
    if scattered.sum() > max(_FEW_SCATTERED, len(names) / 2):
        raise InputError(
            f"the label image has {len(names)} values, most of them on stray pixels, as antialiasing or JPEG leaves them; "
            "save it as a PNG with hard edges"
        )
    return labels, [int(name) for name in names.tolist()]
