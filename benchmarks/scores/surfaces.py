"""Regions, their order, and their hidden parts."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from benchmarks import metrics
from benchmarks.case import Case, Figures, Found


def partition(found: Found, case: Case) -> Figures:
    scores = np.mean([metrics.partition_scores(found["labels"], drawn) for drawn in case.truth["segments"]], 0)
    return dict(zip(["covering", "PRI", "VI"], scores, strict=False))


def ownership(found: Found, case: Case) -> Figures:
    """`found`: the share of true borders with a different surface on each side. `order`: how often the nearer one is right there.

    `covering` compares the surfaces with a person's regions, so that shredding the image does not pay.
    `brier` is the mean squared error of the stated probabilities there; a pair with no relation counts as one half.
    """
    limit = np.array(case.image.shape[1::-1]) - 1
    figure, ground = (
        tuple((case.truth["points"] + side * case.truth["towards_figure"]).round().clip(0, limit).astype(int).T[::-1])
        for side in (3, -3)
    )
    apart = found["labels"][figure] != found["labels"][ground]
    right = (np.sign(found["rank"][figure] - found["rank"][ground]) + 1) / 2
    covering = metrics.partition_scores(found["labels"], cv2.imread(str(case.beside("given")), cv2.IMREAD_UNCHANGED))[0]
    claims = found.get("claims", {})
    pairs = zip(found["labels"][figure][apart], found["labels"][ground][apart], strict=False)
    misses = [1 - claims.get((front, back), 1 - claims.get((back, front), 0.5)) for front, back in pairs] or [0.5]
    return {
        "order": float(right[apart].mean()) if apart.any() else 0.5,
        "found": float(apart.mean()),
        "covering": covering,
        "brier": float(np.mean(np.square(misses))),
    }


def completion(found: Found, case: Case) -> Figures:
    """`order`: touching shapes in the right order. `hidden`: IoU of the hidden parts. `visible`: IoU of the visible ones."""
    visible, whole = case.truth["visible"], case.truth["whole"]
    seen = [visible == i + 1 for i in range(len(whole))]
    match = [np.bincount(found["labels"][mask]).argmax() for mask in seen]
    rank = [np.median(found["rank"][mask]) for mask in seen]
    order = [
        rank[j] > rank[i]
        for j in range(len(whole))
        for i in range(j)
        if (whole[i] & seen[j] & maximum_filter(seen[i], 5)).sum() > 20
    ]
    hidden = [
        metrics.iou(found["whole"](m) & ~s, w & ~s)
        for m, s, w in zip(match, seen, whole, strict=False)
        if (w & ~s).sum() > 0.1 * w.sum()
    ]
    values = {
        "order": order,
        "hidden": hidden,
        "visible": [metrics.iou(found["labels"] == m, s) for m, s in zip(match, seen, strict=False)],
    }
    return {name: float(np.mean(value)) for name, value in values.items() if value}
