"""Strokes against borders that people drew, and curves against centre lines."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, maximum_filter
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

from benchmarks import metrics
from benchmarks.case import Case, Figures, Found


def boundaries(found: Found, case: Case) -> np.ndarray:
    people = [cKDTree(np.argwhere(drawn)) for drawn in case.truth["boundaries"]]
    radius = 0.0075 * np.hypot(*case.image.shape[:2])
    return np.array(
        [metrics.boundary_counts(skeletonize(found["salience"] >= t), people, radius) for t in np.arange(0.1, 0.95, 0.1)]
    )


def boundaries_total(rows: list[np.ndarray]) -> Figures:
    return {"F": metrics.best_f(np.sum(rows, 0))}


def centrelines(found: Found, case: Case) -> np.ndarray:
    """Counts within 3 pixels for each salience threshold; the first row is everything delivered."""
    valid = case.truth.get("valid", True)
    truth = skeletonize(case.truth["mask"]) & valid
    near_truth = distance_transform_edt(~truth) <= 3
    rows = []
    for threshold in np.r_[1e-9, np.arange(0.05, 1, 0.05)]:
        lines = skeletonize(found["salience"] >= threshold) & valid
        near_lines = cv2.distanceTransform((~lines).astype(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) <= 3
        rows.append([(lines & near_truth).sum(), lines.sum(), (truth & near_lines).sum(), truth.sum()])
    return np.array(rows)


def centrelines_total(rows: list[np.ndarray]) -> Figures:
    counts = np.sum(rows, 0)
    return {"F": metrics.best_f(counts), "F_delivered": metrics.best_f(counts[:1])}


def grouping(found: Found, case: Case) -> Figures:
    """The share of each kind's centre line that has a curve of that kind within 2 pixels, and of curves that are real."""
    kind, drawn = case.truth["kind"], found["kind"] > 0
    row = {
        name: float(maximum_filter(found["kind"] == k, 5)[skeletonize(kind == k)].mean())
        for k, name in enumerate(["parallel", "tree", "free"], 1)
    }
    right = sum(((found["kind"] == k) & maximum_filter(kind == k, 5)).sum() for k in (1, 2, 3))
    return row | {"precision": float(right / max(drawn.sum(), 1))}
