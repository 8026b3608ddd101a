"""Noise is measured and removed."""

import os
from pathlib import Path

import cv2
import numpy as np
import pytest
from skimage import data

import imparse
from imparse.stages.restore import diffusion, energy
from tests import support
from tests.textures.drawn import dead_leaves, noisy
from training.prior import learn

PHOTO = np.ascontiguousarray(data.astronaut()[30:190, 140:300])


@pytest.mark.parametrize("noise", [15, 25, 50])
@pytest.mark.parametrize("photo", [PHOTO, PHOTO[..., 1]], ids=["colour", "grey"])
def test_it_finds_the_noise_and_beats_non_local_means(photo, noise):
    seen = noisy(photo, noise)
    result = imparse.restore(seen)
    assert result.restore.noise == pytest.approx(noise, rel=0.1)
    restored = result.picture("restored")
    peer = max(cv2.PSNR(cv2.fastNlMeansDenoising(seen, None, share * noise), photo) for share in (0.7, 1.0))
    assert cv2.PSNR(restored if photo.ndim == 3 else restored[..., 0].copy(), photo) > peer + 0.5


def test_a_clean_image_is_left_alone():
    assert np.array_equal(imparse.restore(support.scene()).picture("restored"), support.scene())
    assert cv2.PSNR(imparse.restore(PHOTO).picture("restored"), PHOTO) > 40


def test_black_stays_black_although_its_noise_was_clipped():
    halves = np.repeat([[0, 128]], 48, 1).repeat(64, 0)
    assert imparse.restore(noisy(halves, 30)).picture("restored")[:, :40].mean() < 5


def test_a_short_training_already_removes_noise(monkeypatch):
    slopes = learn([dead_leaves(96, smallest=4).astype(np.float32)], 20.0, 16, np.random.default_rng(0))
    monkeypatch.setattr(diffusion, "prior", lambda channel, noise: energy.potentials_with(slopes))
    seen = noisy(PHOTO, 20)
    assert cv2.PSNR(diffusion.restore(seen, np.full(3, 20.0)), PHOTO) > cv2.PSNR(seen, PHOTO) + 5


def test_a_tiny_image_needs_its_noise_given():
    with pytest.raises(imparse.InputError, match="give --noise"):
        imparse.restore(PHOTO[:9, :9])
    assert imparse.restore(PHOTO[:1, :3], noise=10).picture("restored").shape == (1, 3, 3)


def test_the_command_writes_the_full_size_with_its_transparency(here):
    alpha = np.tile(np.linspace(0, 255, 160).astype(np.uint8), (160, 1))
    support.save("n.png", np.dstack([noisy(PHOTO, 20), alpha]))
    support.imparse("restore n.png --working-size 0.01 --no-pictures -o out")
    restored = cv2.imread("out/n.png/restored.png", cv2.IMREAD_UNCHANGED)
    assert np.array_equal(restored[..., 3], alpha)
    assert cv2.PSNR(restored[..., 2::-1].copy(), PHOTO) > 29
    os.remove("n.png")
    support.imparse("render out -o again")
    assert not list(Path("again").rglob("restore*.png"))
