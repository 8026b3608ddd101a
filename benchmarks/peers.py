"""What a user would run today instead, each returning the same arrays as outputs.py."""

from __future__ import annotations

import gzip
from functools import cache
from typing import Any

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt
from skimage import filters, morphology, segmentation

from benchmarks.outputs import Found
from benchmarks.scores import Case


def canny(case: Case) -> Found:
    smooth = cv2.GaussianBlur(case.image, (0, 0), 2)
    return {"salience": np.mean([cv2.Canny(smooth, 0.4 * t, t, L2gradient=True) > 0 for t in np.linspace(20, 160, 10)], 0)}


def vtracer(case: Case) -> Found:
    import resvg_py
    import vtracer

    svg = vtracer.convert_raw_image_to_svg(case.path.read_bytes(), img_format="jpg")
    png = bytes(resvg_py.svg_to_bytes(svg_string=svg))
    return {"picture": cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR), "bytes": len(gzip.compress(svg.encode()))}


def felzenszwalb(case: Case) -> Found:
    return {"labels": segmentation.felzenszwalb(case.image, scale=300, sigma=0.8, min_size=1500)}


def sato(case: Case) -> Found:
    green = case.image[..., 1] / 255
    ridges = filters.sato(green, sigmas=(1.5, 2, 3), black_ridges=True)
    if case.path.parent.parent.name == "wires":
        ridges = np.maximum(ridges, filters.sato(green, sigmas=(1.5, 2, 3), black_ridges=False))
    ridges /= np.percentile(ridges[case.truth.get("valid", np.s_[:])], 99.8)
    kept = [filters.apply_hysteresis_threshold(ridges, 0.6 * t, t) for t in np.linspace(0.05, 1.3, 20)]
    return {"salience": np.mean([morphology.remove_small_objects(mask, max_size=100) for mask in kept], 0)}


def _lower_and_smaller_is_nearer(labels: np.ndarray) -> Found:
    areas = np.bincount(labels.ravel()) + 1e-9
    rows = np.bincount(labels.ravel(), np.indices(labels.shape)[0].ravel()) / areas
    return {"labels": labels, "rank": (rows / len(labels) - np.sqrt(areas / labels.size))[labels]}


def lower_and_smaller(case: Case) -> Found:
    return _lower_and_smaller_is_nearer(cv2.imread(str(case.beside("given")), cv2.IMREAD_UNCHANGED).astype(int))


def felzenszwalb_lower_and_smaller(case: Case) -> Found:
    return _lower_and_smaller_is_nearer(felzenszwalb(case)["labels"])


def hull_of_true_pieces(case: Case) -> Found:
    """Convex hulls, most solid shape in front. It is handed the true visible pieces, already grouped."""
    labels = case.truth["visible"].astype(int)
    hulls = [morphology.convex_hull_image(labels == i) for i in range(labels.max() + 1)]
    solidity = np.array([(labels == i).sum() / hull.sum() for i, hull in enumerate(hulls)])
    return {"labels": labels, "rank": solidity[labels], "whole": hulls.__getitem__}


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


@cache
def _cascade() -> Any:
    return cv2.CascadeClassifier(cv2.data.haarcascades + "haarcascade_frontalface_alt2.xml")


def haar_cascade(case: Case) -> Found:
    return {"boxes": list(_cascade().detectMultiScale(case.image, 1.1, 3))}


@cache
def _ocr() -> Any:
    from rapidocr import RapidOCR

    return RapidOCR(params={"Global.log_level": "error"})


def rapidocr(case: Case) -> Found:
    result = _ocr()(case.image)
    quads = [] if result.boxes is None else result.boxes
    return {"boxes": [cv2.boundingRect(np.float32(quad)) for quad in quads], "words": list(result.txts or [])}
