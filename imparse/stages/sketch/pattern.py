"""Where one strong texture fills much of the image, filters learned from it redraw it in place of the fixed ones."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from imparse.document.sketch import Pattern, PatternScale, Texture
from imparse.geometry.rasters import paint_labels
from imparse.image import resized
from imparse.textures.bank import Bank
from imparse.textures.dictionary import PRECISION, rounded, sparse_coding, unit
from imparse.textures.histograms import SHARES, quantiles_of, spread
from imparse.textures.julesz import descend
from imparse.textures.windows import gather, inside

# These were set by eye on grass, drawn weaves and BSDS500 training photos.
_STRONG = 90.0  # the range of the middle nine tenths of a grain's brightness; weaker grain looks right without a pattern
_SHARE = 0.5  # of the image must have it
_FEWEST_WINDOWS, _MOST_WINDOWS = 500, 3000
_SIDE, _FILTERS = 9, 64
_SHRINKS = (2, 1)
_STEPS = 12  # at the working size, and twice as many at half of it
_NOISES = (0.3, 0.1)  # of the spread of brightness is added at each scale, as the seed of finer detail
_SOFTENED = 2.0  # pixels of blur take the dots out of the shading before it starts the sampler
_EVEN = 6.0  # pixels over which the contrast is made that of the textures
_KEPT = 2.0  # what is coarser than this blur stays as the shading has it


def _labels(textures: Sequence[Texture], shape: tuple[int, ...]) -> np.ndarray:
    outlines = [(index, texture.outline) for index, texture in enumerate(textures, 1)]
    return paint_labels((shape[0], shape[1]), outlines).clip(0, len(textures))


def _strength(texture: Texture) -> float:
    return float(texture.quantiles[-1, -2] - texture.quantiles[-1, 1])


def _shrunk(plane: np.ndarray, shrink: int) -> np.ndarray:
    return resized(plane.astype(np.float32), (max(plane.shape[1] // shrink, 1), max(plane.shape[0] // shrink, 1)))


def learn_pattern(brightness: np.ndarray, textures: Sequence[Texture]) -> Pattern | None:
    strong = [texture for texture in textures if _strength(texture) > _STRONG]
    if not strong or (mask := _labels(strong, brightness.shape) > 0).mean() < _SHARE:
        return None
    rng, scales = np.random.default_rng(0), []  # the sketch does not depend on the seed
    for shrink in _SHRINKS:
        plane, within = _shrunk(brightness, shrink), _shrunk(mask, shrink) > 0.5
        places = inside(cv2.dilate(within.view(np.uint8), np.ones((_SIDE, _SIDE), np.uint8)), _SIDE, _MOST_WINDOWS, rng)
        if len(places) < _FEWEST_WINDOWS:
            return None
        windows = gather(plane[..., None], places, _SIDE)
        windows -= windows.mean(1, keepdims=True)
        filters = sparse_coding(windows, _FILTERS, rng)
        filters = rounded(unit(filters - filters.mean(1, keepdims=True)))
        centred = filters - filters.mean(1, keepdims=True)
        quantiles = np.vstack([quantiles_of(centred @ windows.T), quantiles_of(plane[within][None])])
        weights = np.rint(filters * PRECISION).reshape(-1, _SIDE, _SIDE)
        scales.append(PatternScale(weights.astype(int), np.rint(quantiles).astype(int)))
    return Pattern([texture.id for texture in strong], scales)


def sample_pattern(
    pattern: Pattern, textures: Sequence[Texture], brightness: np.ndarray, free: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """What to add, in opponent colours, to a picture of this brightness. Pixels that are not `free` get nothing."""
    own = [texture for texture in textures if texture.id in pattern.textures]
    labels = _labels(own, free.shape)
    sample = np.pad(cv2.GaussianBlur(brightness, (0, 0), _SOFTENED), _SIDE, "symmetric")
    mask = np.pad(labels > 0, _SIDE, "symmetric")
    for scale, shrink, noise in zip(pattern.scales, _SHRINKS, _NOISES, strict=True):
        bank, within = _bank(scale), _shrunk(mask, shrink) > 0.5
        method = cv2.INTER_AREA if shrink > 1 else cv2.INTER_CUBIC
        sample = cv2.resize(sample, within.shape[::-1], interpolation=method)
        sample += noise * spread(bank.tones)[0] * rng.standard_normal(sample.shape, np.float32)
        if within.any():
            sample = descend(sample[..., None], bank, _STEPS * shrink, rng, within)[..., 0]
    strengths = np.array([0, *map(_strength, own)], np.float32)[labels]
    change = (_evened(sample[_SIDE:-_SIDE, _SIDE:-_SIDE], strengths) - brightness) * (labels > 0)
    change -= cv2.GaussianBlur(change, (0, 0), _KEPT)
    tints = np.array([(0, 0, 0), *((1, *texture.tint) for texture in own)], np.float32)
    return tints[labels * free] * change[..., None]


def _evened(sample: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Histograms do not say where contrast lies, and the sampler gathers it in clumps. The textures' strengths do say."""
    grain = sample - cv2.GaussianBlur(sample, (0, 0), _SOFTENED)
    power, wanted = grain**2 * (strengths > 0), strengths**2
    wanted *= power.sum() / (wanted.sum() + 1e-6)
    gains = np.sqrt((cv2.GaussianBlur(wanted, (0, 0), _EVEN) + 1) / (cv2.GaussianBlur(power, (0, 0), _EVEN) + 1))
    return sample + (gains - 1) * grain


def _bank(scale: PatternScale) -> Bank:
    filters = (scale.filters.reshape(len(scale.filters), -1) / PRECISION).astype(np.float32)
    quantiles = scale.quantiles.astype(np.float32)
    second = np.zeros((0, len(filters)), np.float32)
    return Bank(scale.filters.shape[1], filters - filters.mean(1, keepdims=True), second, quantiles[:-1], quantiles[-1:])


def is_whole(pattern: Pattern) -> bool:
    """The schema leaves the shapes of arrays open, and an edited document may get them wrong."""
    return len(pattern.scales) == len(_SHRINKS) and all(
        scale.filters.shape[1:] == (_SIDE, _SIDE)
        and scale.quantiles.shape == (len(scale.filters) + 1, len(SHARES))
        and max(abs(scale.filters).max(), abs(scale.quantiles).max()) < 1e4
        for scale in pattern.scales
    )
