import numpy as np
import pytest
from skimage import data

import imparse


def test_a_dark_photos_noise_and_texture_are_its_own():
    dark = data.astronaut()[:192, 128:320] / 9 + 8
    noisy = (dark + np.random.default_rng(0).normal(0, 3, dark.shape)).round().clip(0, 255).astype(np.uint8)
    restored = imparse.restore(noisy)
    assert restored._view.image.gain > 2 and restored.restore.noise == pytest.approx(3, abs=0.6)
    assert (restored.picture("restored") - dark).std() < 2
    sample = imparse.texture(noisy[:96, :96], size=(64, 64)).picture("texture-sample")
    assert (sample.mean(), sample[..., 0].std()) == pytest.approx((noisy[:96, :96].mean(), noisy[:96, :96, 0].std()), rel=0.2)
