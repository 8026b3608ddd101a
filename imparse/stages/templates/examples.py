"""An example as learning sees it: shrunk, set in a margin, and with a guess at which pixels are the object."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from imparse.image import Image, resized

from .poses import hull
from .responses import Maps, measure
from .trunk import close_look

LATTICE = 72
"""The root of a lattice's area, unless the examples are smaller."""
SMALLEST_LATTICE = 32
_KEPT_SIZE = 110  # at which the trunk sees it
_LONGEST = 8  # times the other side; a longer example is squeezed
_MARGIN = 0.25


@dataclass(frozen=True, eq=False)
class Example:
    """Its pixels are about as large as the lattice's."""

    rgb: np.ndarray
    mask: np.ndarray
    """float32, from 0 to 1."""
    box: np.ndarray
    """The picture that was given, within the margin."""
    outline: np.ndarray
    """A convex polygon around the object that touches each side of the box."""
    maps: Maps
    tokens: Maps | None
    """The mean of the trunk's features of it and of its mirror image, so that they serve for both."""


class Crop(NamedTuple):
    """What is kept of a picture, so that hundreds of large ones fit in memory."""

    rgb: np.ndarray
    opacity: np.ndarray
    backdrop: np.ndarray | None
    """The colour that shows where it is transparent, if it is anywhere."""
    size: float
    """The root of its area, before it was resized."""


def _at_size(rgb: np.ndarray, size: float) -> np.ndarray:
    root = np.clip(rgb.shape[1] / rgb.shape[0], 1 / _LONGEST, _LONGEST) ** 0.5
    return resized(rgb, (round(size * root), round(size / root)))


def crop_of(image: Image) -> Crop:
    """The image without its transparent margin."""
    x, y, width, height = cv2.boundingRect(image.opaque.view(np.uint8))
    window = np.s_[y : y + height, x : x + width]
    rgb = _at_size(image.rgb[window], _KEPT_SIZE)
    opacity = _at_size(image.opaque[window].astype(np.float32), _KEPT_SIZE)
    backdrop = None if image.opaque.all() else np.median(image.rgb[~image.opaque], axis=0)
    return Crop(rgb, opacity, backdrop, (width * height * image.frame.scale.prod()) ** 0.5)


def _guessed_mask(rgb: np.ndarray) -> np.ndarray:
    """GrabCut, from the belief that the corners are background. Where it is unsure, the inscribed oval stands."""
    y, x = np.meshgrid(*(np.linspace(-1, 1, side) for side in rgb.shape[:2]), indexing="ij")
    radius = np.hypot(x, y)
    labels = np.where(radius < 0.95, cv2.GC_PR_FGD, cv2.GC_PR_BGD).astype(np.uint8)
    cv2.setRNGSeed(0)
    cv2.grabCut(rgb, labels, None, None, None, 2, cv2.GC_INIT_WITH_MASK)
    found = labels == cv2.GC_PR_FGD
    return (found if 0.15 < found.mean() < 0.97 else radius < 1.1).astype(np.float32)


def outline_of(mask: np.ndarray, box: np.ndarray) -> np.ndarray:
    """The convex hull of a mask, stretched to fill a box."""
    points = np.argwhere(mask)[:, ::-1]
    corners = hull((points[:, None] + [(0, 0), (0, 1), (1, 0), (1, 1)]).reshape(-1, 2))
    return box[:2] + (corners - corners.min(0)) / np.ptp(corners, axis=0) * box[2:]


def _in_margin(rgb: np.ndarray, backdrop: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    margin = round(_MARGIN * (rgb.shape[0] * rgb.shape[1]) ** 0.5)
    border = cv2.BORDER_REPLICATE if backdrop is None else cv2.BORDER_CONSTANT
    padded = cv2.copyMakeBorder(rgb, *[margin] * 4, border, value=0 if backdrop is None else backdrop.tolist())
    return padded, np.array([margin - 0.5, margin - 0.5, rgb.shape[1], rgb.shape[0]])


def _tokens(rgb: np.ndarray, backdrop: np.ndarray | None, box: np.ndarray) -> Maps:
    large, own = _in_margin(rgb, backdrop)
    plain, mirrored = (close_look(large, own, mirrored).tokens for mirrored in (False, True))
    values = plain.values + mirrored.values
    scale = box[2:] / own[2:]
    return Maps(values / np.linalg.norm(values, axis=0), box[:2] + (plain.origin - own[:2]) * scale, plain.pitch * scale)


def prepare(crop: Crop, lattice: float, with_trunk: bool) -> Example:
    pixels, opacity, backdrop, _ = crop
    small = np.ascontiguousarray(_at_size(pixels, lattice))
    mask = _guessed_mask(small) if backdrop is None else resized(opacity, small.shape[1::-1])
    rgb, box = _in_margin(small, backdrop)
    return Example(
        rgb,
        np.pad(mask, (len(rgb) - len(small)) // 2),
        box,
        outline_of(mask >= mask.max() / 4, box),
        measure(rgb, 1)[0],
        _tokens(pixels, backdrop, box) if with_trunk else None,
    )
