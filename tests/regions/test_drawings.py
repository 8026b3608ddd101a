"""Sprites and logos under the default settings."""

import cv2
import numpy as np
import pytest

import imparse
from imparse.geometry.rasters import pieces
from imparse.image import Image
from imparse.stages.regions.drawn_shapes import drawn_shapes
from tests.support import SAMPLES, scene


def sprite(seed):
    """Seven colours in boxes of all sizes, two eyes, and one single pixel."""
    rng = np.random.default_rng(seed)
    index = np.zeros((32, 32), int)
    for colour in range(1, 6):
        (top, left), (height, width) = rng.integers(6, 24, 2), rng.integers(1, 16 - 2 * colour, 2)
        index[top : top + height, left : left + width] = colour
    index[2:4, 10:12] = index[2:4, 15:17] = index[2, 25] = 6
    palette = rng.permutation([(r, g, b) for r in (20, 230) for g in (40, 200) for b in (10, 250)]).astype(np.uint8)
    return palette[index], index


def logo(width, side=256):
    """A shaded disc on white with a thin white ring, stroke and dot; and the cover of those three."""
    disc, marks = np.zeros((2, 8 * side, 8 * side), np.uint8)
    cv2.circle(disc, (4 * side, 4 * side), round(3.7 * side), 255, -1)
    cv2.circle(marks, (4 * side, 4 * side), 3 * side, 255, 8 * width)
    cv2.line(marks, (3 * side, 5 * side), (5 * side, round(3.4 * side)), 255, 8 * width)
    cv2.circle(marks, (3 * side, 3 * side), 10 * width, 255, -1)
    disc, marks = (cv2.resize(mask, (side, side), interpolation=cv2.INTER_AREA)[..., None] / 255 for mask in (disc, marks))
    y, x = np.indices((side, side))[..., None] / side
    paint = (250, 120, 20) + x * (-120, -90, 90) + y**2 * (-60, 0, 100)
    return np.rint(255 + (paint - 255) * disc * (1 - marks)).astype(np.uint8), marks[..., 0]


@pytest.mark.parametrize(("seed", "zoom"), [(0, 1), (1, 1), (2, 1), (3, 8)])
def test_a_sprite_keeps_every_patch_of_colour(seed, zoom):
    pixels, index = (np.repeat(np.repeat(array, zoom, 0), zoom, 1) for array in sprite(seed))
    result = imparse.regions(pixels)
    assert (pieces(result.region_labels) == pieces(index + 1)).all()
    assert (np.array([region.colour for region in result.regions])[result.region_labels - 1] == pixels).all()


@pytest.mark.parametrize(("width", "side"), [(3, 128), (3, 256), (4, 512)])
def test_a_shaded_logo_keeps_its_thin_white_shapes(width, side):
    pixels, marks = logo(width, side)
    result = imparse.regions(pixels)
    white = np.array([region.colour.min() > 215 for region in result.regions])[result.region_labels - 1]
    assert len(result.regions) == 6
    assert white[marks > 0.8].mean() > 0.98 and white[(marks < 0.2) & (pixels.min(2) < 110)].mean() < 0.005


def test_transparent_pixels_belong_to_no_shape():
    pixels, index = sprite(0)
    labels = imparse.regions(np.dstack([pixels, (index > 0) * np.uint8(255)])).region_labels
    assert (pieces(labels) == pieces(index)).all()


def test_photos_and_noisy_scenes_are_no_drawings():
    noisy = (scene() + np.random.default_rng(0).normal(0, 1, (120, 160, 3))).round().astype(np.uint8)
    photos = [cv2.imread(str(SAMPLES / name)) for name in ("coffee.jpg", "retina.jpg", "grass.jpg")]
    for pixels in [noisy, *photos, cv2.resize(photos[0], (32, 32), interpolation=cv2.INTER_AREA)]:
        image = Image.of(pixels)
        assert drawn_shapes(image, np.zeros(image.shape, np.float32)) is None
