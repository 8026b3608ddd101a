"""Samples of any depth or range as 8 bits."""

from __future__ import annotations

import numpy as np


def as_8_bits(samples: np.ndarray) -> np.ndarray:
    """Grey or colour samples, perhaps with alpha, as (rows, columns, 1 to 4) uint8. NaN and infinity are transparent."""
    samples = np.atleast_3d(samples)
    if samples.dtype == np.uint8:
        return samples
    colours = 3 if samples.shape[2] >= 3 else 1
    colour, alpha = samples[..., :colours], samples[..., colours:]
    if alpha.size:
        alpha = _scaled(np.nan_to_num(alpha))
    if not (known := np.isfinite(colour).all(2, keepdims=True)).all():
        colour = np.where(known, colour, colour[known[..., 0]].min() if known.any() else 0)
        alpha = known * (alpha if alpha.size else np.uint8(255))
    return np.dstack([_scaled(colour), alpha.astype(np.uint8)])


def _scaled(samples: np.ndarray) -> np.ndarray:
    low, high = float(samples.min()), float(samples.max())
    if samples.dtype.kind in "iu" and low >= 0 and 1 < high < 2**16:
        return (samples >> _bits(samples, high) - 8).astype(np.uint8)
    white = next((top for top in (1, 255) if -0.1 * top <= low and 0.1 * (top - 1) <= high <= 1.1 * top), None)
    start, span = (0, white) if white else (low, high - low or 1)
    return np.rint((samples.astype(np.float32) - start) * (255 / span)).clip(0, 255).astype(np.uint8)


def _bits(samples: np.ndarray, high: float) -> int:
    """Cameras and scanners write 8 to 14 bits into 16-bit files, so the brightest sample sets the depth."""
    bits = next(bits for bits in (8, 10, 12, 14, 16) if high < 2**bits)
    widened = 8 < bits < 16 and not (samples % np.uint16(257)).any()  # a dark 8-bit picture, saved with 16
    return 16 if widened else bits
