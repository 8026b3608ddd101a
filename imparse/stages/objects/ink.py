"""The generative model of a line of text: glyph outlines filled with ink, on paper."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.document.objects import Lettering
from imparse.image import resized

from .generic import region_cost
from .patches import cut, placed, sides

_JUDGED_HEIGHT = 24  # all lines are judged at this height or less, so that large letters carry no more weight
_OUTLINE_COST = 1.0  # nats for each pixel of outline: a chain code that goes left, straight or right


class Inked(NamedTuple):
    lettering: Lettering
    corners: np.ndarray
    """The proposal's rectangle, drawn in to the glyphs."""
    ratio: float
    """The nats that the model saves against the best region model, for each square of the line's height."""
    rival: str
    weight: float
    """The thickest stroke over the longer side of the ink."""


def _size(corners: np.ndarray, thickness: float) -> tuple[int, int]:
    width, height = (sides(corners) * thickness / sides(corners).min()).clip(4, 8000).round().astype(int).tolist()
    return width, height


def _levels(patch: np.ndarray) -> np.ndarray:
    """Grey levels along the patch's main colour axis."""
    axis = np.linalg.eigh(np.cov(patch[::3, ::3].reshape(-1, 3).T))[1][:, -1]
    axis /= abs(axis).sum()
    return cv2.transform(patch, np.r_[axis, -255 * axis.clip(max=0).sum()][None])


def _marks(grey: np.ndarray, polarity: int) -> tuple[float, np.ndarray, np.ndarray]:
    """What stands out from the paper around it on one side of the grey scale.

    Returns how much that looks like ink, its mask, and the mask without what reaches in from other lines or a sign's edges.
    """
    size = np.array(grey.shape[::-1])
    contrast = cv2.morphologyEx(grey, polarity, np.ones((size.min() * 3 // 10 * 2 + 1,) * 2, np.uint8))
    if polarity == cv2.MORPH_BLACKHAT:  # dark ink takes away a share of the light, however little falls on the page
        contrast = cv2.divide(contrast, cv2.add(grey, contrast).clip(32), scale=255)
    mask = cv2.threshold(contrast, 0, 1, cv2.THRESH_OTSU)[1]
    _, labels, stats, centres = cv2.connectedComponentsWithStats(mask)
    touching = (stats[:, :2] == 0) | (stats[:, :2] + stats[:, 2:4] == size)
    outlying = np.minimum(centres, size - centres) < 0.2 * size.min()
    keep = ~(touching & outlying).any(1) & ~outlying.all(1) & (stats[:, 4] > (size.min() / 25) ** 2)
    keep[0] = False
    rim = np.r_[mask[0], mask[-1], mask[:, 0], mask[:, -1]].mean()
    enclosed = stats[keep & ~touching.any(1), 4].sum() / mask.size
    return 3 * enclosed - rim, mask, keep[labels].view(np.uint8) if keep.any() else mask


def _likelihood_ratio(grey: np.ndarray, mask: np.ndarray, size: tuple[int, int]) -> tuple[float, str]:
    """The region models code the pixels; the ink model codes the outlines, and leaves them only what remains."""
    pixels, cover = (resized(values.astype(np.float32), size) for values in (grey, mask))
    inside = np.ones(pixels.shape, bool)
    cost, rival = region_cost(pixels, inside)
    design = np.stack([np.ones_like(cover), cover, cv2.GaussianBlur(cover, (0, 0), 1)], -1).reshape(-1, 3).astype(float)
    weights = np.linalg.solve(design.T @ design + 1e-3 * np.eye(3), design.T @ pixels.ravel())
    outline = np.hypot(*np.gradient(cover)).sum()
    own = region_cost(pixels - (design @ weights).reshape(pixels.shape), inside)[0] + _OUTLINE_COST * outline
    return float(cost - own) * min(size) / max(size), rival


def _colour(patch: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The mean colour of the mask, away from its blurred edges."""
    depth = cv2.distanceTransform(mask, cv2.DIST_L1, 3)
    core = depth >= max(min(0.5 * depth.max(), 4), 1)
    return np.rint(cv2.mean(patch, core.view(np.uint8))[:3]).astype(int)


def fit_ink(rgb: np.ndarray, corners: np.ndarray) -> Inked:
    """Fit ink, paper and outlines to a rectangle of the image."""
    thickness = sides(corners).min()
    size = _size(corners, np.clip(2 * thickness, 48, 160))
    patch = cut(rgb, corners, size)
    grey = _levels(patch)
    _, mask, own = max(
        (_marks(grey, polarity) for polarity in (cv2.MORPH_BLACKHAT, cv2.MORPH_TOPHAT)), key=lambda marks: marks[0]
    )
    ratio, rival = _likelihood_ratio(grey, own, _size(corners, min(thickness, _JUDGED_HEIGHT)))
    # Contours run through the centres of border pixels; at twice the size that thins the strokes half as much.
    fine = size[0] * 2, size[1] * 2
    contours = cv2.findContours((resized(own * 255, fine) > 100).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
    tolerance = max(1.3, 0.3 * min(fine) / thickness)
    rings = [cv2.approxPolyDP(contour, tolerance, True)[:, 0] for contour in contours]
    glyphs = [placed(ring, corners, fine) for ring in rings if len(ring) >= 3]
    lettering = Lettering(glyphs=glyphs, ink=_colour(patch, own), paper=_colour(patch, 1 - mask))
    weight = 2 * cv2.distanceTransform(np.pad(own, 1), cv2.DIST_L2, 3).max() / max(*cv2.boundingRect(own)[2:], 1)
    return Inked(lettering, placed(_extent(own), corners, size), ratio, rival, float(weight))


def _extent(mask: np.ndarray) -> np.ndarray:
    """The corners of the ink with a thin margin, or of the whole patch if the ink is too little to be the line."""
    size = np.array(mask.shape[::-1])
    low, extent = np.reshape(cv2.boundingRect(mask), (2, 2))
    margin = 0.04 * size.min()
    enough = extent > 0.3 * size
    (left, top), (right, bottom) = np.where(enough, [low - margin, low + extent + margin], [0 * size, size]) - 0.5
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
