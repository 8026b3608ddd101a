"""The sketch redraws the image, and its sampler reaches the stored statistics."""

import cv2
import numpy as np
import pytest
from skimage import data

from imparse.document.sketch import Bases
from imparse.render.sketch_synthesis import synthesize
from imparse.stages.sketch.energy import Costs
from imparse.stages.sketch.settings import SketchSettings
from imparse.stages.sketch.shading import pursue_shading, shade
from imparse.textures.grain import matched, sample_grain
from imparse.textures.octaves import LEVELS, FilterBank
from tests.sketch.drawings import BLUE, INK, RED, bar, drawn, grass, polygon, sketch_of


def redrawn(pixels, seed=0, **options):
    return synthesize(sketch_of(pixels, **options), pixels.shape[:2], np.random.default_rng(seed))


def softened(pixels):
    return cv2.GaussianBlur(pixels.astype(np.float32), (0, 0), 1.5)


def grain(pixels):
    return (pixels - softened(pixels)).std()


def test_flat_art_is_redrawn_from_its_strokes_alone():
    shapes = [(polygon((80, 80), 55, 4, 0.3), RED), (polygon((140, 90), 45), BLUE), (bar((30, 160), (210, 150), 3), INK)]
    pixels = drawn(shapes, noise=0)
    assert cv2.PSNR(redrawn(pixels, base_cost=1e9, texton_cost=1e9), pixels) > 36


def test_a_photo_is_redrawn_from_far_fewer_numbers_than_pixels():
    pixels = np.ascontiguousarray(data.chelsea())
    sketch = sketch_of(pixels)
    picture = synthesize(sketch, pixels.shape[:2], np.random.default_rng(0))
    assert cv2.PSNR(softened(picture), softened(pixels)) > 32
    assert grain(picture) == pytest.approx(grain(pixels), rel=0.2)
    assert sum(sketch.coding_length.values()) < 1.5 * pixels[..., 0].size


def test_each_texture_keeps_its_strength_and_direction():
    pixels = np.hstack([grass((120, 160), 20), grass((120, 160), 7, 2.2, 0.7)])
    picture = redrawn(pixels, base_cost=200, texton_cost=1e9)
    for part in (np.s_[:, :110], np.s_[:, 130:]):
        for axis in (0, 1):
            drawn_steps, true_steps = (np.diff(p[part].astype(float), axis=axis).std() for p in (picture, pixels))
            assert drawn_steps == pytest.approx(true_steps, rel=0.3)


def test_the_seed_decides_the_grain():
    pixels = grass((80, 60))
    assert np.array_equal(redrawn(pixels, 1), redrawn(pixels, 1))
    assert not np.array_equal(redrawn(pixels, 1), redrawn(pixels, 2))


def test_the_sample_has_the_stored_quantiles_and_spares_the_strokes():
    (texture,) = sketch_of(grass(), textures=1, texton_cost=1e9).textures
    free = np.ones((180, 240), bool)
    free[:, 100:103] = False
    sample = sample_grain([texture], free, np.zeros(free.shape, np.float32), np.random.default_rng(0))
    assert not sample[~free].any()
    quantiles = np.array([np.quantile(r[free], LEVELS) for r in FilterBank(free.shape).responses(sample[..., 0].copy())])
    assert abs(quantiles - texture.quantiles).mean() < 0.15 * abs(texture.quantiles).mean()


def test_matching_keeps_ranks_within_each_label():
    response = np.random.default_rng(0).normal(0, 3, (100, 200)).astype(np.float32)
    labels = np.repeat(np.arange(2, dtype=np.int32), 10000).reshape(100, 200)
    targets = np.array([[-9, -4, -1, 0, 1, 4, 9], [-3, -2, -1, 0, 3, 7, 12]], float)
    result = matched(response, labels, targets)
    for label, target in enumerate(targets):
        inside = labels == label
        assert (np.diff(result[inside][response[inside].argsort()]) > -1e-4).all()
        assert np.quantile(result[inside], LEVELS) == pytest.approx(target, abs=0.4)


def test_the_filters_invert_themselves():
    bank = FilterBank((45, 64))
    assert sum(gain**2 for gain in bank.gains) == pytest.approx(bank.whole**2, abs=1e-4)
    wave = np.cos(2 * np.pi * (np.arange(64) / 8 + np.arange(45)[:, None] / 9)).astype(np.float32)
    assert np.argmax([response.std() for response in bank.responses(wave)][:-1]) == 6


def test_pursuit_finds_a_planted_base_and_nothing_in_noise():
    costs = Costs.of(SketchSettings(), 0.5, 481 * 321)
    field = shade((128, 160), [Bases(2.0, 80, np.array([30 * 80 + 41]), 1.0, np.array([[300], [-120], [0]]))])
    noise = np.random.default_rng(0).normal(0, 2, field.shape).astype(np.float32)
    assert not pursue_shading(noise, costs)
    found = pursue_shading(field + noise, costs)
    assert sum(len(bases.skips) for bases in found) <= 8
    assert ((shade((128, 160), found) - field) ** 2).sum() < 0.25 * (field**2).sum()
