"""Drawn table tops with exact depth: cut-out things standing on a patterned floor before a patterned wall."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from training.features import read_rgb
from training.things.examples import truth_of

_SIZE = (448, 384)


def _pattern(rng: np.random.Generator, photos: Sequence[Path], size: tuple[int, int]) -> np.ndarray:
    """A small piece of a photo, so that it shows no depth of its own; or a plain colour."""
    photo, side = read_rgb(photos[rng.integers(len(photos))]), int(rng.integers(40, 130))
    top, left = rng.integers(0, np.maximum(np.subtract(photo.shape[:2], side), 1))
    piece = photo[top : top + side, left : left + side]
    tiled = cv2.resize(np.tile(piece, (int(rng.integers(1, 4)),) * 2 + (1,)), size, interpolation=cv2.INTER_CUBIC).astype(np.float32)
    return tiled if rng.random() < 0.7 else 0.15 * tiled + 0.85 * rng.uniform(60, 230, 3).astype(np.float32)


def _cut_out(rng: np.random.Generator, photos: Sequence[Path], subjects: Sequence[Path]) -> tuple[np.ndarray, np.ndarray]:
    """A subject, or a patterned box."""
    if rng.random() < 0.3:
        width, height = rng.integers(60, 200, 2).tolist()
        return _pattern(rng, photos, (width, height)), np.ones((height, width), np.float32)
    path = subjects[rng.integers(len(subjects))]
    mask = truth_of(path)["mask"].astype(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    return read_rgb(path)[y : y + height, x : x + width].astype(np.float32), mask[y : y + height, x : x + width].astype(np.float32)


def tabletop(seed: int, photos: Sequence[Path], subjects: Sequence[Path]) -> tuple[np.ndarray, np.ndarray]:
    """The picture and its disparity."""
    rng, (width, height) = np.random.default_rng(seed), _SIZE
    edge, rise = rng.uniform(0.3, 0.85) * height, rng.uniform(0.7, 2.2)
    rows, columns = np.mgrid[:height, :width].astype(np.float32)

    def floor_at(row: np.ndarray | float) -> np.ndarray:
        return 1 + rise * np.maximum(row - edge, 0) / (height - edge)

    disparity = floor_at(rows) + rng.uniform(0, 0.15) * rows / height
    floor = cv2.remap(_pattern(rng, photos, _SIZE), width / 2 + (columns - width / 2) / disparity, height * (1.2 - 1 / disparity), cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
    picture = np.where(rows[..., None] > edge, floor, _pattern(rng, photos, _SIZE))
    for foot in np.sort(rng.uniform(edge + 10, 1.1 * height, rng.integers(2, 8))):
        colours, mask = _cut_out(rng, photos, subjects)
        zoom = rng.uniform(0.25, 0.7) * height / max(mask.shape)
        move = np.array([[zoom, 0, rng.uniform(0, width) - zoom * mask.shape[1] / 2], [0, zoom, foot - zoom * len(mask)]])
        cover = cv2.warpAffine(mask, move, _SIZE)
        shadow = cv2.GaussianBlur(np.roll(cover, (4, 6), (0, 1)), (0, 0), 7)[..., None] * rng.uniform(0, 0.5)
        picture = picture * (1 - shadow)
        picture += (cv2.warpAffine(colours, move, _SIZE, borderMode=cv2.BORDER_REPLICATE) - picture) * cover[..., None]
        disparity = np.where(cover > 0.5, floor_at(foot) + 0.15, disparity)
    return picture.clip(0, 255).astype(np.uint8), disparity.astype(np.float32)
