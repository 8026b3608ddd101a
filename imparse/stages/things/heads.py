"""Our heads on the pretrained features: one reads the whole scene, one outlines the subject, and one draws the mask in a box."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.networks import network
from imparse.stages.features.stage import Detections, Trunk

from .prompts import Prompt, Queries, encode

ABSENT = -8.0  # the log odds of a mask outside its window
EVERYWHERE = np.array([0.0, 0, 1, 1])  # the window of a mask over the whole image
_COLOUR_PIXELS = 512 * 384  # the size of the photos that the mask head was trained on
_SUBJECT_CELLS = 4  # along a patch's side
_LEVELS = ("kinships", "coarse_planes", "detail_planes", "middle_planes", "fine_planes")
_RIM = 0.02  # of the picture's side
_BATCH = 4  # boxes at a time, so that their planes stay in the processor's cache


def chance(log_odds: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(log_odds / 2)


@dataclass(frozen=True)
class Mask:
    window: np.ndarray
    """Left, top, right and bottom, as shares of the image."""
    log_odds: np.ndarray
    """A float32 grid, stretched over the window."""

    def on(self, shape: tuple[int, ...]) -> tuple[tuple[slice, slice], np.ndarray]:
        """The pixels of an image of this shape that the window holds, and the log odds at each."""
        size = np.array(shape[1::-1])
        start, end = self.window[:2] * size, self.window[2:] * size
        low = np.rint(start).astype(int).clip(0, size - 1)
        high = np.rint(end).astype(int).clip(low + 1, size)
        step = self.log_odds.shape[::-1] / (end - start)
        matrix = np.column_stack([np.diag(step), (low + 0.5 - start) * step - 0.5])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        values = cv2.warpAffine(self.log_odds, matrix, (high - low).tolist(), flags=flags, borderMode=cv2.BORDER_REPLICATE)
        return np.s_[low[1] : high[1], low[0] : high[0]], values

    def whole(self, shape: tuple[int, ...]) -> np.ndarray:
        place, values = self.on(shape)
        log_odds = np.full(shape[:2], ABSENT, np.float32)
        log_odds[place] = values
        return log_odds


def _to_the_frame(window: np.ndarray, log_odds: np.ndarray) -> Mask:
    """People who outline a thing stop short of the picture's frame, and the head has learned that from them."""
    side = len(log_odds)
    cells = (np.array([[_RIM], [1 - _RIM]]) - window[:2]) / (window[2:] - window[:2]) * side - 0.5
    (left, top), (right, bottom) = np.rint(cells).clip(0, side - 1).astype(int)
    inner = log_odds[np.ix_(np.arange(side).clip(top, bottom), np.arange(side).clip(left, right))]
    return Mask(window, np.maximum(log_odds, inner))


def _planes(rgb: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return np.ascontiguousarray(resized(rgb, size).transpose(2, 0, 1)[None], np.float32)


class Heads:
    """One image, read once, and ready to be asked about boxes."""

    def __init__(self, rgb: np.ndarray, trunk: Trunk, detections: Detections) -> None:
        self.trunk, self.queries = trunk, Queries(detections.chances, detections.boxes, detections.attention)
        features = {level: getattr(detections, level)[None] for level in ("memory", "middle", "fine")}
        features["patches"] = trunk.patches[None]
        thing, affinity, *levels = network("scene").run(None, features)
        rows, columns = thing.shape
        self.thing = chance(thing)
        """For each patch, the chance that it lies on one of COCO's kinds of thing."""
        self.affinity: np.ndarray = affinity.reshape(-1, rows, columns)
        """(patches, rows, columns): the log odds of the mask of the thing at each patch."""
        colours = _planes(rgb, (_SUBJECT_CELLS * columns, _SUBJECT_CELLS * rows))
        self.outline: np.ndarray = network("subject").run(None, features | {"whole": trunk.whole, "colours": colours})[0][0]
        """The log odds of the subject, on a finer grid."""
        self.subject = cv2.resize(chance(self.outline), (columns, rows), interpolation=cv2.INTER_AREA)
        """Its share of each patch."""
        zoom = min((_COLOUR_PIXELS / rgb[..., 0].size) ** 0.5, 1)
        self._levels = dict(zip(_LEVELS, levels, strict=True))
        self._levels["colours"] = _planes(rgb, (max(round(rgb.shape[1] * zoom), 1), max(round(rgb.shape[0] * zoom), 1)))

    def masks(self, prompts: Sequence[Prompt]) -> tuple[list[Mask], list[float]]:
        """The mask for each prompt, and the log odds of its expected IoU."""
        masks: list[Mask] = []
        qualities: list[float] = []
        told = encode(prompts, self.queries, self.thing.shape) if prompts else {}
        for start in range(0, len(prompts), _BATCH):
            batch = {name: values[start : start + _BATCH] for name, values in told.items()}
            grids, judged = network("masks").run(None, self._levels | batch)
            masks += map(_to_the_frame, batch["windows"], grids)
            qualities += judged.tolist()
        return masks, qualities
