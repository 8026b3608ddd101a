"""Draw a sample from a texture's model, from coarse to fine."""

from __future__ import annotations

import numpy as np

from imparse.document.texture import TextureModel, TextureScale
from imparse.errors import InputError
from imparse.textures.bank import Bank, tone_axes
from imparse.textures.dictionary import PRECISION
from imparse.textures.histograms import SHARES, spread
from imparse.textures.julesz import descend
from imparse.textures.windows import enlarged

from .energy import KNOTS, potentials_of, run_chain
from .settings import LONGEST_SIDE, SHORTEST_SIDE

_FRESH_NOISE = 0.05  # of a channel's spread is added to an enlarged sample, as the seed of finer detail
_COLOUR_GRAIN = 4  # pixels; colour varies more slowly than brightness, and filters would be wasted on saying so
_COARSE_STEPS = 2  # times as many steps are taken at coarser scales, where they are cheap and settle the layout
_LANGEVIN_STEPS = 5  # for each step of the Julesz sampler, since the chain moves by chance


def draw_sample(model: TextureModel, size: tuple[int, int], rng: np.random.Generator, filters: int | None = None) -> np.ndarray:
    """(height, width, 3) uint8 that tiles without a seam. With `filters`, the Julesz ensemble of only so many at each scale."""
    check(model)
    image = None
    for scale in model.scales:
        bank = bank_of(scale)
        shape = max(round(size[1] / 2**scale.level), 2), max(round(size[0] / 2**scale.level), 2)
        image = starting_image(image, shape, bank.tones, len(model.axes), rng)
        steps = model.steps * (_COARSE_STEPS if scale.level else 1)
        image = descend(image, bank if filters is None else bank.leading(filters), steps, rng)
        if scale.slopes is not None and filters is None:  # the two ensembles are equivalent, so that was the chain's burn-in
            image = run_chain(image, bank, potentials_of(bank, len(model.axes), scale.slopes), _LANGEVIN_STEPS * steps, rng)
    assert image is not None
    return np.rint(image @ model.axes.astype(np.float32) + model.colour.astype(np.float32)).clip(0, 255).astype(np.uint8)


def starting_image(
    coarser: np.ndarray | None, shape: tuple[int, int], tones: np.ndarray, channels: int, rng: np.random.Generator
) -> np.ndarray:
    """White noise at the coarsest scale, and after that the coarser sample enlarged."""
    deviations = spread(tones[tone_axes(channels).argmax(0)]).astype(np.float32)
    noise = rng.standard_normal((*shape, channels), np.float32)
    noise[..., 1:] = enlarged(noise[::_COLOUR_GRAIN, ::_COLOUR_GRAIN], shape)[..., 1:]
    noise *= deviations
    return noise if coarser is None else enlarged(coarser, shape) + _FRESH_NOISE * noise


def bank_of(scale: TextureScale) -> Bank:
    first = scale.filters.reshape(len(scale.filters), -1) / PRECISION
    second = np.zeros((0, len(first))) if scale.second_layer is None else scale.second_layer / PRECISION
    return Bank(scale.filters.shape[1], *(part.astype(np.float32) for part in (first, second, scale.quantiles, scale.tones)))


def check(model: TextureModel) -> None:
    """The schema leaves the shapes of arrays open, and an edited document may get them wrong."""
    if not all(SHORTEST_SIDE <= side <= LONGEST_SIDE for side in model.size):
        raise InputError(f"malformed document: a texture's sample has sides of {SHORTEST_SIDE} to {LONGEST_SIDE} pixels")
    if model.colour.shape != (3,) or model.axes.shape not in ((1, 3), (2, 3), (3, 3)) or not model.scales:
        raise InputError("malformed document: a texture needs a colour, 1 to 3 axes, and a scale")
    for scale in model.scales:
        if not _fits(scale, len(model.axes)):
            raise InputError(f"malformed document: the arrays of the texture's level {scale.level} do not fit together")


def _fits(scale: TextureScale, channels: int) -> bool:
    count, tones = len(scale.kinds), len(tone_axes(channels))
    linear = len(scale.filters)
    second = np.zeros((0, linear)) if scale.second_layer is None else scale.second_layer
    arrays = [scale.filters, second, scale.quantiles, scale.tones, *([] if scale.slopes is None else [scale.slopes])]
    return (
        scale.filters.ndim == 4
        and scale.filters.shape[2:] == (scale.filters.shape[1], channels)
        and second.shape == (count - linear, linear)
        and scale.errors.shape == (count,)
        and scale.quantiles.shape == (count, len(SHARES))
        and scale.tones.shape == (tones, len(SHARES))
        and (scale.slopes is None or (count == linear and scale.slopes.shape == (count + tones, KNOTS)))
        and all(abs(array).max(initial=0) < 1e4 for array in arrays)
        and spread(scale.tones).max() < 10  # channels have unit variance; far more would blow the chain up
    )
