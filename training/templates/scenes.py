"""Drawn objects, examples of them, and scenes in which they are scattered."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

FINE = 4  # shapes are drawn this much larger, then averaged down


def _arc(x: float, y: float, radius: float, start: float = 0, end: float = 360) -> np.ndarray:
    angles = np.radians(np.linspace(start, end, 40))
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def _star(points: int, inner: float) -> np.ndarray:
    angles = np.arange(2 * points) * np.pi / points
    return np.column_stack([np.sin(angles), -np.cos(angles)]) * np.tile([1, inner], points)[:, None]


def _bar(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def _band(x: float, y: float, inner: float, outer: float, start: float = 0, end: float = 360) -> np.ndarray:
    return np.vstack([_arc(x, y, outer, start, end), _arc(x, y, inner, end, start)])


_FLUKE = np.array([(0.48, 0.42), (0.8, 0.08), (0.84, 0.56)])
SHAPES: dict[str, list[np.ndarray]] = {
    "anchor": [
        _band(0, -0.8, 0.1, 0.2),
        _bar(-0.07, -0.64, 0.07, 0.9),
        _bar(-0.4, -0.48, 0.4, -0.35),
        _band(0, 0.2, 0.62, 0.78, 15, 165),
        _FLUKE,
        _FLUKE * (-1, 1),
    ],
    "key": [_band(-0.6, 0, 0.2, 0.4), _bar(-0.25, -0.08, 1, 0.08), _bar(0.55, 0, 0.7, 0.35), _bar(0.85, 0, 1, 0.42)],
    "fish": [_arc(-0.25, 0, 0.75) * (1, 0.6), np.array([(0.35, 0), (0.9, -0.42), (0.9, 0.42)])],
    "leaf": [np.vstack([_arc(0, 0.75, 1.25, 217, 323), _arc(0, -0.75, 1.25, 37, 143)])],
    "moon": [np.vstack([_arc(0, 0, 0.9, 50, 310), _arc(0.5, 0, 0.69, 276, 84)])],
    "star": [_star(5, 0.45)],
    "triangle": [_star(3, 0.5)],
    "square": [_bar(-0.68, -0.68, 0.68, 0.68)],
    "disc": [_arc(0, 0, 0.8)],
    "ring": [_band(0, 0, 0.45, 0.85)],
    "cross": [_bar(-0.9, -0.27, 0.9, 0.27), _bar(-0.27, -0.9, 0.27, 0.9)],
}
"""Each is a union of polygons that lies within about 1 of the origin."""


def paper(rng: np.random.Generator, width: int, height: int) -> np.ndarray:
    """A pale, mottled ground."""
    mottling = cv2.resize(rng.normal(0, 7, (height // 30 + 2, width // 30 + 2)), (width, height), interpolation=cv2.INTER_CUBIC)
    return (rng.uniform(195, 235, 3) + mottling[..., None]).clip(0, 255).astype(np.uint8)


def draw(picture: np.ndarray, name: str, centre: np.ndarray, radius: float, turn: float, rng: np.random.Generator) -> np.ndarray:
    """Paint a copy in a dark colour, a little bent and perhaps mirrored, and return its box. `turn` is in degrees."""
    cosine, sine = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    linear = np.diag([rng.choice([-1, 1]) * rng.uniform(0.93, 1.07), 1]) @ np.array([(cosine, sine), (-sine, cosine)])
    bend = rng.normal(0, 0.04, 2)
    polygons = [(polygon + bend * polygon[:, ::-1] ** 2) @ linear * radius + centre for polygon in SHAPES[name]]
    points = np.vstack(polygons)
    low = np.floor(points.min(0) - 1).clip(0).astype(int)
    high = np.ceil(points.max(0) + 2).astype(int)
    window = picture[low[1] : high[1], low[0] : high[0]]
    fine = np.zeros((window.shape[0] * FINE, window.shape[1] * FINE), np.uint8)
    for polygon in polygons:
        cv2.fillPoly(fine, [np.int32((polygon - low + 0.5) * FINE)], 255)
    cover = cv2.resize(fine, window.shape[1::-1], interpolation=cv2.INTER_AREA)[..., None] / 255
    window[:] = (window + cover * (rng.uniform(20, 150, 3) - window)).round()
    return np.r_[points.min(0), np.ptp(points, axis=0)]


def example(name: str, rng: np.random.Generator, turn: float = 0) -> np.ndarray:
    """A picture cropped around one copy."""
    picture = paper(rng, 180, 180)
    box = draw(picture, name, np.full(2, 90), rng.uniform(42, 68), turn + rng.uniform(-10, 10), rng)
    x, y, width, height = np.rint(box + np.array([-2, -2, 5, 5])).astype(int)
    return picture[y : y + height, x : x + width]


def scattered(
    names: Sequence[str], size: tuple[int, int], radius: float, turn: float, rng: np.random.Generator
) -> tuple[np.ndarray, list[tuple[str, np.ndarray]]]:
    """A scene with a copy for each name that there is room for, each 0.75 to 1.3 times `radius`; and their names and boxes."""
    picture = paper(rng, *size)
    placed = np.empty((0, 3))
    copies = []
    for name in names:
        own = radius * rng.uniform(0.75, 1.3)
        centres = rng.uniform(1.1 * own, np.subtract(size, 1.1 * own), (300, 2))
        free = (np.linalg.norm(centres[:, None] - placed[:, :2], axis=2) > own + placed[:, 2]).all(1)
        if free.any():
            placed = np.vstack([placed, [*centres[free][0], own]])
            copies.append((name, draw(picture, name, placed[-1, :2], own, rng.uniform(-turn, turn), rng)))
    return picture, copies


def repeats(seed: int, count: int) -> tuple[np.ndarray, list[tuple[str, np.ndarray]]]:
    """About `count` copies of three kinds, at any turn, under noise; and their names and boxes."""
    rng = np.random.default_rng(seed)
    kinds = rng.choice(list(SHAPES), 3, replace=False).tolist()
    radius = float(np.clip(230 / count**0.5, 19, 30))
    side = radius * count**0.5
    names = [kinds[index % 3] for index in range(count // 2)] + rng.choice(kinds, count - count // 2).tolist()
    picture, copies = scattered(names, (round(3.6 * side), round(2.5 * side)), radius, 180, rng)
    noisy = (picture + rng.normal(0, 3, picture.shape)).clip(0, 255).astype(np.uint8)
    return noisy, copies
