"""Faces drawn in ink among ornaments, as on engravings and in comics, and the same strokes where they make no face.

Strokes are laid out in face widths from the face's centre.
"""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import resized
from imparse.stages.objects.proposer import Window

from .decoys import Rng

_FACE = 120  # pixels on the sheet
_ORNAMENTS = 60


def _arc(x: float, y: float, across: float, down: float, first: float = 0, last: float = 1) -> np.ndarray:
    """Part of an ellipse, in turns clockwise from its right."""
    angles = 2 * np.pi * np.linspace(first, last, 20)
    return np.column_stack([x + across * np.cos(angles), y + down * np.sin(angles)])


def _features(rng: Rng) -> list[np.ndarray]:
    """Brows, eyes, nose and mouth, turned somewhat to one side."""
    apart, level, eye, lid, nose, mouth, lips = rng.uniform(
        [0.17, -0.22, 0.07, 0.025, 0.08, 0.27, 0.09], [0.24, -0.1, 0.12, 0.06, 0.2, 0.38, 0.2]
    )
    brow, smile = rng.uniform([0.05, -0.02], [0.11, 0.06])
    strokes = [np.array([[0.05, level - brow], [0.05, level + 0.1], [0.1, nose - 0.02], [0, nose], [-0.06, nose - 0.02]])]
    for x in (-apart, apart):
        strokes += [_arc(x, level, eye, lid), _arc(x, level, 0.015, 0.015), _arc(x, level - brow, 1.3 * eye, 0.04, 0.52, 0.98)]
    strokes += [_arc(0, mouth, lips, smile, 0, 0.5), _arc(0, mouth + 0.03, lips / 2, smile + 0.02, 0, 0.5)]
    if rng.random() < 0.3:  # a moustache
        strokes += [_arc(x, mouth - 0.04, lips / 1.5, 0.04, 0.5, 1) for x in (-lips / 1.5, lips / 1.5)]
    turned = np.array([rng.normal(0, 0.08), 0])
    return [stroke + turned for stroke in strokes]


def _ornament(rng: Rng) -> list[np.ndarray]:
    """A row of hatches, curls or beads."""
    first = rng.random()
    motif = _arc(0, 0, *0.03 * 20 ** rng.random(2), first, first + rng.choice([0.15, 0.3, 0.6, 1]))
    start, step = rng.uniform(-1.5, 1.5, 2), rng.normal(0, 0.07, 2)
    return [motif + start + count * step for count in range(rng.integers(1, 7))]


def _scrambled(rng: Rng, strokes: list[np.ndarray]) -> list[np.ndarray]:
    return [(stroke - stroke.mean(0))[:, :: rng.choice([1, -1])] + rng.uniform(-0.45, 0.45, 2) for stroke in strokes]


def sketch(rng: Rng, window: Window, is_face: bool) -> np.ndarray:
    side = round(_FACE * window.side / window.face)
    paper, ink = rng.uniform([160, 0], [255, 90])
    sheet = np.full((side, side), paper, np.uint8)
    thickness = int(rng.integers(2, 6))

    def placed(stroke: np.ndarray) -> np.ndarray:
        return np.rint((stroke + rng.normal(0, 0.004, 2)) * _FACE + side / 2).astype(np.int32)

    for _ in range(rng.integers(_ORNAMENTS)):
        strokes = list(map(placed, _ornament(rng)))
        if rng.random() < 0.2:
            cv2.fillPoly(sheet, strokes, rng.uniform(ink, paper))
        cv2.polylines(sheet, strokes, False, ink, thickness)
    if is_face or rng.random() < 0.5:
        width, height, crown = rng.uniform([0.44, 0.55, 0.35], [0.54, 0.7, 0.65])
        outline = _arc(0, 0, width, height).clip((-1, -crown), 1)
        hair = [_arc(0, 0, width + gap, height + gap, 0.4, 1.1) for gap in 0.07 * np.arange(1, rng.integers(1, 6))]
        features = _features(rng) if is_face else _scrambled(rng, _features(rng))
        cv2.fillPoly(sheet, [placed(outline)], paper)
        cv2.polylines(sheet, list(map(placed, [outline, *hair, *features])), False, ink, thickness)
    coarse = round(side * rng.uniform(0.18, 0.6))
    return cv2.cvtColor(resized(resized(sheet, (coarse, coarse)), (window.side, window.side)), cv2.COLOR_GRAY2RGB)
