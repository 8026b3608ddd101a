"""Drawn pictures of the kinds in which contours, not a knowledge of things, should decide: art, pages, screens and slides."""

from __future__ import annotations

import string
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks import scenes as measured
from training.cues import scenes as taught
from training.features import read_rgb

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


def handwriting(rng: Rng) -> np.ndarray:
    """Small, grey and unevenly lit."""
    picture, size, font = np.full(_SIZE[::-1], 215, np.uint8), rng.uniform(0.6, 2), int(rng.choice([3, 4, 5, 6, 7]))
    for top in range(int(rng.integers(20, 60)), _SIZE[1], round(size * rng.uniform(28, 55))):
        cv2.putText(picture, _words(rng, 12), (int(rng.integers(0, 40)), top), font, size, 40, int(1 + size), cv2.LINE_AA)
    slant = np.array([[1, rng.normal(0, 0.2), 0], [rng.normal(0, 0.1), 1, 0]])
    small = cv2.resize(cv2.warpAffine(picture, slant, _SIZE, borderValue=215), None, fx=0.6, fy=0.6, interpolation=cv2.INTER_AREA)
    lit = small * np.linspace(rng.uniform(0.4, 1), rng.uniform(0.6, 1.1), small.shape[1]) + rng.normal(0, 5, small.shape)
    return np.dstack([lit.clip(0, 255).astype(np.uint8)] * 3)


def specimens(rng: Rng, photo: np.ndarray) -> np.ndarray:
    """Coins, seeds or a retina: round things patterned with a photo, laid out on a plain ground."""
    across = int(rng.choice([1, 3, 4, 5, 6, 8]))
    pitch, tint = _SIZE[0] / max(across, 1.3), np.array(_colour(rng, 90)) / 255 if rng.random() < 0.5 else np.ones(3)
    grey = cv2.resize(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), _SIZE).astype(np.float32)
    relief = 190 + rng.uniform(0.3, 1.2) * (grey - cv2.GaussianBlur(grey, (0, 0), rng.uniform(2, 12)))
    cover = np.zeros(_SIZE[::-1], np.uint8)
    for y in np.arange(pitch / 2, _SIZE[1] - pitch / 3, pitch):
        for x in np.arange(pitch / 2, _SIZE[0] - pitch / 3, pitch):
            centre = np.array([x, y]) + rng.normal(0, 0.04 * pitch, 2)
            cv2.circle(cover, centre.astype(int).tolist(), int(pitch * rng.uniform(0.26, 0.45)), 255, -1, cv2.LINE_AA)
    ground = rng.uniform(0, 110) * np.linspace(1, rng.uniform(0.5, 1), _SIZE[1])[:, None, None]
    picture = ground + (relief[..., None] * tint - ground) * cover[..., None] / 255
    return (picture + rng.normal(0, 3, (*cover.shape, 1))).clip(0, 255).astype(np.uint8)


def tissue(rng: Rng) -> np.ndarray:
    """A stained section: swirls of two dyes, with nuclei."""
    waves = sum(cv2.GaussianBlur(rng.normal(0, scale, _SIZE[::-1]), (0, 0), scale) for scale in (2, 6, rng.uniform(12, 30)))
    dyes = np.array([_colour(rng, 200), _colour(rng, 80, 220)])
    picture = dyes[0] + (dyes[1] - dyes[0]) * (0.5 + 0.5 * np.sin(waves * rng.uniform(2, 6)))[..., None]
    for centre in rng.uniform(0, _SIZE, (rng.integers(100, 900), 2)).tolist():
        cv2.ellipse(picture, (centre, rng.uniform(4, 13, 2).tolist(), rng.uniform(0, 180)), (90, 70, 150), -1)
    return cv2.GaussianBlur(picture, (0, 0), 1).astype(np.uint8)


def logo(rng: Rng) -> np.ndarray:
    """A few shaded shapes on white or black."""
    picture = np.full((400, 400, 3), rng.choice([255, 255, 15]), np.float32)
    for size in np.geomspace(190, 35, rng.integers(2, 7)):
        turns = np.sort(rng.uniform(0, 2 * np.pi, rng.choice([4, 6, 200])))
        ring = rng.normal(200, (200 - size) / 3, 2) + size * np.stack([np.cos(turns), np.sin(turns)], 1) * rng.uniform(0.6, 1, 2)
        cover = cv2.fillPoly(np.zeros((400, 400), np.uint8), [ring.astype(np.int32)], 255, cv2.LINE_AA)[..., None] / 255
        picture += (np.linspace(_colour(rng), _colour(rng), 400)[:, None] - picture) * cover
        cv2.polylines(picture, [ring.astype(np.int32)], True, _colour(rng), int(rng.integers(1, 9)))
    return picture.astype(np.uint8)


def flat_picture(seed: int, photos: Sequence[Path]) -> np.ndarray:
    rng, own_seed = np.random.default_rng(seed), 10**6 + seed  # far from the seeds that the benchmarks score
    makers = (
        page,
        screen,
        slide,
        lambda rng: taught.shapes(rng).image,
        lambda _: measured.layered(own_seed, [])[0],
        lambda _: measured.poster(own_seed, [])[0],
        handwriting,
        lambda rng: specimens(rng, read_rgb(photos[seed % len(photos)])),
        tissue,
        logo,
    )
    return makers[seed % len(makers)](rng)
