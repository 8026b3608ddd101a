"""Small drawn scenes whose order and hidden parts are known."""

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.document.layers import Layers, Reading, Surface
from imparse.document.model import Document, Source
from imparse.document.regions import Region
from imparse.geometry.borders import outlines
from imparse.geometry.rasters import fill, pieces
from imparse.image import Image
from imparse.pipeline.view import View
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.layers.settings import LayerSettings
from imparse.stages.layers.stage import find_layers

SHAPE = (240, 320)
PAPER = (235, 232, 225)
COLOURS = [(200, 60, 50), (40, 90, 180), (60, 160, 80), (230, 190, 40), (120, 50, 150), (40, 40, 40)]
_Y, _X = np.mgrid[: SHAPE[0], : SHAPE[1]]


def disc(x, y, radius):
    return np.hypot(_X - x, _Y - y) < radius


def polygon(*corners):
    return fill(SHAPE, [np.array(corners, float)])


def box(x, y, width, height, turn=0.0):
    """Centred on (x, y), and turned by so many degrees."""
    return polygon(*cv2.boxPoints(((x, y), (width, height), turn)))


def iou(first, second):
    return (first & second).sum() / (first | second).sum()


@dataclass
class Drawing:
    image: Image
    labels: np.ndarray
    shapes: list[np.ndarray]
    top: np.ndarray
    """The shape that shows at each pixel, counted from 1."""

    def layers(self, source="filters", seed=0, settings=None, **more) -> Layers:
        cues = find_cues(self.image, CueSettings(source=source))
        return find_layers(self.image, cues, self.labels, settings or LayerSettings(), np.random.default_rng(seed), **more)

    def surface(self, layers: Layers | Reading, shape: int) -> Surface:
        """The surface that holds most of a shape; 0 is the paper."""
        region = np.bincount(self.labels[self.top == shape]).argmax()
        return next(surface for surface in layers.surfaces if region in surface.regions)

    def hidden_iou(self, layers: Layers, shape: int) -> float:
        covered = self.top != shape
        return iou(fill(SHAPE, self.surface(layers, shape).outline) & covered, self.shapes[shape - 1] & covered)


def draw(*shapes, colours=COLOURS, noise=1.5) -> Drawing:
    """Masks painted from back to front. Each connected piece of one colour is a region."""
    top = np.max([mask * i for i, mask in enumerate(shapes, 1)], 0)
    palette = np.array([PAPER, *colours])
    pixels = palette[top] + np.random.default_rng(0).normal(0, noise, (*SHAPE, 3))
    paints = np.unique(palette, axis=0, return_inverse=True)[1].ravel()
    return Drawing(Image.of(pixels.round().clip(0, 255).astype(np.uint8)), pieces(paints[top] + 1), list(shapes), top)


def kanizsa(corners, radius=30, facing=1) -> Drawing:
    """Black discs under a polygon of the paper's colour. With `facing` -1, the notches are turned outwards."""
    discs, figure = [disc(x, y, radius) for x, y in corners], polygon(*corners)
    if facing < 0:
        figure = np.any([polygon(*(2 * np.array(at) - corners)) & mask for at, mask in zip(corners, discs, strict=True)], 0)
    return draw(*discs, figure, colours=[COLOURS[-1]] * len(corners) + [PAPER])


def viewed(image: Image, labels: np.ndarray, layers: Layers, megapixels=1) -> View:
    """The result as pictures and exports get it."""
    regions = [Region(id=i, model="flat", area=1, colour=np.zeros(3), outline=rings) for i, rings in outlines(labels).items()]
    source = Source(path="drawing.png", sha256="", width=image.frame.full[0], height=image.frame.full[1])
    settings = {"working_size": megapixels}
    document = Document(
        format="imparse", version=1, image=source, settings=settings, recipes={}, warnings=[], regions=regions, layers=layers
    )
    return View.over(image.frame.to_full(document), image)
