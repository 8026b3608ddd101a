"""Telling a dark picture from an empty one, and how much brighter the stages should see it."""

from __future__ import annotations

import cv2
import numpy as np

_DARK = 140  # of 500 ordinary photos, the darkest has its highlights at 147
_BRIGHT = 240  # where the highlights of a darker one are put
_HIGHLIGHTS = 2e-4  # the share of the pixels that may be brighter still
_ROUNDING = 0.5  # levels of noise that any picture but a mask has, if only from compression
_MASK_GROUND = 0.01  # the least share of a mask that is 0
_TEXTURE = 6  # levels; an even pattern that deviates more is no camera's noise
_GRAIN = 24  # the largest deviation of noise, in levels, that brightening may bring about
_BLOCK = 16  # pixels; wider than the clumps that demosaicing and compression make of noise
_UNEVEN = 3.3  # the liveliest block of mere noise, clumped or not, deviates up to 2.6 times as much as a quiet one
_RELATED = 0.15  # neighbours correlate by 0 in white noise, and by 0.25 or more in a drawing of hairlines
_GLANCE, _PLAINLY_BRIGHT = 20_000, 0.02  # most images are told from so many pixels, of which this share is not dark
_MOST_PIXELS = 16_000_000  # a larger image is sampled
_AROUND = np.array([[1, 1, 1], [1, 0, 1], [1, 1, 1]], np.uint8)


def despeckled(plane: np.ndarray) -> np.ndarray:
    """Each pixel brought within the range of its neighbours. Unlike a median, this keeps hairlines."""
    if min(plane.shape) < 2:
        return plane
    return np.clip(plane, cv2.erode(plane, _AROUND), cv2.dilate(plane, _AROUND))


def sampled(values: np.ndarray, most: int = _MOST_PIXELS) -> np.ndarray:
    """Every so many rows and columns, so that about `most` pixels are left at most."""
    stride = int((values.shape[0] * values.shape[1] / most) ** 0.5) + 1
    return values[::stride, ::stride]


def is_white_noise(plane: np.ndarray) -> bool:
    """Whether no pixel says anything of those around it. A constant plane counts as noise."""
    centred = plane.astype(np.float32) - np.float32(plane.mean())
    around = cv2.filter2D(centred, -1, _AROUND / np.float32(8))
    return bool((centred * around).mean() <= _RELATED * np.square(centred).mean())


def _block_deviations(plane: np.ndarray) -> tuple[float, float]:
    """The deviation within a quiet block, which noise cannot exceed, and the largest of any block from the overall mean."""
    centred = plane.astype(np.float32) - np.float32(plane.mean())
    grid = (max(plane.shape[1] // _BLOCK, 1), max(plane.shape[0] // _BLOCK, 1))
    means, squares = (cv2.resize(values, grid, interpolation=cv2.INTER_AREA) for values in (centred, np.square(centred)))
    quiet = np.quantile((squares - means**2).clip(0), 0.25)
    return float(quiet) ** 0.5, float(squares.max()) ** 0.5


def shows_something(plane: np.ndarray) -> bool:
    """Whether there is more to a plane than noise, which is alike everywhere."""
    quiet, liveliest = _block_deviations(plane)
    return liveliest > _UNEVEN * quiet and not is_white_noise(plane)


def _brightest(rgb: np.ndarray, opaque: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's brightest channel, and whether it is opaque."""
    seen = cv2.resize(opaque.view(np.uint8), rgb.shape[1::-1], interpolation=cv2.INTER_NEAREST).view(bool)
    return np.maximum(np.maximum(rgb[..., 0], rgb[..., 1]), rgb[..., 2]), seen


def _highlights(levels: np.ndarray) -> int:
    brighter = np.bincount(levels.ravel(), minlength=256)[::-1].cumsum()
    return 255 - int(np.searchsorted(brighter, _HIGHLIGHTS * levels.size, "right"))


def gain_for(rgb: np.ndarray, opaque: np.ndarray) -> float:
    """The factor that brings an 8-bit image to a usual brightness: 1 if it is well exposed, blank or merely noisy.

    `opaque` spans the image, at any size.
    """
    plane, seen = _brightest(sampled(rgb, _GLANCE), opaque)
    if not seen.any() or (plane[seen] >= _DARK).mean() > _PLAINLY_BRIGHT:
        return 1.0
    rgb = sampled(rgb)
    plane, seen = _brightest(rgb, opaque)
    if not seen.any():
        return 1.0
    plane[~seen] = np.median(plane[seen])
    levels = despeckled(plane)[seen]
    low = int(levels.min())
    high = _highlights(levels)
    if high == low:
        high = int(levels.max())  # something tiny on a plain ground
    if not low < high < _DARK:
        return 1.0
    plane = plane.clip(low, high)
    quiet, liveliest = _block_deviations(plane)
    is_mask = (levels == 0).mean() > _MASK_GROUND and (rgb[..., :1] == rgb).all()
    noise = quiet if is_mask else max(quiet, _ROUNDING)
    if (liveliest <= _UNEVEN * noise and quiet < _TEXTURE) or is_white_noise(plane):
        return 1.0
    return max(min(_BRIGHT / high, _GRAIN / max(quiet, 1e-6)), 1.0)
