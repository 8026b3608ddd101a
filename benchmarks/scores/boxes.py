"""Faces, text and templates."""

from __future__ import annotations

import numpy as np

from benchmarks.case import Case, Figures, Found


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
    false = sum(all(_box_iou(box, tiny) < 0.2 for tiny in case.truth.get("ignored", [])) for box in unclaimed)
    return np.array([hits, hits + false, len(case.truth["boxes"])])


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


def detections(found: Found, case: Case) -> tuple[list[tuple[str, float, bool]], list[str]]:
    """Each detection's name, score and whether it is the first to meet a true box of that name at IoU 0.5; and the true names."""
    unclaimed, rows = list(zip(case.truth["names"], case.truth["boxes"], strict=False)), []
    for name, score, box in sorted(found["detections"], key=lambda detection: -detection[1]):
        hits = [i for i, (other, true) in enumerate(unclaimed) if other == name and _box_iou(np.array(box, float), true) >= 0.5]
        rows.append((name, score, bool(hits)))
        if hits:
            unclaimed.pop(hits[0])
    return rows, list(case.truth["names"])


def detections_total(rows: list[tuple[list[tuple[str, float, bool]], list[str]]]) -> Figures:
    """`AP`: average precision, the mean over the kinds. `F`: of everything delivered."""
    found = sorted((detection for listed, _ in rows for detection in listed), key=lambda detection: -detection[1])
    true = [name for _, names in rows for name in names]
    precisions = []
    for name in set(true):
        hits = np.array([hit for other, _, hit in found if other == name], bool)
        precisions.append((hits.cumsum() / np.arange(1, len(hits) + 1))[hits].sum() / true.count(name))
    return {"AP": float(np.mean(precisions)), "F": 2 * sum(hit for *_, hit in found) / (len(found) + len(true))}
