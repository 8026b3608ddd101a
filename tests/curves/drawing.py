"""Small drawn scenes with exact axes and widths, and the stage run on them."""

import cv2
import numpy as np

from imparse.document.model import Document, Source
from imparse.image import Image
from imparse.pipeline.view import View
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.curves.settings import CurveSettings
from imparse.stages.curves.stage import find_curves

FINE = 8
DARK, BRIGHT = (30, 35, 40), (235, 230, 225)


def line(start, end, bow=0.0):
    """Points from start to end on a parabola whose middle lies `bow` to one side."""
    start, chord, t = np.array(start, float), np.subtract(end, start), np.linspace(0, 1, 60)[:, None]
    return start + t * chord + 4 * t * (1 - t) * bow * chord[::-1] * [-1, 1] / np.hypot(*chord)


def length_of(points):
    return np.hypot(*np.diff(points, axis=0).T).sum()


def scene(strokes, shape=(160, 224), ground=140, blur=0.6, noise=2.0, seed=0):
    """Strokes of (points, width, colour) with round caps, later ones in front, as a camera would see them."""
    image = np.zeros((*shape, 3), np.float32) + ground
    for points, width, colour in strokes:
        fine = np.zeros((shape[0] * FINE, shape[1] * FINE), np.uint8)
        path = np.rint(((points + 0.5) * FINE - 0.5) * 16).astype(np.int32)
        cv2.polylines(fine, [path], False, 255, 2 * round((width * FINE - 1) / 2), shift=4)
        image += (np.float32(colour) - image) * cv2.resize(fine, shape[::-1], interpolation=cv2.INTER_AREA)[..., None] / 255
    if blur:
        image = cv2.GaussianBlur(image, (0, 0), blur)
    return (image + np.random.default_rng(seed).normal(0, noise, image.shape)).round().clip(0, 255).astype(np.uint8)


def found(pixels, source="network", detail=0.5, seed=0, **settings):
    image = Image.of(pixels)
    cues = find_cues(image, CueSettings(source=source))
    return find_curves(
        image, cues, CueSettings(source=source), CurveSettings(**settings), detail, np.random.default_rng(seed)
    ).curves


def nearest(curves, point):
    return min(curves.curves, key=lambda curve: np.hypot(*(curve.points - point).T).min())


def fence(count=5, left=30, spacing=16, width=3):
    return [(line((left + i * spacing, 25), (left + i * spacing + 10, 135)), width, DARK) for i in range(count)]


def tree(x=110):
    """A trunk, a branch to each side, and a twig on the right branch."""
    axes = [((x, 150), (x, 15), 6), ((x, 115), (x - 50, 55), 3.5), ((x, 85), (x + 60, 25), 3.5), ((x + 25, 60), (x + 70, 58), 2)]
    return [(line(start, end), width, DARK) for start, end, width in axes]


def view_of(pixels, curves, path="scene.png"):
    image = Image.of(pixels)
    source = Source(path=path, sha256="0", width=pixels.shape[1], height=pixels.shape[0])
    document = Document(
        format="imparse", version=1, image=source, settings={"working_size": 1.0}, recipes={}, warnings=[], curves=curves
    )
    return View.over(image.frame.to_full(document), image)
