"""Disparity, normals and the order of depths."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import maximum_filter, minimum_filter

from benchmarks import metrics
from benchmarks.case import Case, Figures, Found


def _disparity_error(found: Found, case: Case) -> np.ndarray:
    return np.nan_to_num(abs(found["disparity"] - case.truth["disparity"]), nan=99, posinf=99)


def stereo(found: Found, case: Case) -> Figures:
    """Per cent of pixels off by more than 1: seen by both cameras, all with truth, and seen near a depth jump."""
    truth, seen = case.truth["disparity"], case.truth["seen"]
    bad = 100.0 * (_disparity_error(found, case) > 1)
    jump = maximum_filter(np.nan_to_num(truth, nan=-1e3), 3) - minimum_filter(np.nan_to_num(truth, nan=1e3), 3) > 2
    row = {
        "bad1": bad[seen].mean(),
        "bad1_all": bad[np.isfinite(truth)].mean(),
        "bad1_jumps": bad[seen & maximum_filter(jump, 7)].mean(),
    }
    return row | ({"teddy": row["bad1"]} if case.path.stem == "teddy" else {})


def streets(found: Found, case: Case) -> Figures:
    return {"bad3": 100.0 * (_disparity_error(found, case) > 3)[case.truth["seen"]].mean()}


def slopes(found: Found, case: Case) -> Figures:
    truth = case.truth["normals"].astype(float)
    return {"degrees": float(metrics.angle_degrees(found["normals"], truth)[np.isfinite(truth[..., 0])].mean())}


def depth_order(found: Found, case: Case) -> Figures:
    """How often the nearer of two random points, at least 10% apart in depth, is called nearer."""
    truth = (
        case.truth["disparity"]
        if "disparity" in case.truth
        else 1 / np.where(case.truth["distance"] > 0, case.truth["distance"], np.nan)
    )
    if found["nearness"].shape != truth.shape:
        raise ValueError(f"{case.path.name}: nearness is {found['nearness'].shape}, the image {truth.shape}")
    a, b = np.random.default_rng(0).choice(np.flatnonzero(np.isfinite(truth)), (2, 20000))
    ratio = np.log(truth.flat[a] / truth.flat[b])
    agrees = np.nan_to_num(np.sign(found["nearness"].flat[a] - found["nearness"].flat[b])) * np.sign(ratio)
    return {"order": float((agrees[abs(ratio) > 0.1] + 1).mean() / 2)}
