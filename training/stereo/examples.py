"""Crops of stereo pairs with known matches: real scenes and tilted photos, behind cut-outs, as imperfect cameras see them."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

ROWS, COLUMNS = 42, 106
_X, _Y = np.meshgrid(np.arange(COLUMNS, dtype=np.float32), np.arange(ROWS, dtype=np.float32))


class Pair(NamedTuple):
    left: np.ndarray
    right: np.ndarray
    disparity: np.ndarray
    """NaN where the right view does not show the pixel."""


def _read(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def read_pairs(data: Path) -> list[Pair]:
    pairs = []
    for path in sorted((data / "stereo" / "images").iterdir()):
        truth = np.load(data / "stereo" / "truth" / f"{path.stem}.npz")
        disparity = np.where(truth["seen"], truth["disparity"], np.nan).astype(np.float32)
        pairs.append(Pair(_read(path), _read(data / "stereo" / "right" / path.name), disparity))
    return pairs


def read_posters(data: Path) -> list[Pair]:
    """Photos as flat scenes at zero disparity."""
    photos = map(_read, sorted((data / "photos" / "images").iterdir()))
    return [Pair(photo, photo, np.zeros(photo.shape[:2], np.float32)) for photo in photos]


def _crop(pair: Pair, rng: np.random.Generator, centre: float) -> tuple[Pair, np.ndarray]:
    """A zoomed crop whose right view is sheared and stretched, as by a tilt, with disparities around `centre`.

    Also gives the column of the left crop that each right pixel shows, if the scene is flat.
    """
    zoom = np.float32(1 if rng.random() < 0.4 else rng.uniform(0.85, 1.4))
    rows, columns = pair.disparity.shape
    left, top = int(rng.uniform(0, columns - COLUMNS * zoom)), int(rng.uniform(0, rows - ROWS * zoom))
    x, y = left + _X * zoom, top + _Y * zoom
    disparity = cv2.remap(pair.disparity, x, y, cv2.INTER_NEAREST) / zoom
    known = disparity[np.isfinite(disparity)]
    shear = rng.uniform(-0.6, 0.6) if rng.random() < 0.35 else rng.normal(0, 0.05)
    stretch = float(np.exp(rng.normal(0, 0.12 if rng.random() < 0.25 else 0.02)))
    offset = shear * (_Y - ROWS / 2) + float(centre - (known.mean() if known.size else 0)) + (1 - stretch) * COLUMNS / 2
    shown = _X * stretch + offset
    right = cv2.remap(pair.right, left + shown * zoom, y, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    views = cv2.remap(pair.left, x, y, cv2.INTER_CUBIC).astype(np.float32), right.astype(np.float32)
    return Pair(*views, _X - (_X - disparity - offset) / stretch), shown


def _outline(rng: np.random.Generator) -> np.ndarray:
    """The cover of a few bars or of one polygon."""
    mask = np.zeros((ROWS * 3, COLUMNS * 3), np.uint8)
    corners = (rng.random(2) * mask.shape[::-1] + rng.normal(0, 60, (rng.integers(3, 7), 2))).astype(np.int32)
    if rng.random() < 0.4:
        cv2.polylines(mask, [corners], False, 255, int(rng.integers(4, 24)))
    else:
        cv2.fillPoly(mask, [corners], 255)
    return cv2.resize(mask, (COLUMNS, ROWS), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _behind_cut_out(scene: Pair, poster: Pair, rng: np.random.Generator, centre: float) -> Pair:
    front, shown = _crop(poster, rng, centre)
    cover = _outline(rng)
    right_cover = cv2.remap(cover, shown, _Y, cv2.INTER_LINEAR)
    hidden = cv2.remap(right_cover, _X - np.nan_to_num(scene.disparity), _Y, cv2.INTER_LINEAR) > 0.5
    contrast, colour = rng.choice([1, 1, 0.3, 0.1]), rng.uniform(0, 255) * rng.uniform(0.7, 1, 3)
    left, right = ((view * contrast + colour * (1 - contrast)).astype(np.float32) for view in front[:2])
    return Pair(
        cv2.blendLinear(left, scene.left, cover, 1 - cover),
        cv2.blendLinear(right, scene.right, right_cover, 1 - right_cover),
        np.where(cover > 0.5, front.disparity, np.where(hidden, np.nan, scene.disparity)),
    )


def _photographed(view: np.ndarray, rng: np.random.Generator, noise: float, flaws: float) -> np.ndarray:
    """One camera's own gain, focus, vertical error and noise."""
    if rng.random() < 0.5 * flaws:
        view = cv2.remap(view, _X, _Y + float(rng.normal(0, 0.3)), cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    if rng.random() < 0.2 * flaws:
        view = cv2.GaussianBlur(view, (0, 0), rng.uniform(0.3, 0.8))
    view = view * np.exp(flaws * (rng.normal(0, 0.08) + rng.normal(0, 0.015, 3))).astype(np.float32) + flaws * rng.normal(0, 3)
    grain = rng.standard_normal(view.shape, np.float32)
    if rng.random() < 0.5:
        grain = 2 * cv2.GaussianBlur(grain, (0, 0), 0.7)
    return (view + noise * grain).clip(0, 255).round()


def example(pairs: list[Pair], posters: list[Pair], rng: np.random.Generator) -> Pair:
    real = rng.random() < 0.7
    source = pairs if real else posters
    centre = rng.uniform(-8, 2)
    scene, _ = _crop(source[rng.integers(len(source))], rng, centre)
    for _ in range(rng.integers(0, 2) if real else rng.integers(1, 4)):
        centre += rng.uniform(2, 12)
        scene = _behind_cut_out(scene, posters[rng.integers(len(posters))], rng, centre)
    gain, channels, flaws = np.exp(rng.normal(-0.15, 0.35)), rng.permutation(3), rng.choice([0.2, 1])
    noise = rng.exponential(0.5) if real and rng.random() < 0.7 else rng.uniform(0.5, 3)
    views = [_photographed(np.ascontiguousarray(view[..., channels]) * float(gain), rng, noise, flaws) for view in scene[:2]]
    if rng.random() < 0.1:
        views = [view[..., [0, 0, 0]] for view in views]
    down, across = rng.choice([-1, 1], 2).tolist()
    return Pair(views[0][::down, ::across], views[1][::down, ::across], scene.disparity[::down, ::across] * across)
