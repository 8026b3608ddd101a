"""Images whose statistics are known."""

import cv2
import numpy as np


def as_grey(values, spread=40):
    return (128 + spread * (values - values.mean()) / values.std()).round().clip(0, 255).astype(np.uint8)


def weave(side=72, period=12, seed=0):
    """Bright threads over and under each other, with a little noise."""
    y, x = np.indices((side, side)) / (period / 2)
    across, down = abs(np.sin(np.pi * x)), abs(np.sin(np.pi * y))
    threads = np.where((np.floor(x) + np.floor(y)) % 2, across, down)
    return as_grey(threads + np.random.default_rng(seed).normal(0, 0.05, threads.shape))


def power_law(side, slope, seed=0):
    """Gaussian noise whose Fourier amplitude goes as the frequency to this power."""
    frequency = np.hypot(np.fft.fftfreq(side)[:, None], np.fft.rfftfreq(side)).clip(1 / side)
    noise = np.random.default_rng(seed).normal(size=(side, side))
    return as_grey(np.fft.irfft2(np.fft.rfft2(noise) * frequency**slope), 30)


def dead_leaves(side, seed=0, smallest=1.5):
    """Discs that cover each other, with radii of density r ** -3, which looks alike at every scale."""
    rng, zoom = np.random.default_rng(seed), 2
    picture = np.full((zoom * side, zoom * side), 128, np.uint8)
    count = round(0.6 * (side / smallest) ** 2)
    radii = (smallest / np.sqrt(rng.random(count))).clip(max=side / 4)
    for (x, y), radius, grey in zip(rng.integers(0, zoom * side, (count, 2)), radii, rng.integers(40, 216, count), strict=True):
        cv2.circle(picture, (int(x), int(y)), round(zoom * radius), int(grey), -1)
    return cv2.resize(picture, (side, side), interpolation=cv2.INTER_AREA)


def noisy(pixels, noise, seed=0):
    return (pixels + np.random.default_rng(seed).normal(0, noise, pixels.shape)).round().clip(0, 255).astype(np.uint8)
