"""Face proposals from OpenCV's Haar cascades (Viola and Jones; Lienhart): a sparse scan, then a close look at each hit."""

from __future__ import annotations

import threading
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np

from imparse.image import resized

from .patches import cut, placed, rectangle

_SCANNER, _SECOND = "alt2", "default"
_WINDOW = 20  # the scanner's side in pixels
_CLOSE_FACE, _CLOSE_VIEW = 32, 52  # a close look shows a face of the first size in a view of the second
_MOST = 300
_lock = threading.Lock()  # a classifier keeps the image that it is working on


class Proposal(NamedTuple):
    centre: np.ndarray
    size: float
    """The side of the cascade's square, which spans the brows and the mouth."""
    votes: int
    """How many windows around it the cascades accept, in the image and its mirror image."""


@cache
def _cascade(name: str) -> Any:
    return cv2.CascadeClassifier(f"{cv2.data.haarcascades}haarcascade_frontalface_{name}.xml")


def _hits(name: str, grey: np.ndarray, step: float, smallest: int, largest: int) -> np.ndarray:
    """Each accepted window as x and y of its centre, and its side."""
    with _lock:
        found = _cascade(name).detectMultiScale(grey, step, 0, minSize=(smallest,) * 2, maxSize=(largest,) * 2)
    boxes = np.reshape(found, (-1, 4)).astype(float)
    boxes = boxes[np.lexsort(boxes.T)]  # OpenCV's threads deliver them in any order
    return np.column_stack([boxes[:, :2] + (boxes[:, 2:] - 1) / 2, boxes[:, 2]])


def _scan(grey: np.ndarray, smallest: float, step: float) -> np.ndarray:
    """Hits at every second pixel of a pyramid. OpenCV's own pyramid visits every pixel of its coarser levels."""
    hits, shrink, level = [np.zeros((0, 3))], smallest / _WINDOW, grey
    full = np.array(grey.shape[::-1])
    while full.min() / shrink >= _WINDOW:
        size = np.rint(full / shrink).astype(int)
        if level.shape[1] > 2 * size[0]:
            level = resized(level, (2 * size[0], 2 * size[1]))
        found = _hits(_SCANNER, cv2.resize(level, size), 2, _WINDOW, _WINDOW)
        hits.append(np.column_stack([(found[:, :2] + 0.5) * full / size - 0.5, found[:, 2] * shrink]))
        shrink *= step
    return np.vstack(hits)


def _near(hits: np.ndarray, hit: np.ndarray) -> np.ndarray:
    return (np.hypot(*(hits[:, :2] - hit[:2]).T) < 0.3 * hit[2]) & (abs(np.log(hits[:, 2] / hit[2])) < 0.45)


def _clusters(hits: np.ndarray) -> list[np.ndarray]:
    """The means of groups of hits, the largest group first."""
    groups = []
    while len(hits):
        members = _near(hits, hits[0])
        members |= _near(hits, hits[members].mean(0))
        groups.append(hits[members])
        hits = hits[~members]
    return [group.mean(0) for group in sorted(groups, key=len, reverse=True)]


def _look_closely(grey: np.ndarray, hit: np.ndarray) -> Proposal:
    """Count votes at one standard size, so that they mean the same for small and large faces."""
    zoom, size = hit[2] / _CLOSE_FACE, (_CLOSE_VIEW, _CLOSE_VIEW)
    corners = rectangle(hit[:2], zoom * _CLOSE_VIEW, zoom * _CLOSE_VIEW)
    found = [hit[None]]
    for frame in (corners, corners[[1, 0, 3, 2]]):
        view = cut(grey, frame, size)
        for name in (_SCANNER, _SECOND):
            close = _hits(name, view, 1.1, 24, 44)
            found.append(np.column_stack([placed(close[:, :2], frame, size), close[:, 2] * zoom]))
    hits = np.vstack(found)
    hits = hits[_near(hits, hit)]
    return Proposal(hits[:, :2].mean(0), float(hits[:, 2].mean()), len(hits))


def propose_faces(grey: np.ndarray, smallest: float, step: float) -> list[Proposal]:
    """Every place where even one window of the scan passes the cascade."""
    return [_look_closely(grey, hit) for hit in _clusters(_scan(grey, smallest, step))[:_MOST]]
