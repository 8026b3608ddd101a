"""Stereo matching, and guesses at depth that do not look at the picture."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from benchmarks.case import Case, Found


def sgbm(case: Case) -> Found:
    """OpenCV's 8-path SGBM, handed the true disparity range, holes filled from the farther neighbour."""
    count = int(np.nanmax(case.truth["disparity"]) // 16 + 1) * 16
    views = [
        cv2.copyMakeBorder(view, 0, 0, count, 0, cv2.BORDER_REPLICATE)
        for view in (case.image, cv2.imread(str(case.beside("right"))))
    ]
    matcher = cv2.StereoSGBM_create(0, count, 3, 8 * 27, 32 * 27, 1, 15, 10, 100, 2, cv2.STEREO_SGBM_MODE_HH)
    disparity = matcher.compute(*views)[:, count:] / 16
    known, columns = disparity > 0, np.arange(disparity.shape[1])
    before = np.maximum.accumulate(np.where(known, columns, 0), 1)
    after = np.minimum.accumulate(np.where(known, columns, columns[-1])[:, ::-1], 1)[:, ::-1]
    sides = [np.take_along_axis(np.where(known, disparity, np.inf), side, 1) for side in (before, after)]
    return {"disparity": cv2.medianBlur(np.minimum(*sides).clip(0, count).astype(np.float32), 5)}


def flat(case: Case) -> Found:
    return {"normals": np.broadcast_to([0.0, 0.0, 1.0], case.image.shape)}


def balloon(case: Case) -> Found:
    """The silhouette inflated, with no look at the shading."""
    inside = distance_transform_edt(cv2.imread(str(case.path), cv2.IMREAD_UNCHANGED)[..., 3] > 0)
    height = 0.7 * np.sqrt(inside * (2 * inside.max() - inside))
    down, right = np.gradient(cv2.GaussianBlur(height, (0, 0), 4))
    return {"normals": np.dstack([-right, down, np.ones_like(down)])}


def lower_row(case: Case) -> Found:
    return {"nearness": np.indices(case.image.shape[:2])[0].astype(float)}
