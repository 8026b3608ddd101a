"""Our two heads on the pretrained features: one reads the whole scene, and the other draws the mask in a box."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.networks import network
from imparse.stages.features.stage import Detections, Trunk

from .boxes import windows_around

ABSENT = -8.0  # the log odds of a mask outside its window
NO_QUERY = -1
_COLOUR_PIXELS = 512 * 384  # the size of the photos that the mask head was trained on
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


class Heads:
    """One image, read once, and ready to be asked about boxes."""

    def __init__(self, rgb: np.ndarray, trunk: Trunk, detections: Detections) -> None:
        self.trunk, self.detections = trunk, detections
        features = {level: getattr(detections, level)[None] for level in ("memory", "middle", "fine")}
        coarse, middle, fine, maps, affinity = network("scene").run(
            None, features | {"patches": trunk.patches[None], "whole": trunk.whole}
        )
        self.thing, self.subject = chance(maps[0])
        """For each patch, the chance that it lies on one of COCO's kinds of thing, and on the subject."""
        self.affinity: np.ndarray = affinity.reshape(-1, *self.thing.shape)
        """(patches, rows, columns): the log odds of the mask of the thing at each patch."""
        zoom = min((_COLOUR_PIXELS / rgb[..., 0].size) ** 0.5, 1)
        small = resized(rgb, (max(round(rgb.shape[1] * zoom), 1), max(round(rgb.shape[0] * zoom), 1)))
        colours = np.ascontiguousarray(small.transpose(2, 0, 1)[None], np.float32)
        self._planes = {"coarse": coarse, "middle": middle, "fine": fine, "colours": colours}

    def masks(self, boxes: np.ndarray, queries: np.ndarray) -> tuple[list[Mask], np.ndarray]:
        """The mask in each box, and the log odds of its expected IoU. `queries` are the detector's, or `NO_QUERY`."""
        windows, used = windows_around(boxes), (queries != NO_QUERY).astype(np.float32)
        attention = self.detections.attention[queries] * (self.detections.attention[0, 0].size * used)[:, None, None, None]
        prompts = {"windows": windows, "attention": attention, "kinds": self.detections.chances[queries] * used[:, None]}
        masks: list[Mask] = []
        qualities: list[float] = []
        for start in range(0, len(boxes), _BATCH):
            batch = {name: values[start : start + _BATCH] for name, values in prompts.items()}
            grids, judged = network("masks").run(None, self._planes | batch)
            masks += map(_to_the_frame, batch["windows"], grids)
            qualities += judged.tolist()
        return masks, np.array(qualities)
