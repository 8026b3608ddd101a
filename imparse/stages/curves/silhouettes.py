"""Dark strokes on an even ground, however dense: bare branches above all, which the ridge cue takes for texture.

The thresholds were set by eye, on photos of trees, paving, stripes and lettering.
"""

from __future__ import annotations

from typing import Literal

import cv2
import numpy as np

from imparse.image import Image, resized

Silhouettes = Literal["sky", "anywhere"]

_SHRINK = 4
_CLOSING = np.ones((13, 13), np.uint8)
_DEEPER = 2.3  # a silhouette gets half its cue when it is this many times deeper than its ground is uneven
_CUE = 0.85
_CHANCE = 0.22  # the coherence that noise reaches
_EVENEST = 2.5  # grey levels

_SKY_UNEVENNESS = 6.0  # grey levels
_CLEAR_SKY = 165  # the least blue of a clear sky,
_SKY_BLUENESS = 25  # which exceeds its red by this much
_OVERCAST = 210  # the least blue of any other sky; pale concrete has less
_SKY_WARMTH = 20  # the most by which red exceeds blue
_SKY_AREA = 0.03  # of the image
_DARKER = 0.8  # a stroke has less than this share of the sky's brightness
_BACKLIT = 0.45  # and branches have less than this one
_BACKLIT_SHARE = 0.25  # on this share of their pixels
_LIMB = 0.4  # among branches, a stroke that takes away this share of the light gets half the cue
_SPREAD = 0.15  # of the image's longer side: branches hang together over this much, and letters do not
_PATTERNED = 0.45  # when blurred, their depth varies by this share of its mean; that of noise and halftone does not
_RULED = 0.3  # the most that their directions agree, up to right angles; paving and railings agree more


def silhouette_cue(image: Image, where: Silhouettes) -> np.ndarray:
    """A cue that peaks along the strokes. Closing the image over them shows their ground."""
    ground = cv2.morphologyEx(image.grey, cv2.MORPH_CLOSE, _CLOSING)
    small = np.ascontiguousarray(ground[::_SHRINK, ::_SHRINK])
    unevenness = cv2.blur(cv2.absdiff(small, cv2.medianBlur(small, 7)).astype(np.float32), (7, 7))
    allowed = np.ones(image.shape, np.uint8) if where == "anywhere" else _branches(image, ground, unevenness)
    cue = np.zeros(image.shape, np.float32)
    if allowed.any():
        left, top, width, height = cv2.boundingRect(allowed)
        window = np.s_[top : top + height, left : left + width]
        depth = cv2.GaussianBlur((ground[window] - image.grey[window]).astype(np.float32), (0, 0), 0.8)
        scatter = resized(_DEEPER * (unevenness + _EVENEST), image.shape[::-1])[window]
        power = (depth * (_coherence(depth) - _CHANCE).clip(0) / scatter) ** 2
        if where == "sky":  # the limbs of a tree count even where its twigs cross them in all directions
            power = np.maximum(power, (depth / (_LIMB * ground[window] + 1)) ** 6)
        cue[window] = _CUE * power / (1 + power) * allowed[window]
    return cue


def _branches(image: Image, ground: np.ndarray, unevenness: np.ndarray) -> np.ndarray:
    """A mask around the far-reaching tangles of dark strokes in the sky."""
    mask, sky = np.zeros_like(image.grey), _sky(image.rgb, unevenness)
    if not sky.any():
        return mask
    near_sky = cv2.resize(cv2.dilate(sky.view(np.uint8), None), image.shape[::-1], interpolation=cv2.INTER_NEAREST)
    dark = near_sky & (image.grey < cv2.convertScaleAbs(ground, alpha=_DARKER))
    _, strokes, boxes, _ = cv2.connectedComponentsWithStats(dark)
    for label in 1 + np.flatnonzero(boxes[1:, 2:4].max(1) >= _SPREAD * max(image.shape)):
        left, top, width, height = boxes[label, :4]
        window = np.s_[top : top + height, left : left + width]
        tangle = strokes[window] == label
        mask[window] |= tangle & _is_branches(image.grey[window], ground[window], tangle)
    return cv2.dilate(mask, None, iterations=3)


def _is_branches(grey: np.ndarray, ground: np.ndarray, tangle: np.ndarray) -> bool:
    if (grey[tangle] < _BACKLIT * ground[tangle]).mean() < _BACKLIT_SHARE:
        return False
    depth = cv2.GaussianBlur((ground - grey).astype(np.float32), (0, 0), 1)
    if depth.std() < _PATTERNED * depth.mean():
        return False
    slopes = cv2.Sobel(depth, -1, 1, 0)[tangle] + 1j * cv2.Sobel(depth, -1, 0, 1)[tangle]
    power = abs(slopes) ** 2 + 1e-6
    return bool(abs((slopes**4 / power).sum()) < _RULED * power.sum())


def _sky(rgb: np.ndarray, unevenness: np.ndarray) -> np.ndarray:
    """Wide and even grounds, white or blue, that reach the top of the image."""
    behind = cv2.dilate(np.ascontiguousarray(rgb[::_SHRINK, ::_SHRINK]), None)
    red, blue = behind[..., 0], behind[..., 2]
    clear = (blue >= _CLEAR_SKY) & (cv2.subtract(blue, red) >= _SKY_BLUENESS)
    overcast = (blue >= _OVERCAST) & (cv2.subtract(red, blue) <= _SKY_WARMTH)
    skylike = (unevenness < _SKY_UNEVENNESS) & (clear | overcast)
    count, grounds = cv2.connectedComponents(skylike.view(np.uint8))
    is_sky = np.bincount(grounds[0], minlength=count) > 0
    is_sky &= np.bincount(grounds.ravel(), minlength=count) >= _SKY_AREA * grounds.size
    is_sky[0] = False
    return is_sky[grounds]


def _coherence(values: np.ndarray) -> np.ndarray:
    """How far the gradients nearby share one direction: near 1 along a stroke, and near 0 in print and grain."""
    dx, dy = cv2.Sobel(values, -1, 1, 0), cv2.Sobel(values, -1, 0, 1)
    xx, xy, yy = (cv2.blur(product, (9, 9)) for product in (dx * dx, dx * dy, dy * dy))
    return ((xx - yy) ** 2 + 4 * xy**2) / ((xx + yy) ** 2 + 1)
