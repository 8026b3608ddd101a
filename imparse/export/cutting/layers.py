"""A document's layers, and its subject, as full-size pixels."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from imparse.image import Image, resized
from imparse.pipeline.view import View
from imparse.stages.layers.cutouts import Window

from .drafts import Draft, drafts, nearest
from .inks import Ink, inks
from .peeling import Peeling
from .plan import sheets, subject_regions

_MOSTLY = 0.8  # of an image's pixels opaque, or of a layer's under ink


class Layer(NamedTuple):
    name: str
    window: Window
    rgba: np.ndarray

    def png(self, shape: Sequence[int] | None = None) -> bytes:
        """Of its window, or of a whole canvas with so many rows and columns."""
        pixels = cv2.cvtColor(self.rgba, cv2.COLOR_RGBA2BGRA)
        if shape and pixels.shape[:2] != tuple(shape):
            canvas = np.zeros((*shape, 4), np.uint8)
            canvas[self.window] = pixels
            pixels = canvas
        return cv2.imencode(".png", pixels)[1].tobytes()


class Stack:
    """The layers from front to back, each cut when it is asked for, so that only one is held at full size."""

    def __init__(self, view: View) -> None:
        planned, self._image = sheets(view.document), view.image
        visible, working = view.seen_surfaces(), {surface.id: surface for surface in view.part("layers").surfaces}
        numbers = np.zeros(max(working) + 1, np.int32)
        for number, sheet in enumerate(planned, 1):
            numbers[[surface.id for surface in sheet.surfaces]] = number
        lifted = inks(view, visible)
        if count := view.document.settings.get("layers", {}).get("count"):
            lifted = lifted[max(len(planned) + len(lifted) - count, 0) :]
        owners = _gapless(_without_inked(numbers[visible], lifted), view.image)
        outlines = [[ring for surface in sheet.surfaces for ring in working[surface.id].outline] for sheet in planned]
        if view.image.opaque.mean() > _MOSTLY:  # a sticker or a sprite has no backdrop to fill the frame with
            outlines[0] = [_frame(owners.shape)]
        names = [sheet.name for sheet in planned] + [ink.name for ink in lifted]
        made = drafts(view.image, owners, outlines, [ink.rgba for ink in lifted], textured=True)
        self._drafts: list[tuple[str, Draft]] = [(name, draft) for name, draft in zip(names, made, strict=True) if draft]

    def __len__(self) -> int:
        return len(self._drafts)

    def __iter__(self) -> Iterator[Layer]:
        peeling = Peeling(self._image)
        return (Layer(name, *peeling.take(draft)) for name, draft in reversed(self._drafts))


def subject(view: View) -> Layer:
    """What shows of the subject, with nothing made up."""
    regions = view.region_labels()
    owners = _gapless((regions > 0) + np.isin(regions, subject_regions(view.document)).astype(np.int32), view.image)
    _, front = drafts(view.image, owners, [[_frame(owners.shape)], []], [], textured=False)
    if front is None:
        return Layer("subject", (slice(0, 1), slice(0, 1)), np.zeros((1, 1, 4), np.uint8))
    return Layer("subject", *Peeling(view.image).take(front))


def _frame(shape: Sequence[int]) -> np.ndarray:
    return np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * shape[::-1] - 0.5


def _without_inked(owners: np.ndarray, lifted: Sequence[Ink]) -> np.ndarray:
    """A surface that is just a letter or a line goes with its ink, and needs no layer."""
    if not lifted:
        return owners
    inked = cv2.dilate(np.max([ink.rgba[..., 3] for ink in lifted], 0), None, iterations=2) > 0
    areas = np.bincount(owners.ravel())
    gone = np.bincount(owners[inked], minlength=len(areas)) > _MOSTLY * areas
    gone[:2] = False
    return np.where(gone[owners], 0, owners)


def _gapless(owners: np.ndarray, image: Image) -> np.ndarray:
    """Every pixel that is not wholly transparent gets an owner, the nearest if it has none."""
    if owners.all():
        return owners
    owners = nearest(owners, owners > 0) if owners.any() else np.ones_like(owners)
    if image.rgba is None:
        return owners
    present = resized((image.rgba[..., 3] > 0).astype(np.float32), image.frame.working) > 0
    return owners * present
