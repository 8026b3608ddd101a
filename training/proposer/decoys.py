"""Drawn things that have dark spots in a round outline, and are not faces."""

from __future__ import annotations

import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

_LETTERS = list(string.ascii_letters + string.digits + "eoaeoa@&%:;ö        ")
Rng = np.random.Generator


def _colour(rng: Rng, low: int, high: int) -> tuple[int, ...]:
    return tuple((rng.integers(low, high) + rng.normal(0, rng.choice([0, 35]), 3)).clip(0, 255).astype(int).tolist())


def _disc(rng: Rng, rgb: np.ndarray) -> None:
    """A button, a coin or a wheel: rings of shading, and marks at even turns."""
    radius = rng.uniform(9, 45)
    centre = rng.uniform(0, rgb.shape[1::-1])
    base = np.array(_colour(rng, 70, 250))
    depth, waves, phase = rng.uniform([0, 2, 0], [0.35, 12, 6])
    for ring in range(int(radius), 0, -1):
        shade = base * (1 - depth * (1 + np.sin(waves * ring / radius + phase)))
        cv2.circle(rgb, centre.astype(int), ring, shade.tolist(), -1, cv2.LINE_AA)
    count = rng.choice([2, 4, 4, 5, 6])
    reach, size = radius * rng.uniform([0.25, 0.07], [0.6, 0.2])
    ink = _colour(rng, 0, 70)
    for turn in (np.arange(count) / count + rng.choice([0, 0.125, rng.random()])) * 2 * np.pi:
        cv2.circle(rgb, (centre + reach * np.array([np.cos(turn), np.sin(turn)])).astype(int), round(size), ink, -1, cv2.LINE_AA)


def _page(rng: Rng, size: tuple[int, int]) -> np.ndarray:
    paper, ink = _colour(rng, 190, 290), _colour(rng, -20, 80)
    if rng.random() < 0.2:
        paper, ink = ink, paper
    page, top = Image.new("RGB", size, paper), 0.0
    while top < size[1]:
        height = int(10 * 6 ** rng.random())
        font = ImageFont.load_default(height)
        boldness = int(rng.integers(1 + height // 16))
        ImageDraw.Draw(page).text((5, top), "".join(rng.choice(_LETTERS, 70)), ink, font, stroke_width=boldness)
        top += height * rng.uniform(1, 2)
    return np.array(page)


def draw(rng: Rng, photo: np.ndarray) -> np.ndarray:
    if rng.random() < 0.35:
        return _page(rng, photo.shape[1::-1])
    for _ in range(rng.integers(12)):
        _disc(rng, photo)
    return photo
