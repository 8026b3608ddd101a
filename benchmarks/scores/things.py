"""Whole things, those that are picked by a click, and the subject."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import distance_transform_edt

from benchmarks import metrics
from benchmarks.case import Case, Figures, Found


def large_things(case: Case) -> list[int]:
    """The true things that cover at least 1% of the photo. Smaller ones and crowds count neither way."""
    areas = np.bincount(case.truth["labels"].ravel())
    return [label for label in range(1, len(areas)) if areas[label] >= 0.01 * areas.sum()]


def clicks(case: Case) -> list[list[int]]:
    """The innermost point of each large thing."""
    depths = [distance_transform_edt(np.pad(case.truth["labels"] == label, 1))[1:-1, 1:-1] for label in large_things(case)]
    return [[int(n) for n in np.unravel_index(depth.argmax(), depth.shape)[::-1]] for depth in depths]


def _overlaps(found: Found, case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Pixel counts and IoU, for the rest and each large thing (rows) against each found label (columns)."""
    truth, large = case.truth["labels"], large_things(case)
    counted = np.isin(truth, [0, *large]) & ~case.truth["crowd"]
    joint = np.zeros((len(large) + 1, found["labels"].max() + 1))
    np.add.at(joint, (np.searchsorted([0, *large], truth[counted]), found["labels"][counted]), 1)
    joint[:, 0] *= -1  # label 0 is nothing: its pixels count for the true thing's size, and match no thing
    sizes = abs(joint).sum(1, keepdims=True)
    joint = joint.clip(0)
    return joint, joint / np.maximum(sizes + joint.sum(0) - joint, 1)


def things(found: Found, case: Case) -> np.ndarray:
    """A match has IoU over 0.5. A stray is any other piece that lies mostly on true things; what COCO omits is free."""
    joint, overlap = _overlaps(found, case)
    rows, matched = np.nonzero(overlap[1:] > 0.5)
    strays = (joint[1:].sum(0) > joint[0]) & (joint.sum(0) >= 0.0025 * found["labels"].size)
    strays[matched] = False
    names = case.truth["names"][np.array(large_things(case), int) - 1]
    named = sum(found["names"].get(label) == names[row] for row, label in zip(rows, matched, strict=False))
    return np.array(
        [overlap[rows + 1, matched].sum(), len(rows), strays.sum(), len(names), named, len(np.unique(found["labels"]))]
    )


def things_total(rows: list[np.ndarray]) -> Figures:
    """`PQ`: panoptic quality, names aside. `whole`: true things that are one layer. `named`: those with the right name too."""
    overlap, matched, strays, true, named, layers = np.sum(rows, 0)
    return {
        "PQ": 2 * overlap / (matched + strays + true),
        "whole": matched / true,
        "named": named / true,
        "layers": layers / len(rows),
    }


def picked(found: Found, case: Case) -> list[float]:
    overlap = _overlaps(found, case)[1]
    return [overlap[row, found["labels"][y, x]] for row, (x, y) in enumerate(clicks(case), 1)]


def picked_total(rows: list[list[float]]) -> Figures:
    return {"IoU": float(np.mean(np.concatenate(rows)))}


def subject(found: Found, case: Case) -> Figures:
    return {"IoU": metrics.iou(found["subject"], case.truth["mask"])}
