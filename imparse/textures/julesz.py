"""Sample the Julesz ensemble: the images whose filter responses have given histograms (Zhu and Wu, section 3.5).

From noise, the image descends the summed distance between its histograms and the bank's, at zero temperature.
"""

from __future__ import annotations

import numpy as np

from .bank import Bank, tone_axes
from .histograms import corrections
from .windows import gather, lattice, scatter

# These were set for likeness on photographed and drawn textures, under a limit on time.
_MOMENTUM = 0.8
_RATE = 1.0
_SETTLING = 0.4  # the last share of the steps, over which the rate falls, since each step sees only some of the windows
_TONE_RATE = 0.5
_WINDOWS = 500  # a step sees at least about this many windows,
_STRIDE = 3  # and otherwise one in so many, across and down
_BATCH = 6000  # windows matched together; a larger image is matched in interleaved parts, which stay in the cache


def descend(image: np.ndarray, bank: Bank, steps: int, rng: np.random.Generator) -> np.ndarray:
    """An image near this one that has the bank's histograms."""
    stride = int(np.clip((image[..., 0].size / _WINDOWS) ** 0.5, 1, _STRIDE))
    image = image.copy()
    velocity = np.zeros_like(image)
    limit = 1.5 * abs(bank.tones).max()  # momentum may overshoot, but never without bound
    for step in range(steps):
        if len(bank):
            rate = _RATE * min((steps - step) / (_SETTLING * steps), 1)
            velocity *= _MOMENTUM
            velocity += rate * _pull((image + velocity).clip(-limit, limit), bank, stride, rng)
            image = (image + velocity).clip(-limit, limit)
        image += _TONE_RATE * _tone_pull(image, bank.tones)
    return image


def _pull(image: np.ndarray, bank: Bank, stride: int, rng: np.random.Generator) -> np.ndarray:
    """For each pixel, the mean of the corrections of the windows that cover it."""
    places = lattice(image.shape, stride, rng)
    cover = len(places) * bank.side**2 / image[..., 0].size
    parts = -(-len(places) // _BATCH)
    total = np.zeros_like(image)
    for start in range(parts):
        some = places.part(np.s_[start::parts])
        scatter(total, some, bank.side, bank.corrections(gather(image, some, bank.side)))
    return total / np.float32(cover)


def _tone_pull(pixels: np.ndarray, tones: np.ndarray) -> np.ndarray:
    channels = pixels.shape[-1]
    axes = tone_axes(channels)
    moves = corrections(np.dot(axes, pixels.reshape(-1, channels).T), tones)
    return np.dot(moves.T, axes * np.float32(channels / len(axes))).reshape(pixels.shape)
