import cv2
import numpy as np
import pytest
from PIL import Image as Picture

import imparse
from imparse.image import Image
from imparse.render.sketch_synthesis import draw_sketch_synthesis
from tests.support import SAMPLES, scene


def gain(values):
    levels = np.atleast_3d(np.rint(values).clip(0, 255).astype(np.uint8))
    return Image.of(np.broadcast_to(levels, (*levels.shape[:2], 3))).gain


@pytest.mark.parametrize("name", ["astronaut.jpg", "coffee.jpg", "page.png", "retina.jpg", "sign.png", "cloth.png"])
def test_only_a_dark_picture_is_brightened(name):
    rgb = np.asarray(Picture.open(SAMPLES / name).convert("RGB"))
    assert gain(rgb) == 1
    for exposure in (0.4, 0.04):
        dark = rgb * exposure
        dark[5, 5:8] = 255
        assert 0.85 < gain(dark) * exposure < 1.15


@pytest.mark.parametrize("shape", [(120, 160), (500, 600)])
def test_blank_and_noisy_images_are_left_dark(shape):
    rng = np.random.default_rng(0)
    white = rng.normal(size=(*shape, 3))
    clumped = cv2.GaussianBlur(white, (0, 0), 2)
    plain = [0 * white, 0 * white + 7, 2 * white, 5 + 2 * white, 40 + 10 * white, 10 + 3 * clumped / clumped.std()]
    sparse = [rng.poisson(rate, shape) for rate in (0.003, 0.1)]
    noises = [(mean + spread * white).round().clip(0).astype(np.uint8) for mean, spread in ((6, 2), (6, 3), (1, 1.5), (0, 2))]
    compressed = [cv2.imdecode(cv2.imencode(".jpg", noise, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 1) for noise in noises]
    assert [gain(values) for values in plain + sparse + compressed] == [1] * 12


def test_masks_of_0_and_1_are_brightened():
    for draw in (lambda m: cv2.line(m, (5, 5), (300, 200), 1), lambda m: cv2.circle(m, (99, 99), 2, 1, -1)):
        assert gain(draw(np.zeros((300, 400), np.uint8))) > 200
    regions = imparse.regions(cv2.circle(np.zeros((120, 160), np.uint8), (80, 60), 30, 1, -1)).regions
    assert sorted(region.colour.tolist() for region in regions) == [[0, 0, 0], [1, 1, 1]]


def test_a_dark_image_gives_the_same_parse_in_its_own_colours():
    bright = scene()
    dark = np.rint(bright / 12).astype(np.uint8)
    ours, usual = (imparse.layers(pixels) for pixels in (dark, bright))
    assert len(ours.regions) == len(usual.regions) > 2 and len(ours.layers.occludes) == len(usual.layers.occludes)
    for region in ours.regions:
        assert abs(region.colour - dark[ours.region_labels == region.id].mean(0)).max() <= 1
    assert all(surface.colour.max() <= dark.max() for surface in ours.layers.surfaces)
    sketched = imparse.sketch(dark)
    assert sketched.sketch.strokes and abs(draw_sketch_synthesis(sketched._view).astype(int) - dark).mean() < 1
