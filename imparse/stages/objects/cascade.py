"""Face proposals from OpenCV's Haar cascades (Viola and Jones; Lienhart): a sparse scan, then a close look at each hit."""

from __future__ import annotations

import re
import threading
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from imparse.image import resized

from .patches import cut, placed, rectangle

_SCANNER, _FIRST, _SECOND = ("alt2", 14), ("alt2", None), ("default", None)
# Each close look has a cascade, a tilt in radians, and whether the view is mirrored.
_LOOKS = [
    (_FIRST, 0.0, False),
    (_FIRST, 0.0, True),
    (_FIRST, 0.25, False),
    (_FIRST, 0.25, True),
    (_SECOND, 0.0, False),
    (_SECOND, 0.0, True),
]
_WINDOW = 20  # the scanner's side in pixels
_CLOSE_FACE, _CLOSE_VIEW = 32, 52  # a close look shows a face of the first size in a view of the second
_MOST = 600
_lock = threading.Lock()  # a classifier keeps the image that it is working on


class Proposal(NamedTuple):
    centre: np.ndarray
    size: float
    """The side of the cascade's square, which spans the brows and the mouth."""
    votes: int
    """How many windows around it the cascades accept, upright, tilted and mirrored."""


@cache
def _cascade(name: str, stages: int | None) -> Any:
    """One of OpenCV's frontal cascades, cut off after some of its stages so that it passes more."""
    xml = Path(cv2.data.haarcascades, f"haarcascade_frontalface_{name}.xml").read_text(encoding="utf-8")
    if stages:
        end = list(re.finditer(r"</weakClassifiers>\s*</_>", xml))[stages - 1].end()
        xml = xml[:end] + xml[xml.index("</stages>") :]
    storage, cascade = cv2.FileStorage(xml, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY), cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


def _hits(name: tuple[str, int | None], grey: np.ndarray, step: float, smallest: int, largest: int) -> np.ndarray:
    """Each accepted window as x and y of its centre, and its side."""
    with _lock:
        found = _cascade(*name).detectMultiScale(grey, step, 0, minSize=(smallest,) * 2, maxSize=(largest,) * 2)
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


def _look_closely(grey: np.ndarray, hit: np.ndarray) -> Proposal | None:
    """Count votes at one standard size, so that they mean the same for small and large faces."""
    zoom, size, hits = hit[2] / _CLOSE_FACE, (_CLOSE_VIEW, _CLOSE_VIEW), np.zeros((0, 3))
    for index, (name, tilt, mirrored) in enumerate(_LOOKS):
        frame = rectangle(hit[:2], (-1 if mirrored else 1) * zoom * _CLOSE_VIEW, zoom * _CLOSE_VIEW, -tilt if mirrored else tilt)
        close = _hits(name, cut(grey, frame, size), 1.1, 24, 44)
        close = np.column_stack([placed(close[:, :2], frame, size), close[:, 2] * zoom])
        hits = np.vstack([hits, close[_near(close, hit)]])
        if index and not len(hits):
            return None
    return Proposal(hits[:, :2].mean(0), float(hits[:, 2].mean()), len(hits))


def propose_faces(grey: np.ndarray, smallest: float, step: float) -> list[Proposal]:
    """Every hit of the scan near which even one window passes a whole cascade."""
    return [found for hit in _clusters(_scan(grey, smallest, step))[:_MOST] if (found := _look_closely(grey, hit))]
