"""Drawn scenes with exact labels: flat art, comics, screens, text, wires, fences and vessels."""

from __future__ import annotations

import string
from collections.abc import Sequence

import cv2
import numpy as np
from scipy.interpolate import CubicSpline

from .examples import UNKNOWN, Example, centre_line, centred, figure_points

SIDE = 320
FINE = 3  # masks are drawn this much larger, then averaged down
Rng = np.random.Generator


def _cover(paths: Sequence[np.ndarray], width: float | None = None) -> np.ndarray:
    """Antialiased cover of filled polygons, or of polylines of a width."""
    fine = np.zeros((SIDE * FINE, SIDE * FINE), np.uint8)
    points = [((path + 0.5) * FINE - 0.5).round().astype(np.int32) for path in paths]
    if width is None:
        cv2.fillPoly(fine, points, 255)
    else:
        cv2.polylines(fine, points, False, 255, max(round(width * FINE) - 1, 1))
    return cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _axes(paths: Sequence[np.ndarray]) -> np.ndarray:
    return cv2.polylines(np.zeros((SIDE, SIDE), np.uint8), [p.round().astype(np.int32) for p in paths], False, 1) > 0


def _noise(rng: Rng, sigma: float) -> np.ndarray:
    field = cv2.GaussianBlur(rng.standard_normal((SIDE, SIDE), np.float32), (0, 0), sigma)
    return field / field.std()


def _smooth(rng: Rng, cells: int) -> np.ndarray:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)


def _paint(rng: Rng, flat: bool) -> np.ndarray:
    colour = rng.uniform(0, 255, 3) if rng.random() < 0.75 else np.full(3, rng.choice([rng.uniform(0, 255), 250]))
    relief = np.zeros((SIDE, SIDE), np.float32)
    if not flat:
        relief = _smooth(rng, 2) * rng.uniform(0, 18) + _noise(rng, rng.uniform(0.6, 2.5)) * rng.uniform(0, 15)
    return (colour + relief[..., None]).astype(np.float32)


def _turned(points: np.ndarray, angle: float) -> np.ndarray:
    return points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])


def _shape(rng: Rng, boxy: bool) -> np.ndarray:
    kind = 0 if boxy else rng.integers(5)
    angles = np.linspace(0, 2 * np.pi, rng.integers(3, 8) if kind == 1 else 120, endpoint=False)
    points = np.stack([np.cos(angles), np.sin(angles)], 1)
    if kind in (0, 4):
        points = np.array([[-1.0, -1], [1, -1], [1, 1], [-1, 1]]) * ([1, 1] if kind == 0 else [2, 0.3])
    elif kind == 2:
        points *= 1 + sum(rng.uniform(0, 0.18) * np.cos(k * angles + rng.uniform(0, 7)) for k in (2, 3, 5))[:, None]
    return _turned(points * rng.uniform(0.5, 1, 2) * rng.uniform(25, 120), 0 if boxy else rng.uniform(0, 7)) + rng.uniform(
        20, SIDE - 20, 2
    )


def _over(image: np.ndarray, paint: np.ndarray, cover: np.ndarray) -> np.ndarray:
    return image + (paint - image) * cover[..., None]


def _text(rng: Rng) -> np.ndarray:
    """The cover of a few lines of small print."""
    fine = np.zeros((SIDE * 2, SIDE * 2), np.uint8)
    size, font, (x, y) = rng.uniform(0.5, 1.2), int(rng.choice([0, 2, 3, 4])), rng.integers(0, SIDE * 1.4, 2)
    for row in range(rng.integers(1, 9)):
        line = "".join(rng.choice(list(string.ascii_lowercase * 2 + string.ascii_uppercase + " " * 14), rng.integers(5, 30)))
        cv2.putText(fine, line, (x, y + int(row * size * 38)), font, size, 255, int(rng.integers(1, 4)), cv2.LINE_AA)
    return cv2.resize(fine, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def _bent(rng: Rng, start: np.ndarray, angle: float, length: float, bend: float) -> np.ndarray:
    knots = int(rng.integers(3, 6)) + int(bend * 40)
    along = np.linspace(0, 1, max(int(length / 2), 3))
    offset = CubicSpline(np.linspace(0, 1, knots), np.r_[0, rng.normal(0, bend * length, knots - 1)])(along)
    return start + _turned(np.stack([along * length, offset], 1), angle)


def _tree(rng: Rng, start: np.ndarray, angle: float, length: float, width: float, bend: float) -> list[tuple[np.ndarray, float]]:
    trunk = _bent(rng, start, angle, length, bend)
    found = [(trunk, width)]
    for side in (-1, 1) if length > 45 else ():
        fork = trunk[-1] if side < 0 or rng.random() < 0.5 else trunk[rng.integers(len(trunk) // 3, len(trunk))]
        turn, shrink = side * rng.uniform(0.2, 1.1), rng.uniform(0.55, 0.8)
        found += _tree(rng, fork, angle + turn, length * shrink, max(width * shrink, 1), bend)
    return found


def _family(rng: Rng) -> list[tuple[np.ndarray, float]]:
    """A free curve, a fence or a tree, as paths with widths."""
    kind, angle, width = rng.integers(4), rng.uniform(0, 7), float(np.exp(rng.uniform(0, 2.6)))
    start = rng.uniform(60, SIDE - 60, 2) - _turned(np.array([110.0, 0]), angle)
    if kind == 0:
        step, length, width = _turned(np.array([0, rng.uniform(5, 22) + width]), angle), rng.uniform(80, 260), min(width, 7)
        return [(_bent(rng, start + i * step, angle, length, 0.004), width) for i in range(-2, rng.integers(1, 6))]
    if kind == 1:
        return [(_bent(rng, start, angle, rng.uniform(60, 450), rng.uniform(0, 0.09)), width)]
    return _tree(rng, start, angle, rng.uniform(70, 140), max(width, 2.5), rng.uniform(0.01, 0.07))


def _camera(rng: Rng, image: np.ndarray, clean: bool) -> np.ndarray:
    if not clean:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.3, 1)) + rng.normal(0, rng.uniform(0, 5), image.shape)
    image = image.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        image = cv2.imdecode(cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])[1], 1)
    return image


def _add_curves(rng: Rng, image: np.ndarray, families: int, faint: bool) -> tuple[np.ndarray, np.ndarray]:
    """The image with thin structures over it, and their axes."""
    axes = np.zeros((SIDE, SIDE), bool)
    for _ in range(families):
        family, dark = _family(rng), rng.random() < 0.65
        ink = rng.uniform(0, 50, 3) if dark else rng.uniform(205, 255, 3)
        opacity, cover = rng.uniform(0.15, 0.6) if faint else rng.uniform(0.7, 1), np.zeros((SIDE, SIDE), np.float32)
        for path, width in family:
            one = _cover([path], width)
            if faint:  # a vessel: round in section, paler as it thins, sometimes with a glint along its middle
                one = cv2.GaussianBlur(one, (0, 0), 0.3 + width / 6) * min(0.4 + width / 7, 1)
                one -= _cover([path], 1.2) * one * (width > 6) * rng.uniform(0, 0.35)
            cover = np.maximum(cover, one)
        before, image = image, _over(image, ink.astype(np.float32), cover * opacity * (1 + 0.15 * _smooth(rng, 12)).clip(0, 1))
        axes |= _axes([path for path, _ in family]) & (cv2.dilate(abs(image - before).max(2), None) > 3)
    return image, axes


def shapes(rng: Rng) -> Example:
    """Overlapping shapes, as flat art, a comic, a line drawing, a screen or a photo would show them."""
    flat, boxy, inked = rng.random(3) < [0.5, 0.2, 0.25]
    image, labels, ink = _paint(rng, flat), np.zeros((SIDE, SIDE), np.uint16), np.zeros((SIDE, SIDE), bool)
    paper = image if inked and image.mean() > 120 and rng.random() < 0.5 else None
    covers, pen = [], rng.uniform(1, 4)
    for index in range(1, rng.integers(3, 9)):
        ring = _shape(rng, boxy)
        cover, ring = _cover([ring]), np.vstack([ring, ring[:1]])
        image = _over(image, _paint(rng, flat) if paper is None else paper, cover)
        labels[cover > 0.5] = index
        covers.append(cover > 0.5)
        if inked:
            image, ink = _over(image, np.full(3, 15, np.float32), _cover([ring], pen)), ink & (cover < 0.5) | _axes([ring])
    figure = np.vstack([figure_points(mask, labels == index) for index, mask in enumerate(covers, 1)])
    border = (labels != np.roll(labels, -1, 0)) | (labels != np.roll(labels, -1, 1))
    border[-1], border[:, -1] = False, False
    for _ in range(rng.integers(0, 3) + 2 * boxy):
        image = _over(image, np.full(3, rng.choice([10, 245]), np.float32), _text(rng))
    image, axes = _add_curves(rng, image, int(rng.random() < 0.3), False)
    ridge = centre_line(axes | ink)
    sliver = cv2.morphologyEx(border.astype(np.uint8), cv2.MORPH_CLOSE, np.ones((11, 11))) > cv2.dilate(
        border.astype(np.uint8), None
    )
    ridge[sliver & (ridge < 0.1)] = UNKNOWN
    return Example(_camera(rng, image, flat), 0.9 * centred(border), ridge, figure, labels[None])


def curves(rng: Rng, photo: np.ndarray) -> Example:
    """Thin structures over a background from which real ones have been removed, at times in a round field of view."""
    kind, faint = rng.integers(4), rng.random() < 0.5
    image = cv2.resize(photo[:SIDE, :SIDE], (SIDE, SIDE))
    if kind == 0:
        image = cv2.GaussianBlur(cv2.medianBlur(image, 21), (0, 0), rng.uniform(0.5, 6))
    elif kind == 1:
        image = cv2.medianBlur(cv2.medianBlur(image, 21), 21) + _noise(rng, rng.uniform(0.5, 2))[..., None] * rng.uniform(0, 9)
    else:
        image = (
            _paint(rng, True) * 0.7
            + 50
            + (_smooth(rng, 5) * 12 + _noise(rng, rng.uniform(0.5, 4)) * rng.uniform(0, 5))[..., None]
        )
    image = image.astype(np.float32)
    for _ in range(rng.integers(0, 12)):
        spot = cv2.circle(np.zeros((SIDE, SIDE), np.float32), rng.integers(0, SIDE, 2).tolist(), int(rng.integers(1, 14)), 1, -1)
        image += cv2.GaussianBlur(spot, (0, 0), rng.uniform(0.6, 3))[..., None] * rng.normal(0, 35)
    image, axes = _add_curves(rng, image, int(rng.integers(1, 5)), faint)
    if rng.random() < 0.25:
        radius = rng.uniform(150, 400)
        x, y = SIDE / 2 + _turned(np.array([radius - rng.uniform(40, 140), 0]), rng.uniform(0, 7))
        field = (radius - np.hypot(*(np.indices((SIDE, SIDE)) - np.array([y, x])[:, None, None]))).clip(0, 1)
        image, axes = (image * field[..., None]).astype(np.float32), axes & (field > 0)
    return Example(_camera(rng, image, rng.random() < 0.1), ridge=centre_line(axes))
