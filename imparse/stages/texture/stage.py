"""Learn a texture from an example by minimax entropy, from coarse to fine (Zhu and Wu, sections 3.4 and 10.1.9)."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.texture import TextureModel, TextureScale
from imparse.errors import InputError
from imparse.image import Image
from imparse.textures.bank import tone_axes
from imparse.textures.dictionary import PRECISION
from imparse.textures.histograms import quantiles_of
from imparse.textures.minimax import Pursuit
from imparse.textures.windows import gather, inside

from .energy import learn_potentials
from .sampling import starting_image
from .settings import TextureSettings

_SIDE = 9  # of a filter, in pixels of its scale
_MOST_WINDOWS = 6000  # of the example at each scale; more changed the histograms too little to see
_FEWEST_WINDOWS = 200  # with fewer, the filters would learn the windows by heart
_TILE = 64  # the side of the sample on which candidates are tried
_FLAT = 1.0  # grey levels; a colour axis with a smaller standard deviation holds only rounding


def learn_texture(image: Image, settings: TextureSettings, rng: np.random.Generator) -> TextureModel:
    """Raises `InputError` for an example that is too small, too transparent or flat."""
    _check_size(image.opaque, rng)
    colour, axes = _colour_axes(image.rgb[image.opaque])
    example = ((image.rgb - colour) @ np.linalg.pinv(axes)).astype(np.float32)
    scales: list[TextureScale] = []
    sample = None
    for level in reversed(range(settings.scales)):
        shrunk, mask = _shrunk(example, image.opaque, 2**level)
        places = inside(mask, _SIDE, _MOST_WINDOWS, rng)
        if len(places) < _FEWEST_WINDOWS:
            continue
        tones = quantiles_of(tone_axes(len(axes)) @ shrunk[mask].T)
        side = _TILE if sample is None else 2 * _TILE
        start = starting_image(sample, (side, side), tones, len(axes), rng)[:_TILE, :_TILE]
        pursuit = Pursuit.start(gather(shrunk, places, _SIDE), _SIDE, tones, start, rng)
        scales.append(_pursued(pursuit, level, settings))
        sample = pursuit.sample
    return TextureModel(size=settings.size, steps=settings.steps, colour=colour, axes=axes, scales=scales)


def _check_size(opaque: np.ndarray, rng: np.random.Generator) -> None:
    if len(inside(opaque, _SIDE, _FEWEST_WINDOWS, rng)) < _FEWEST_WINDOWS:
        cause = "is too small" if opaque.all() else "has too little that is opaque"
        side = _SIDE - 1 + int(np.ceil(_FEWEST_WINDOWS**0.5))
        raise InputError(f"the example {cause}: a texture needs a patch of at least {side} x {side} pixels")


def _colour_axes(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean colour, and the principal axes that vary. The first channel gets unit variance, and weaker ones are raised."""
    variances, directions = np.linalg.eigh(np.cov(pixels.T.astype(float)))
    deviations = np.sqrt(variances.clip(0))[::-1]
    if deviations[0] < _FLAT:
        raise InputError("the example is flat: it has no texture to learn")
    axes = directions.T[::-1] * np.sqrt(deviations * deviations[0])[:, None]
    axes *= np.where(axes.sum(1) < 0, -1, 1)[:, None]
    return pixels.mean(0).round(2), axes[deviations >= _FLAT].round(2)


def _shrunk(example: np.ndarray, opaque: np.ndarray, factor: int) -> tuple[np.ndarray, np.ndarray]:
    """One level of the Gaussian pyramid, with its mask. Transparent pixels have no say in it."""
    if factor == 1:
        return example, opaque
    size = max(round(example.shape[1] / factor), 1), max(round(example.shape[0] / factor), 1)
    weighted = np.dstack([example * opaque[..., None], opaque]).astype(np.float32)
    small = cv2.resize(cv2.GaussianBlur(weighted, (0, 0), 0.35 * factor), size, interpolation=cv2.INTER_AREA)
    return small[..., :-1] / np.maximum(small[..., -1:], 1e-3), small[..., -1] > 0.7


def _pursued(pursuit: Pursuit, level: int, settings: TextureSettings) -> TextureScale:
    slopes = None
    if settings.sampler == "frame":
        pursuit.add_linear(settings.frame_filters)
        slopes = learn_potentials(pursuit.sample, pursuit.bank, pursuit.rng).slopes
    else:
        pursuit.add_linear(settings.filters)
        pursuit.add_second_layer(settings.second_layer)
    bank = pursuit.bank
    first, second = (np.rint(layer * PRECISION).astype(int) for layer in (bank.first, bank.second))
    return TextureScale(
        level=level,
        filters=first.reshape(len(first), bank.side, bank.side, -1),
        second_layer=second if len(second) else None,
        kinds=pursuit.kinds,
        errors=np.round(pursuit.errors, 3),
        quantiles=bank.quantiles.astype(float).round(3),
        tones=bank.tones.astype(float).round(3),
        slopes=slopes,
    )
