"""The structure that strokes and blobs stand for: their profiles, and the membrane that those span between them."""

from __future__ import annotations

import math
from collections.abc import Sequence

import cv2
import numpy as np

from imparse.document.sketch import Node, Stroke
from imparse.runtime.kernel import vector_kernel

from .chains import starts_of

_HELD = 1.6  # the structure domain reaches this far beyond the outer steps; the tails of a blurred profile have grain
_STENCILS = (1.0, 1.0, 0.7, 0.5, 0.3, 0.15)  # of the distance to the nearest stroke


def paint(
    shape: tuple[int, int], strokes: Sequence[Stroke], nodes: Sequence[Node], colour: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Float32 RGB, and the mask of the texture domain."""
    blobs = [
        Stroke(
            id=1,
            kind="ridge",
            salience=0,
            blur=n.blur,
            width=2 * n.radius,
            points=np.array([[n.x, n.y]] * 2),
            colours=n.colours[None, [1, 0, 1]],
        )
        for n in nodes
        if n.colours is not None
    ]
    picture, nearest = np.empty((*shape, 3), np.float32), np.full(shape, 1e9, np.float32)
    if every := [*strokes, *blobs]:
        _paint_profiles(
            picture,
            nearest,
            np.concatenate([stroke.points for stroke in every], dtype=np.float64),
            starts_of(np.array([len(stroke.points) for stroke in every])),
            np.concatenate([stroke.colours.reshape(-1, 3) for stroke in every], dtype=np.float64),
            starts_of(np.array([stroke.colours.size // 3 for stroke in every])),
            np.array([(stroke.blur, stroke.width, stroke.gap, stroke.colours.shape[1]) for stroke in every], np.float64),
        )
    free = nearest == 1e9
    if free.all():
        picture[:] = colour
        return picture, free
    return _membrane(picture, free), nearest > _HELD


def _membrane(picture: np.ndarray, free: np.ndarray) -> np.ndarray:
    """Diffuse colours from the fixed pixels with stencils as wide as the room allows (Jeschke, Cline and Wonka)."""
    distance, source = cv2.distanceTransformWithLabels(free.view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    picture = picture.reshape(-1, 3).compress(~free.ravel(), 0).take(source - 1, 0)
    spare = picture.copy()
    for turn, share in enumerate(_STENCILS):
        _relax(picture, spare, distance, share * math.cos(0.9 * turn), share * math.sin(0.9 * turn))
        picture, spare = spare, picture
    return picture


@vector_kernel
def _relax(source: np.ndarray, target: np.ndarray, distance: np.ndarray, across: float, down: float) -> None:
    rows, columns = distance.shape
    for y in range(rows):
        for x in range(columns):
            if distance[y, x] > 0:
                u, v = int(np.rint(distance[y, x] * across)), int(np.rint(distance[y, x] * down))
                x0, y0 = np.uint32(min(max(x + u, 0), columns - 1)), np.uint32(min(max(y + v, 0), rows - 1))
                x1, y1 = np.uint32(min(max(x - u, 0), columns - 1)), np.uint32(min(max(y - v, 0), rows - 1))
                x2, y2 = np.uint32(min(max(x + v, 0), columns - 1)), np.uint32(min(max(y - u, 0), rows - 1))
                x3, y3 = np.uint32(min(max(x - v, 0), columns - 1)), np.uint32(min(max(y + u, 0), rows - 1))
                for c in range(3):
                    target[y, x, c] = np.float32(0.25) * (
                        source[y0, x0, c] + source[y1, x1, c] + source[y2, x2, c] + source[y3, x3, c]
                    )


@vector_kernel
def _paint_profiles(
    picture: np.ndarray,
    nearest: np.ndarray,
    points: np.ndarray,
    starts: np.ndarray,
    colours: np.ndarray,
    colour_starts: np.ndarray,
    shapes: np.ndarray,
) -> None:
    """Each pixel within reach of a stroke takes the profile of the one whose outer step is nearest."""
    for stroke in range(len(shapes)):
        blur, width, gap, bands = max(shapes[stroke, 0], 0.05), shapes[stroke, 1], shapes[stroke, 2], int(shapes[stroke, 3])
        reach, pieces = width / 2 + 1.7 * blur + 1.1, (colour_starts[stroke + 1] - colour_starts[stroke]) // bands
        total, before = 1e-9, 0.0
        for i in range(starts[stroke], starts[stroke + 1] - 1):
            total += math.hypot(points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1])
        for i in range(starts[stroke], starts[stroke + 1] - 1):
            x, y, u, v = points[i, 0], points[i, 1], points[i + 1, 0] - points[i, 0], points[i + 1, 1] - points[i, 1]
            length = math.hypot(u, v)
            if length == 0 and bands == 2:
                continue
            u, v = (u / length, v / length) if length > 0 else (1.0, 0.0)
            for row in range(
                max(int(y + min(v * length, 0) - reach), 0), min(int(y + max(v * length, 0) + reach) + 1, len(picture))
            ):
                left, right = x + min(u * length, 0) - reach, x + max(u * length, 0) + reach
                if abs(v) > 0.1:
                    left, right = (
                        max(left, x + (row - y) * u / v - reach / abs(v)),
                        min(right, x + (row - y) * u / v + reach / abs(v)),
                    )
                for column in range(max(int(left), 0), min(int(right) + 1, picture.shape[1])):
                    along, aside = (column - x) * u + (row - y) * v, (row - y) * u - (column - x) * v
                    foot = min(max(along, 0.0), length)
                    distance = math.sqrt(aside**2 + (along - foot) ** 2)
                    # Beyond a corner both arms are equally near; the one that the pixel lies more beside knows its side.
                    rank = distance - width / 2 - 0.01 * abs(aside)
                    if distance > reach or rank >= nearest[row, column]:
                        continue
                    nearest[row, column] = rank
                    place = min(max((before + foot) / total * pieces - 0.5, 0.0), pieces - 1.0)
                    first, share = colour_starts[stroke] + int(place) * bands, place - int(place)
                    second, offset = first + bands * (share > 0), aside if bands == 2 else math.copysign(distance, aside)
                    red = green = blue = 0.0
                    passed = 1.0
                    for band in range(bands):
                        step = -width / 2 if band == 0 else width / 2 if band == bands - 2 else (band - 1.5) * gap
                        beyond = 0.0 if band == bands - 1 else _normal_cdf((offset - step) / blur)
                        a, b, passed = (passed - beyond) * (1 - share), (passed - beyond) * share, beyond
                        red += a * colours[first + band, 0] + b * colours[second + band, 0]
                        green += a * colours[first + band, 1] + b * colours[second + band, 1]
                        blue += a * colours[first + band, 2] + b * colours[second + band, 2]
                    picture[row, column, 0], picture[row, column, 1], picture[row, column, 2] = red, green, blue
            before += length


@vector_kernel
def _normal_cdf(z: float) -> float:
    """The quintic smoothstep that lies within 0.01 of it."""
    t = min(max(z / 2.45, -1.0), 1.0)
    return 0.5 + t * (15 - t * t * (10 - 3 * t * t)) / 16
