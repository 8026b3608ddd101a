"""Detectors, and what cuts things out."""

from __future__ import annotations

from functools import cache
from typing import Any

import cv2
import numpy as np

from benchmarks.case import Case, Found
from benchmarks.scores.things import clicks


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


def _small_over_large(masks: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    labels = np.zeros(shape[:2], int)
    for index in np.argsort([-mask.sum() for mask in masks]):
        labels[masks[index]] = index + 1
    return labels


def detr_and_sam(case: Case) -> Found:
    from benchmarks import pretrained

    rgb = case.image[..., ::-1].copy()
    boxes, names = pretrained.detect(rgb)
    masks = list(pretrained.segment(rgb, input_boxes=[boxes])) if boxes else []
    return {"labels": _small_over_large(masks, rgb.shape), "names": dict(enumerate(names, 1))}


def sam_clicks(case: Case) -> Found:
    from benchmarks import pretrained

    points = [[point] for point in clicks(case)]
    masks = (
        list(pretrained.segment(case.image[..., ::-1].copy(), input_points=[points], input_labels=[[[1]] * len(points)]))
        if points
        else []
    )
    return {"labels": _small_over_large(masks, case.image.shape)}


def grabcut(case: Case) -> Found:
    (height, width), mask = case.image.shape[:2], np.zeros(case.image.shape[:2], np.uint8)
    cv2.grabCut(
        case.image, mask, (width // 12, height // 12, width * 5 // 6, height * 5 // 6), None, None, 3, cv2.GC_INIT_WITH_RECT
    )
    return {"subject": mask % 2 == 1}


def _edges(grey: np.ndarray) -> np.ndarray:
    return np.dstack([cv2.GaussianBlur(np.sqrt(abs(cv2.Sobel(grey, cv2.CV_32F, *axis))), (0, 0), 1) for axis in ((1, 0), (0, 1))])


def match_template(case: Case) -> Found:
    """OpenCV's correlation of edges with every example, mirrored too, at five sizes: the best two places for each kind."""
    shrink, detections = 4, []
    scene = _edges(
        cv2.cvtColor(cv2.resize(case.image, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY)
    )
    for kind in (case.path.parent.parent / "examples").iterdir():
        boxes, scores = [], []
        for example in (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in kind.iterdir()):
            for scale in np.geomspace(110, 230, 5) / shrink / max(example.shape):
                small = cv2.resize(example, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
                for view in (small, small[:, ::-1]):
                    _, score, _, corner = cv2.minMaxLoc(cv2.matchTemplate(scene, _edges(view), cv2.TM_CCOEFF_NORMED))
                    boxes.append([shrink * n for n in (*corner, *view.shape[::-1])])
                    scores.append(score * view.size**0.3)  # small views match by chance
        detections += [(kind.name, scores[i], boxes[i]) for i in cv2.dnn.NMSBoxes(boxes, scores, 0, 0.3)[:2]]
    return {"detections": detections}
