"""Drawn scenes with exact geometry, and ways to measure a sketch against them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import cv2
import numpy as np

from imparse.document.sketch import Sketch
from imparse.geometry.polylines import arc_lengths, resampled
from imparse.geometry.rasters import fill
from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.sketch.settings import SketchSettings
from imparse.stages.sketch.stage import find_sketch

FINE = 8
PAPER, INK, RED, BLUE, GREEN = (225, 222, 210), (25, 25, 35), (200, 70, 50), (50, 90, 180), (70, 160, 90)


def drawn(shapes: Sequence[tuple], size=(240, 180), paper=PAPER, noise=3.0, blur=0.6, seed=0) -> np.ndarray:
    """RGB pixels of (ring, colour) shapes, later ones on top, as a camera would see them."""
    fine = np.full((size[1] * FINE, size[0] * FINE, 3), paper, np.uint8)
    for ring, colour in shapes:
        fine[fill(fine.shape[:2], [(np.array(ring, float) + 0.5) * FINE - 0.5])] = colour
    pixels = cv2.GaussianBlur(cv2.resize(fine, size, interpolation=cv2.INTER_AREA).astype(np.float32), (0, 0), blur)
    return (pixels + np.random.default_rng(seed).normal(0, noise, pixels.shape)).round().clip(0, 255).astype(np.uint8)


def polygon(centre, radius: float, sides: int = 120, turn: float = 0.0) -> np.ndarray:
    angles = turn + np.arange(sides) * 2 * np.pi / sides
    return np.array(centre) + radius * np.stack([np.cos(angles), np.sin(angles)], 1)


def bar(start, end, width: float) -> np.ndarray:
    start, end = np.array(start, float), np.array(end, float)
    aside = (end - start)[::-1] * [1, -1] / np.linalg.norm(end - start) * width / 2
    return np.array([start + aside, end + aside, end - aside, start - aside])


def sectors(centre, degrees: Sequence[float], colours: Sequence[tuple]) -> list[tuple]:
    """Wedges that meet at a point and reach beyond the frame; each runs from its angle to the next."""
    angles = np.radians([*degrees, degrees[0] + 360])
    fans = [np.linspace(a, b, 8) for a, b in pairwise(angles)]
    rings = [np.vstack([centre, centre + 900 * np.stack([np.cos(fan), np.sin(fan)], 1)]) for fan in fans]
    return list(zip(rings, colours, strict=True))


def grass(size=(240, 180), contrast=22.0, across=0.7, down=2.2, seed=0) -> np.ndarray:
    noise = cv2.GaussianBlur(np.random.default_rng(seed).normal(size=size[::-1]), (0, 0), across, sigmaY=down)
    return (np.array([95, 135, 80]) + contrast * (noise / noise.std())[..., None]).clip(0, 255).astype(np.uint8)


def sketch_of(pixels: np.ndarray, source: str = "network", detail: float = 0.5, **settings) -> Sketch:
    image = Image.of(pixels)
    return find_sketch(image, find_cues(image, CueSettings(source)), SketchSettings(**settings), detail)


def length(sketch: Sketch) -> float:
    return sum(arc_lengths(stroke.points)[-1] for stroke in sketch.strokes)


def distances(sketch: Sketch, ring: np.ndarray) -> np.ndarray:
    """From points all along the strokes to the ring."""
    points = np.concatenate([resampled(stroke.points, 1.0) for stroke in sketch.strokes])
    return np.abs([cv2.pointPolygonTest(ring.astype(np.float32), tuple(point), True) for point in points])
