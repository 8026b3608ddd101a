"""Cues for flat art, where any step between two even colours is meant, and no border within one is."""

from __future__ import annotations

import cv2
import numpy as np

from .models import AREA, COLOUR, COUNT, EMBEDDING, SCATTER, SQUARES, TERMS

_EVEN = 2  # grey levels by which an even patch may vary
_REACH = np.ones((9, 9), np.uint8)
_NEAR = np.ones((3, 3), np.uint8)


def largest(channels: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(channels)
    return cv2.max(cv2.max(red, green), blue)


def flat_cues(rgb: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where the colour steps between even patches, from 0 to 1, and where it does not change at all. Photos have little.

    A pen line or small print has the same colour on both sides, and is no step.
    """
    change = largest(cv2.morphologyEx(rgb, cv2.MORPH_GRADIENT, _NEAR))
    even = cv2.morphologyEx((change <= _EVEN).view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5), np.uint8))
    highest = cv2.dilate(cv2.copyTo(rgb, even), _REACH)
    lowest = cv2.erode(cv2.copyTo(rgb, even, np.full_like(rgb, 255)), _REACH)
    step = largest(cv2.subtract(highest, lowest)).astype(np.float32)
    blank = cv2.dilate(change, np.ones((5, 5), np.uint8)) <= 1
    return ((step - 6) / 8).clip(0, 0.9) * np.minimum(change / (step + 1e-3), 1), blank


def level_embedding(sums: np.ndarray, beneath: np.ndarray) -> None:
    """Give even atoms of one colour their mean embedding, which would otherwise drift across a plain area and split it.

    `beneath` is `sums` without the pixels of whatever lies in front.
    """
    counts = beneath[:, COUNT, None] + 1e-9
    colours = beneath[:, COLOUR:SQUARES:TERMS] / counts
    variances = (beneath[:, SQUARES : SQUARES + 3] / counts - colours**2).sum(1)
    even = np.flatnonzero((variances < 3 * _EVEN**2) & (counts[:, 0] > 8))[:1000]
    alike = np.exp(-((colours[even, None] - colours[even]) ** 2).sum(2) / (8 * _EVEN**2))
    means = alike @ sums[even, EMBEDDING:SCATTER] / (alike @ sums[even, AREA, None])
    sums[even, EMBEDDING:SCATTER], sums[even, SCATTER] = means * sums[even, AREA, None], (means**2).sum(1) * sums[even, AREA]
