"""Samples of any depth or range as 8 bits."""

from __future__ import annotations

import numpy as np

from imparse.exposure import despeckled, is_white_noise, sampled, shows_something

_NO_DATA = (-999, -9999, -32767, -32768, -99999)  # the customary marks, with floats of absurd size
_ABSURD = 1e30
_OUTLIERS = 0.001  # the share of the samples at either end that may be outliers,
_SATURATED = 0.01  # or this share, if they all have the highest value, as a dead column does
_FENCE = 2  # outliers lie further from the other samples than this many times their range
_FEWEST_LEVELS = 32  # a picture that would be left with fewer is stretched
_CALM = 16  # noise about zero has no scale of its own, and is given this fraction of the levels
_SAMPLE = 1_000_000  # pixels


def as_8_bits(samples: np.ndarray, missing: float | None = None, premultiplied: bool = False) -> np.ndarray:
    """Grey or colour samples, perhaps with alpha, as (rows, columns, 1 to 4) uint8. Missing data are transparent."""
    samples = np.atleast_3d(samples)
    if samples.dtype == np.uint8 and missing is None and not premultiplied:
        return samples
    colours = 3 if samples.shape[2] >= 3 else 1
    colour, alpha = samples[..., :colours], samples[..., colours:]
    cover = _cover(alpha) if alpha.size else np.ones((1, 1, 1), np.float32)
    if premultiplied and alpha.size:
        colour = _divided(colour, cover)
    known = _known(colour, missing)
    if not known.all():
        some = colour[known[..., 0]]
        colour = np.where(known, colour, np.sort(some, axis=0)[len(some) // 2] if len(some) else colour.dtype.type(0))
    elif not alpha.size:
        return _scaled(colour)
    return np.dstack([_scaled(colour), np.rint(255 * cover * known).astype(np.uint8)])


def _cover(alpha: np.ndarray) -> np.ndarray:
    """From 0 to 1."""
    alpha = np.nan_to_num(alpha)
    high = float(alpha.max())
    if alpha.dtype.kind in "iu" and (high > 1 or alpha.dtype == np.uint8):
        opaque = 2 ** next(bits for bits in (8, 10, 12, 14, 16, 32, 64) if high < 2**bits) - 1
    else:
        opaque = 1 if high < 2 else max(high, 255)
    return (alpha.astype(np.float32) / np.float32(opaque)).clip(0, 1)


def _divided(colour: np.ndarray, cover: np.ndarray) -> np.ndarray:
    straight = colour / np.where(cover > 0, cover, 1)
    return straight if colour.dtype.kind == "f" else np.rint(straight).clip(0, np.iinfo(colour.dtype).max).astype(colour.dtype)


def _known(colour: np.ndarray, missing: float | None) -> np.ndarray:
    """(rows, columns, 1): the pixels that are numbers, and neither the declared nor a customary mark of missing data."""
    known = np.ones((*colour.shape[:2], 1), bool)
    if colour.dtype.kind == "f":
        known &= (abs(colour) < np.float64(_ABSURD)).all(2, keepdims=True)
    if missing is not None:
        known &= (colour != missing).any(2, keepdims=True)
    if colour.dtype.kind in "if" and (lowest := float(colour.min(where=known, initial=0))) in _NO_DATA:
        others = known & (colour != lowest).all(2, keepdims=True)
        rest = colour[others[..., 0]]
        if rest.size and 0 < float(rest.max()) - float(rest.min()) < 4 * (float(rest.min()) - lowest):
            return others
    return known


def _scaled(samples: np.ndarray) -> np.ndarray:
    """On their customary scale if they fill enough of it, else stretched. Noise alone is not stretched."""
    if samples.dtype == np.uint8:
        return samples
    if samples.dtype == np.uint16 and not (samples % np.uint16(257)).any():  # an 8-bit picture, saved with 16
        return (samples >> 8).astype(np.uint8)
    low, high = _range(samples)
    white = _white(low, high, samples.dtype.kind in "iu")
    if white and (white == 256 or high - low >= white * _FEWEST_LEVELS / 256):
        return _on_scale(samples, white)
    plane = _plane(samples, low, high)
    if (white or low >= 0) and not shows_something(plane):
        return _on_scale(samples, white) if white else _between(samples, 0, high)
    margin = _CALM / 2 * (high - low) if is_white_noise(plane) else 0
    return _between(samples, low - margin, high + margin)


def _on_scale(samples: np.ndarray, white: int) -> np.ndarray:
    if white < 256:
        return _between(samples, 0, white)
    return (samples.clip(0, min(white - 1, np.iinfo(samples.dtype).max)) >> white.bit_length() - 9).astype(np.uint8)


def _between(samples: np.ndarray, black: float, white: float) -> np.ndarray:
    exact = samples.astype(np.result_type(samples.dtype, np.float32)).clip(black, white)
    return np.rint((exact - black) / (white - black or 1) * 255).astype(np.uint8)


def _plane(samples: np.ndarray, low: float, high: float) -> np.ndarray:
    """A sample of the brightness, from 0 to 1."""
    return (sampled(samples, _SAMPLE).astype(float).clip(low, high).mean(2) - low) / (high - low or 1)


def _range(samples: np.ndarray) -> tuple[float, float]:
    """The lowest and the highest sample, but for a few that lie far from all others."""
    some = sampled(samples, _SAMPLE).astype(float)
    saturated = some == some.max()
    low, high = np.quantile(some[~saturated] if saturated.mean() < _SATURATED else some, [_OUTLIERS, 1 - _OUTLIERS])
    if low == high:  # something tiny on a plain ground
        kept = np.dstack([despeckled(np.ascontiguousarray(plane)) for plane in some.transpose(2, 0, 1)])
        low, high = kept.min(), kept.max()
    inside = (samples >= low - _FENCE * (high - low)) & (samples <= high + _FENCE * (high - low))
    kept = samples if inside.all() or not inside.any() else samples[inside]
    return float(kept.min()), float(kept.max())


def _white(low: float, high: float, is_whole: bool) -> int | None:
    """The end of the customary scale that fits this range, if any. Cameras write 8 to 14 bits into 16-bit files."""
    if is_whole and low >= 0 and high > 1:
        return 2**32 if 2**30 <= high < 2**32 else next((2**bits for bits in (8, 10, 12, 14, 16) if high < 2**bits), None)
    return next((top for top in (1, 255) if -0.1 * top <= low and 0.1 * (top - 1) <= high <= 1.1 * top), None)
