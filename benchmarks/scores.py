"""How each kind of result is scored: `name(found, case)` gives one image's row, `name_total(rows)` the figures."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt, maximum_filter, minimum_filter
from scipy.spatial import cKDTree
from skimage.morphology import skeletonize

from benchmarks import metrics
from benchmarks.outputs import Found

Figures = dict[str, float]


@dataclass
class Case:
    """One image of a set, with the files of the same stem beside it."""

    path: Path

    def beside(self, folder: str, suffix: str = ".png") -> Path:
        return self.path.parent.parent / folder / (self.path.stem + suffix)

    @cached_property
    def image(self) -> np.ndarray:
        return cv2.imread(str(self.path))

    @cached_property
    def truth(self) -> dict[str, np.ndarray]:
        return dict(np.load(self.beside("truth", ".npz")))


def average(rows: list[Figures]) -> Figures:
    """The mean of each figure over the images that have it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: float(np.mean([row[name] for row in rows if name in row])) for name in names}


def boundaries(found: Found, case: Case) -> np.ndarray:
    people = [cKDTree(np.argwhere(drawn)) for drawn in case.truth["boundaries"]]
    radius = 0.0075 * np.hypot(*case.image.shape[:2])
    return np.array(
        [metrics.boundary_counts(skeletonize(found["salience"] >= t), people, radius) for t in np.arange(0.1, 0.95, 0.1)]
    )


def boundaries_total(rows: list[np.ndarray]) -> Figures:
    return {"F": metrics.best_f(np.sum(rows, 0))}


def likeness(found: Found, case: Case) -> Figures:
    """`psnr` compares the pictures without their grain; `grain` compares how much grain each has, block by block."""
    pair = [picture.astype(np.float32) for picture in (found["picture"], case.image)]
    smooth = [cv2.GaussianBlur(picture, (0, 0), 1.5) for picture in pair]
    grain = [np.sqrt(cv2.blur(((p - s) ** 2).mean(2), (16, 16)).clip(0)) + 1 for p, s in zip(pair, smooth, strict=False)]
    return {"psnr": cv2.PSNR(*smooth), "grain": float(abs(np.log(grain[0] / grain[1])).mean()), "kB": found["bytes"] / 1000}


def partition(found: Found, case: Case) -> Figures:
    scores = np.mean([metrics.partition_scores(found["labels"], drawn) for drawn in case.truth["segments"]], 0)
    return dict(zip(["covering", "PRI", "VI"], scores, strict=False))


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


def ownership(found: Found, case: Case) -> Figures:
    """`found`: the share of true borders with a different surface on each side. `order`: how often the nearer one is right there.

    `covering` compares the surfaces with a person's regions, so that shredding the image does not pay.
    """
    limit = np.array(case.image.shape[1::-1]) - 1
    figure, ground = (
        tuple((case.truth["points"] + side * case.truth["towards_figure"]).round().clip(0, limit).astype(int).T[::-1])
        for side in (3, -3)
    )
    apart = found["labels"][figure] != found["labels"][ground]
    right = (np.sign(found["rank"][figure] - found["rank"][ground]) + 1) / 2
    covering = metrics.partition_scores(found["labels"], cv2.imread(str(case.beside("given")), cv2.IMREAD_UNCHANGED))[0]
    return {"order": float(right[apart].mean()) if apart.any() else 0.5, "found": float(apart.mean()), "covering": covering}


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


def _box_iou(a: np.ndarray, b: np.ndarray) -> float:
    common = (np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2])).clip(0).prod()
    return common / (a[2:].prod() + b[2:].prod() - common)


def faces(found: Found, case: Case) -> np.ndarray:
    """One-to-one matches at IoU 0.3: the true boxes are loose."""
    unclaimed = [np.array(box, float) for box in found["boxes"]]
    for box in case.truth["boxes"]:
        overlaps = [_box_iou(box, other) for other in unclaimed]
        if overlaps and max(overlaps) >= 0.3:
            unclaimed.pop(int(np.argmax(overlaps)))
    hits = len(found["boxes"]) - len(unclaimed)
    return np.array([hits, len(found["boxes"]), len(case.truth["boxes"])])


def faces_total(rows: list[np.ndarray]) -> Figures:
    hits, found, true = np.sum(rows, 0)
    return {"F": 2 * hits / (found + true), "precision": hits / max(found, 1), "recall": hits / true}


def text(found: Found, case: Case) -> Figures:
    """`area`: F of the pixels inside boxes, so words and lines both count. `read`: true words found in a box over them."""
    masks = np.zeros((2, *case.image.shape[:2]), bool)
    for mask, boxes in zip(masks, (found["boxes"], case.truth["boxes"]), strict=False):
        for x, y, w, h in np.round(boxes).astype(int).reshape(-1, 4).clip(0):
            mask[y : y + h, x : x + w] = True
    read = [
        any(
            word.casefold() in line.casefold() and _box_iou(box, np.array(other, float)) > 0.05
            for other, line in zip(found["boxes"], found["words"], strict=False)
        )
        for box, word in zip(case.truth["boxes"], case.truth["words"], strict=False)
    ]
    return {"area": 2 * masks.all(0).sum() / masks.sum(), "read": float(np.mean(read))}
