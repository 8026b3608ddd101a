"""Drawn pictures of the kinds in which contours, not a knowledge of things, should decide: art, pages, screens and slides."""

from __future__ import annotations

import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks import scenes as measured
from training.cues import scenes as taught

Rng = np.random.Generator
_SIZE = (640, 480)


def _words(rng: Rng, count: int) -> str:
    words = ("".join(rng.choice(list("eeeaaoittnnsr" + string.ascii_lowercase), rng.integers(2, 9))) for _ in range(count))
    return " ".join(words).capitalize()


def _colour(rng: Rng, low: int = 0, high: int = 256) -> tuple[int, ...]:
    return tuple(rng.integers(low, high, 3).tolist())


def page(rng: Rng) -> np.ndarray:
    """Lines of print, clean or as a scanner or a phone would take them."""
    picture, size = Image.new("RGB", _SIZE, _colour(rng, 225)), int(rng.integers(9, 40))
    pen, left = ImageDraw.Draw(picture), int(rng.integers(5, 80))
    for top in range(int(rng.integers(5, 80)), int(rng.integers(200, 470)), round(size * rng.uniform(1.2, 2))):
        pen.text(
            (left, top), _words(rng, int(rng.uniform(0.5, 1) * 190 / size)), _colour(rng, 0, 50), ImageFont.load_default(size)
        )
    if rng.random() < 0.5:
        return np.array(picture)
    turned = np.array(picture.rotate(rng.normal(0, 4), Image.Resampling.BILINEAR, fillcolor=(230,) * 3))
    lit = turned * np.linspace(rng.uniform(0.5, 1), rng.uniform(0.7, 1), _SIZE[0])[:, None]
    return cv2.GaussianBlur(lit + rng.normal(0, 4, lit.shape), (0, 0), 0.7).clip(0, 255).astype(np.uint8)


def screen(rng: Rng) -> np.ndarray:
    """Bars, cards, buttons and charts."""
    dark = rng.random() < 0.3
    paper, ink = ((20, 60), (190, 256)) if dark else ((225, 256), (0, 70))
    picture = Image.new("RGB", _SIZE, _colour(rng, *paper))
    pen = ImageDraw.Draw(picture)
    pen.rectangle((0, 0, _SIZE[0], int(rng.integers(15, 60))), _colour(rng))
    pen.rectangle((0, 60, int(rng.integers(1, 150)), _SIZE[1]), _colour(rng, *paper))
    for _ in range(rng.integers(2, 12)):
        x, y, width, height = (int(value) for value in rng.integers([0, 50, 60, 20], [520, 420, 320, 180]))
        fill = _colour(rng) if height < 50 else _colour(rng, *paper)
        pen.rounded_rectangle((x, y, x + width, y + height), int(rng.integers(0, 10)), fill, (150, 150, 150))
        if height > 90 and rng.random() < 0.5:
            for left in range(x + 10, x + width - 20, 22):
                pen.rectangle((left, y + int(rng.integers(20, height - 10)), left + 14, y + height - 8), (60, 120, 200))
        else:
            for top in range(y + 4, y + height - 14, 17):
                pen.text((x + 6, top), _words(rng, width // 45), _colour(rng, *ink), ImageFont.load_default(12))
    return np.array(picture)


def slide(rng: Rng) -> np.ndarray:
    """Cells or grains under a microscope."""
    ground, stain = (_colour(rng, 0, 30), _colour(rng, 60)) if rng.random() < 0.5 else (_colour(rng, 170), _colour(rng, 30, 170))
    picture, radius = np.full((*_SIZE[::-1], 3), ground, np.float32), rng.uniform(6, 45)
    for _ in range(int(rng.uniform(0.1, 1) * 2500 / radius**1.2) + 2):
        centre, axes = rng.uniform(0, _SIZE).tolist(), (2 * radius * rng.uniform(0.6, 1.2, 2)).tolist()
        cv2.ellipse(picture, (centre, axes, rng.uniform(0, 180)), (np.array(stain) * rng.uniform(0.6, 1.1)).tolist(), -1)
        cv2.circle(
            picture, np.array(centre, int).tolist(), int(radius * rng.uniform(0, 0.4)), (np.array(stain) * 0.6).tolist(), -1
        )
    grain = cv2.GaussianBlur(rng.normal(0, rng.uniform(0, 0.6), _SIZE[::-1]), (0, 0), rng.uniform(0.8, 3))
    picture = cv2.GaussianBlur(picture * (1 + grain[..., None]), (0, 0), rng.uniform(0.6, 2.5))
    picture = picture.mean(2, keepdims=True).repeat(3, 2) if rng.random() < 0.5 else picture
    return (picture + rng.normal(0, 3, picture.shape)).clip(0, 255).astype(np.uint8)


def flat_picture(seed: int) -> np.ndarray:
    rng, own_seed = np.random.default_rng(seed), 10**6 + seed  # far from the seeds that the benchmarks score
    makers = (
        page,
        screen,
        slide,
        lambda rng: taught.shapes(rng).image,
        lambda rng: taught.shapes(rng).image,
        lambda _: measured.layered(own_seed, [])[0],
        lambda _: measured.poster(own_seed, [])[0],
    )
    return makers[seed % len(makers)](rng)
