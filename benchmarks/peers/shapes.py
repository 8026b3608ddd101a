"""Edges, tracing, regions, ridges and their order."""

from __future__ import annotations

import gzip

import cv2
import numpy as np
from skimage import filters, morphology, segmentation

from benchmarks.case import Case, Found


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
