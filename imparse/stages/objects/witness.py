"""A second opinion on a proposed face, from OpenCV's frontal Haar cascades (Viola and Jones; Lienhart)."""

from __future__ import annotations

import threading
from functools import cache
from typing import Any

import cv2
import numpy as np

from imparse.runtime.store import path_of

from .patches import cut, rectangle
from .proposer import Proposal

_CASCADES = ("face-cascade", "second-face-cascade")
_FACE = 28  # pixels from cheek to cheek in the view
_VIEW = 48
_SIDES = (24, 44)  # of the windows that vote
_NEAR = 0.3 * _FACE
_lock = threading.Lock()  # a classifier keeps the image that it is working on


@cache
def _cascade(name: str) -> Any:
    xml = path_of(name).read_text(encoding="utf-8")  # OpenCV cannot open every path itself
    storage = cv2.FileStorage(xml, cv2.FILE_STORAGE_READ | cv2.FILE_STORAGE_MEMORY)
    cascade = cv2.CascadeClassifier()
    cascade.read(storage.getFirstTopLevelNode())
    return cascade


def _votes(name: str, view: np.ndarray) -> int:
    with _lock:
        found = _cascade(name).detectMultiScale(view, 1.1, 0, minSize=(_SIDES[0],) * 2, maxSize=(_SIDES[1],) * 2)
    boxes = np.reshape(found, (-1, 4))
    return int((np.linalg.norm(boxes[:, :2] + (boxes[:, 2:] - _VIEW) / 2, axis=1) < _NEAR).sum())


def testimony(grey: np.ndarray, proposal: Proposal) -> float:
    """The logarithm of one more than the windows that the cascades accept on the upright face and its mirror image."""
    span = proposal.size * _VIEW / _FACE
    view = cut(grey, rectangle(proposal.centre, span, span, proposal.angle), (_VIEW, _VIEW))
    return float(np.log1p(sum(_votes(name, each) for name in _CASCADES for each in (view, cv2.flip(view, 1)))))
