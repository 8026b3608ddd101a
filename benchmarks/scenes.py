"""Drawn scenes with exact truth, for what no public set labels: hidden contours, curve groups, cloth.

Each maker takes a seed and photos to borrow surface patterns from, and returns (8-bit BGR image, truth).
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.interpolate import CubicSpline
from skimage.measure import label
from skimage.morphology import skeletonize

HEIGHT, WIDTH = 320, 480
FINE = 4  # shapes are drawn this much larger, then averaged down
Truth = dict[str, np.ndarray]
Rng = np.random.Generator


def _camera(rng: Rng, image: np.ndarray) -> np.ndarray:
    blurred = cv2.GaussianBlur(image.astype(np.float32), (0, 0), rng.uniform(0.4, 0.8))
    return (blurred + rng.normal(0, rng.uniform(1, 4), image.shape)).round().clip(0, 255).astype(np.uint8)


def _shrink(fine: np.ndarray) -> np.ndarray:
    return cv2.resize(fine, (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _canvas() -> np.ndarray:
    return np.zeros((HEIGHT * FINE, WIDTH * FINE), np.uint8)


def _fine(points: np.ndarray) -> np.ndarray:
    return ((points + 0.5) * FINE - 0.5).round().astype(np.int32)


def _turn(angle: float) -> np.ndarray:
    return np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _photo(rng: Rng, photos: Sequence[Path]) -> np.ndarray:
    return cv2.resize(cv2.imread(str(photos[rng.integers(len(photos))])), (WIDTH, HEIGHT)).astype(np.float32)


def _paint(rng: Rng, colour: np.ndarray) -> np.ndarray:
    """A surface of one colour, with shading and grain."""
    y, x = np.mgrid[:HEIGHT, :WIDTH] / WIDTH
    slope = rng.normal(0, 25, 2)
    grain = cv2.GaussianBlur(rng.normal(size=(HEIGHT, WIDTH)), (0, 0), rng.uniform(0.7, 2), sigmaY=rng.uniform(0.7, 2))
    return colour + (slope[0] * (x - 0.5) + slope[1] * (y - 0.33) + grain / grain.std() * rng.uniform(0, 12))[..., None]


def _distinct_colours(rng: Rng, count: int) -> list[np.ndarray]:
    colours: list[np.ndarray] = []
    while len(colours) < count:
        colour = rng.uniform(35, 220, 3)
        if all(np.linalg.norm(colour - other) > 65 for other in colours):
            colours.append(colour)
    return colours


def _outline(rng: Rng) -> np.ndarray:
    kind = rng.integers(4)
    turn = np.linspace(0, 2 * np.pi, 240, endpoint=False)
    circle = np.stack([np.cos(turn), np.sin(turn)], 1)
    corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
    if kind == 0:
        points = circle * rng.uniform(45, 110, 2)
    elif kind == 1:
        points = corners * rng.uniform(40, 95, 2)
    elif kind == 2:
        points = corners * [rng.uniform(130, 190), rng.uniform(12, 24)]
    else:
        wobble = sum(rng.uniform(0, 0.12) * np.cos(k * turn + rng.uniform(0, 6.3)) for k in (2, 3, 4))
        points = circle * (rng.uniform(55, 95) * (1 + wobble))[:, None]
    return points @ _turn(rng.uniform(0, np.pi)) + rng.uniform([130, 95], [WIDTH - 130, HEIGHT - 95])


def layered(seed: int, photos: Sequence[Path]) -> tuple[np.ndarray, Truth]:
    """Three to five overlapping shapes. `whole[i]` is shape i + 1 complete; `visible` grows towards the viewer."""
    rng = np.random.default_rng(seed)
    while True:
        cover = np.stack([_shrink(cv2.fillPoly(_canvas(), [_fine(_outline(rng))], 255)) for _ in range(rng.integers(3, 6))])
        whole = cover > 0.5
        visible = (whole * np.arange(1, len(whole) + 1)[:, None, None]).max(0)
        if all((visible == i + 1).sum() > 0.5 * shape.sum() for i, shape in enumerate(whole)):
            break
    colours = _distinct_colours(rng, len(whole) + 1)
    image = _paint(rng, colours[0])
    for alpha, colour in zip(cover[..., None], colours[1:], strict=False):
        image = image * (1 - alpha) + _paint(rng, colour) * alpha
    return _camera(rng, image), {"visible": visible, "whole": whole}


def _bent(rng: Rng, start: np.ndarray, angle: float, length: float, bend: float) -> np.ndarray:
    knots = np.linspace(0, 1, 4)
    offsets = np.r_[0, rng.normal(0, bend * length, 3)]
    along = np.linspace(0, 1, int(length))
    return start + np.stack([along * length, CubicSpline(knots, offsets)(along)], 1) @ _turn(angle)


def _tree(rng: Rng, start: np.ndarray, angle: float, length: float, width: float) -> list[tuple[np.ndarray, float]]:
    trunk = _bent(rng, start, angle, length, 0.03)
    if length < 50:
        return [(trunk, width)]
    sides = (-rng.uniform(0.35, 0.7), rng.uniform(0.35, 0.7))
    shrink = rng.uniform(0.62, 0.75)
    return [(trunk, width)] + [
        c for side in sides for c in _tree(rng, trunk[-1], angle + side, length * shrink, max(width * 0.75, 1.5))
    ]


def wired(seed: int, photos: Sequence[Path]) -> tuple[np.ndarray, Truth]:
    """A fence (1), a tree (2) and free wires (3) over an out-of-focus photo; `kind` holds those numbers."""
    rng = np.random.default_rng(seed)
    fence_x, tree_x = rng.permutation([0.25, 0.75]) * WIDTH
    gap, tilt, width, length = rng.uniform(14, 24), rng.uniform(1.2, 1.9), rng.uniform(2, 5), rng.uniform(110, 190)
    count = rng.integers(5, 9)
    fence = [
        (_bent(rng, np.array([fence_x + (i - count / 2) * gap, 70 + rng.normal(0, 4)]), tilt, length, 0.005), width)
        for i in range(count)
    ]
    tree = _tree(rng, np.array([tree_x, HEIGHT - 25.0]), -np.pi / 2 + rng.normal(0, 0.1), rng.uniform(85, 105), rng.uniform(4, 6))
    wires = [
        (_bent(rng, np.array([20.0, y]), slope, 430, 0.035), rng.uniform(1.5, 3))
        for y, slope in [(60, 0.35), (250, -0.3)][: rng.integers(1, 3)]
    ]
    image = 0.5 * cv2.GaussianBlur(_photo(rng, photos), (0, 0), 5) + 64
    kind = np.zeros((HEIGHT, WIDTH), np.uint8)
    for number, curves in enumerate([fence, tree, wires], 1):
        fine = _canvas()
        for points, thickness in curves:
            cv2.polylines(fine, [_fine(points)], False, 255, round(thickness * FINE))
        alpha = _shrink(fine)
        colour = rng.uniform(10, 45, 3) if rng.random() < 0.6 else rng.uniform(210, 245, 3)
        image = image * (1 - alpha[..., None]) + colour * alpha[..., None]
        kind[alpha > 0.5] = number
    return _camera(rng, image), {"kind": kind}


def draped(seed: int, photos: Sequence[Path]) -> tuple[np.ndarray, Truth]:
    """Matte cloth with hanging folds. `normals` and `light` have x right, y up, z towards the viewer."""
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(float)
    height = cv2.resize(rng.normal(0, 4, (3, 4)), (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC)
    for centre in np.arange(30, WIDTH, rng.uniform(55, 80)):
        axis = (
            centre
            + rng.normal(0, 8)
            + rng.normal(0, 0.12) * (y - HEIGHT / 2)
            + rng.uniform(0, 10) * np.sin(y / rng.uniform(60, 140) + rng.uniform(0, 6.3))
        )
        spread = rng.uniform(8, 15) * (0.8 + 0.4 * y / HEIGHT)
        fade = np.exp(-(((y - rng.uniform(60, HEIGHT - 60)) / rng.uniform(150, 400)) ** 2))
        height += rng.uniform(0.8, 1.5) * spread * fade * np.exp(-0.5 * ((x - axis) / spread) ** 2)
    down, right = np.gradient(cv2.GaussianBlur(height, (0, 0), 1))
    normals = np.dstack([-right, down, np.ones_like(x)])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    slant, tilt = rng.uniform(0.45, 0.8), rng.choice([rng.uniform(0.2, 0.9), rng.uniform(2.25, 2.95)])
    light = np.array([np.sin(slant) * np.cos(tilt), np.sin(slant) * np.sin(tilt), np.cos(slant)])
    linear = (normals @ light).clip(0)[..., None] * rng.uniform(0.45, 0.9, 3) + 0.01
    return _camera(rng, 255 * linear ** (1 / 2.2)), {"normals": normals.astype(np.float32), "light": light}


def poster(seed: int, photos: Sequence[Path]) -> tuple[np.ndarray, Truth]:
    """Forty flat shapes, large and small, saved as a JPEG would leave them. `segments` holds their visible pieces.

    `boundaries` marks the pixels above and left of their borders, as BSDS does.
    """
    rng = np.random.default_rng(seed)
    image, labels = np.full((HEIGHT, WIDTH, 3), 245.0), np.zeros((HEIGHT, WIDTH), int)
    for index, size in enumerate(np.geomspace(0.9, 0.12, 40), 1):
        ring = _outline(rng)
        alpha = _shrink(cv2.fillPoly(_canvas(), [_fine((ring - ring.mean(0)) * size + rng.uniform(0, [WIDTH, HEIGHT]))], 255))
        image += (rng.uniform(20, 250, 3) - image) * alpha[..., None]
        labels[alpha > 0.5] = index
    saved = cv2.imencode(".jpg", image.round().astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 85])[1]
    steps = (np.diff(labels, axis=0, append=labels[-1:]) != 0) | (np.diff(labels, axis=1, append=labels[:, -1:]) != 0)
    truth = {"segments": label(labels + 1, connectivity=1)[None], "boundaries": skeletonize(steps)[None]}
    return cv2.imdecode(saved, cv2.IMREAD_COLOR), truth
