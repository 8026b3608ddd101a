"""Estimate an image's noise. `diffusion` removes it."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.restore import Restoration
from imparse.errors import InputError
from imparse.image import OPPONENT, Image, resized
from imparse.textures.windows import gather, inside

from .diffusion import clipping
from .settings import RestoreSettings

_SIDE = 7
_MOST_WINDOWS = 12_000
_FEWEST_WINDOWS = 400  # eight for each value of a window; with fewer, the eigenvalues scatter too much
_QUIET = 0.5  # the share of the windows that is used, those with the least coarse structure


def find_noise(image: Image, settings: RestoreSettings, rng: np.random.Generator) -> Restoration:
    """At the full size. Raises `InputError` if the image is too small to tell."""
    if settings.noise is not None:
        grey = not np.ptp(image.source, axis=2).any()
        return _restoration(settings.noise * (np.array([3**0.5, 0, 0]) if grey else np.ones(3)))
    opaque = resized(image.opaque.view(np.uint8), image.frame.full) > 0
    places = inside(opaque, _SIDE, _MOST_WINDOWS, rng)
    if len(places) < _FEWEST_WINDOWS:
        raise InputError("too few opaque pixels to estimate the noise (it takes 26 x 26); give --noise")
    windows = gather(image.source, places, _SIDE).reshape(len(places), _SIDE, _SIDE, 3)
    windows = _quietest(windows)
    channels = np.array([_floor(plane.reshape(len(windows), -1)) for plane in np.moveaxis(windows @ OPPONENT.T, 3, 0)])
    return _restoration(channels * _lost_to_clipping(windows.mean((1, 2)), float(np.sqrt((channels**2).mean()))))


def _restoration(channels: np.ndarray) -> Restoration:
    return Restoration(noise=round(float(np.sqrt((channels**2).mean())), 2), channels=channels.round(2))


def _quietest(windows: np.ndarray) -> np.ndarray:
    """They are ranked by a blurred copy, which the fine noise that is to be measured hardly sways.

    Windows of one single colour, as in burnt-out sky or a frame, say nothing of the rest, unless most are so.
    """
    varied = np.ptp(windows, axis=(1, 2)).any(1)
    if varied.mean() > 0.5:
        windows = windows[varied]
    grey = np.ascontiguousarray(windows.mean(3).reshape(-1, _SIDE))
    smooth = cv2.blur(grey, (3, 3)).reshape(-1, _SIDE, _SIDE)[:, 1:-1, 1:-1]
    count = max(round(_QUIET * len(windows)), _FEWEST_WINDOWS)
    return windows[np.argsort(smooth.std((1, 2)), kind="stable")[:count]]


def _floor(windows: np.ndarray) -> float:
    """The standard deviation of white noise, from the eigenvalues of the windows' covariance (Chen, Zhu and Heng, 2015).

    Structure lifts a few of them. They are dropped from the top until the rest lie evenly about their mean.
    """
    variances = np.linalg.eigvalsh(np.cov(windows.T)).clip(0)
    while variances.mean() > np.median(variances) * 1.001 and len(variances) > _SIDE:
        variances = variances[:-1]
    return float(np.sqrt(variances.mean()))


def _lost_to_clipping(colours: np.ndarray, seen: float) -> float:
    """How many times larger the noise was before it was cut off at black and white, in windows of these mean colours."""
    factor = 1.0
    for _ in range(5):
        _, means, variances = clipping(max(factor * seen, 0.1))
        factor = float(np.interp(colours, means, variances).mean()) ** -0.5
    return factor
