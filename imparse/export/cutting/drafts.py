"""Each layer at the working size: its opacity, its own colours, and the colours that lie beneath it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from imparse.geometry.rasters import fill
from imparse.image import Image
from imparse.stages.layers.continuation import spread
from imparse.stages.layers.contours import unit_of
from imparse.stages.layers.cutouts import Window, window_around
from imparse.stages.layers.infill import filled

from .matting import matte

SOLID, EDGE, INK = 1, 2, 4
"""The bits of `Draft.state`: within the layer's hard mask; near its outline, with something beneath; opacity by colour alone."""
_BAND = 14  # pixels either side of an outline in which hair is sought; a wider band gained nothing on training composites
_NARROW_BAND, _MANY = 5, 24  # with so many layers, wide bands would cover the picture several times
_MARGIN = 2  # pixels beyond the soft edge that may still hold a trace of it
_CORE = 0.05  # a layer with a smaller share of unmixed pixels takes its colours from all that show


class Draft(NamedTuple):
    """All arrays cover the `window`."""

    window: Window
    state: np.ndarray
    alpha: np.ndarray
    own: np.ndarray
    """RGB and roughness: the layer's colours, filled in where they are hidden or mixed."""
    beneath: np.ndarray
    """The same of the layers behind it, stacked."""
    offsets: np.ndarray
    """As `Fill.offsets`."""


def drafts(
    image: Image, owners: np.ndarray, outlines: Sequence[Sequence[np.ndarray]], inks: Sequence[np.ndarray], textured: bool
) -> list[Draft | None]:
    """From back to front, with the inks last; None for a layer that shows nowhere.

    `owners` numbers the layer that shows at each pixel from 1. `outlines` has each one's completed rings.
    """
    from scipy.ndimage import find_objects

    work = _Work(image, owners, _BAND if len(outlines) <= _MANY else _NARROW_BAND, textured)
    found: list[Draft | None] = [work.lift_ink(rgba) for rgba in reversed(inks)]
    for number, box in reversed(list(enumerate(find_objects(owners, len(outlines)), 1))):
        found.append(work.lift(number, box, outlines[number - 1]) if box else None)
    found.reverse()
    _stack([draft for draft in found if draft], owners.shape)
    return found


class _Work:
    """What the layers that have been lifted, from the front, leave to the next."""

    def __init__(self, image: Image, owners: np.ndarray, band: int, textured: bool) -> None:
        self.image = image
        self.owners = owners
        self.band = band
        self.textured = textured
        self.covered = np.zeros(owners.shape, bool)
        """The pixels that may hold some of a lifted layer."""
        self.plain = image.opaque.copy()
        """The pixels whose colours are those of surfaces, and not of ink or of the backdrop to transparency."""
        self.tucked = owners.copy()
        """As `owners`, but what borders on a lifted layer's soft edge goes on under it."""

    def lift_ink(self, rgba: np.ndarray) -> Draft:
        painted = rgba[..., 3] > 0
        reach = _grown(painted, _MARGIN + 1)
        self.covered |= reach
        self.plain &= ~_grown(painted)
        own = nearest(rgba, painted)
        own[..., 3] = 0
        window = slice(0, len(rgba)), slice(0, rgba.shape[1])
        offsets = np.zeros((*painted.shape, 2), np.int16)
        return Draft(window, reach * np.uint8(EDGE | INK), painted * np.uint8(255), own, np.empty_like(own), offsets)

    def lift(self, number: int, box: Window, rings: Sequence[np.ndarray]) -> Draft:
        """The layer that shows within `box`."""
        window = _widened([box, window_around(rings)[0]] if rings else [box], self.band + 2 * _MARGIN, self.owners.shape)
        rgb, plain, shown = (np.ascontiguousarray(array[window]) for array in (self.image.rgb, self.plain, self.owners))
        completed = fill(shown.shape, [ring - [window[1].start, window[0].start] for ring in rings])
        mask = (self.tucked[window] == number) | (completed & (shown > number))
        visible, behind = (shown == number) & plain, (shown > 0) & (shown < number) & plain
        unseen = _smoothed(mask | ((shown == 0) & _grown(mask)))
        alpha = cv2.convertScaleAbs(np.where(visible | behind, matte(rgb, visible, behind, self.band), unseen), alpha=255)
        reach = _grown(alpha > 0) | mask
        edge = reach & _grown(alpha < 255)
        own, offsets = _colours(rgb, visible, reach, edge, self.covered[window], unit_of(self.owners), self.textured)
        self.covered[window] |= reach & ((shown <= number) | edge)
        if behind.any():
            np.copyto(self.tucked[window], nearest(shown, behind), where=edge & (shown == number))
        return Draft(window, mask * np.uint8(SOLID) | edge * np.uint8(EDGE), alpha, own, np.empty_like(own), offsets)


def nearest(labels: np.ndarray, known: np.ndarray) -> np.ndarray:
    """At each pixel, the label of the nearest `known` one."""
    _, places = cv2.distanceTransformWithLabels((~known).view(np.uint8), cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)
    return labels[known][places - 1]


def _grown(mask: np.ndarray, pixels: int = _MARGIN) -> np.ndarray:
    return cv2.dilate(mask.view(np.uint8), None, iterations=pixels).view(bool)


def _smoothed(mask: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(mask.astype(np.float32), (3, 3), 0)


def _widened(windows: Sequence[Window], margin: int, shape: Sequence[int]) -> Window:
    rows, columns = (
        slice(max(min(part.start for part in parts) - margin, 0), min(max(part.stop for part in parts) + margin, side))
        for parts, side in zip(zip(*windows, strict=True), shape, strict=True)
    )
    return rows, columns


def _colours(
    rgb: np.ndarray, visible: np.ndarray, reach: np.ndarray, edge: np.ndarray, covered: np.ndarray, unit: float, textured: bool
) -> tuple[np.ndarray, np.ndarray]:
    """A layer's `own` and `offsets`, from the pixels that are mixed neither with what it hides nor with what hides it."""
    choices = (visible & ~edge & ~covered, visible & ~_grown(~visible, 1), visible)
    known = next((choice for choice in choices if choice.sum() > _CORE * visible.sum()), reach)
    contrast = cv2.morphologyEx(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), cv2.MORPH_GRADIENT, None)
    own = cv2.merge([rgb, contrast // 2])
    cv2.copyTo(cv2.convertScaleAbs(spread(own, known)), (~known).view(np.uint8), own)
    hidden = reach & ~known & covered
    if not (textured and _grown(~hidden).sum() < hidden.size):  # only a rim, for which the nearest colours do
        return own, np.zeros((*known.shape, 2), np.int16)
    own[..., :3], offsets = filled(np.ascontiguousarray(own[..., :3]), known, hidden, unit)
    return own, offsets


def _stack(back_to_front: Sequence[Draft], shape: Sequence[int]) -> None:
    """Fill in what lies beneath each. An edge with nothing beneath it is hard, or the stack would have a gap."""
    picture, backed = np.zeros((*shape, 4), np.uint8), np.zeros(shape, bool)
    for draft in back_to_front:
        window, bare = draft.window, ~backed[draft.window]
        draft.beneath[:] = np.where(bare[..., None], draft.own, picture[window])
        draft.state[bare] &= SOLID
        cover = draft.alpha * np.float32(1 / 255)
        picture[window] = cv2.blendLinear(draft.own, draft.beneath, cover, 1 - cover)
        backed[window] |= (draft.state & SOLID) > 0
