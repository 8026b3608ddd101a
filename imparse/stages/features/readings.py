"""What our own small heads read from the trunk: stuff, flatness and nearness."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imparse.runtime.networks import network
from imparse.runtime.store import path_of

from .stage import Trunk

SEMANTIC = slice(768, None)  # the trunk's layers 9 and 12
NAMELESS = "other"
_SMALLEST_PHOTO, _FEW_COLOURS, _FILLED = 24, 8, 0.93
_PANELLED, _PANELS = 0.45, 3  # a screen that shows photos; a framed photo on white has only two colours
_RULE, _CONTRAST = 0.2, 5  # a line's least share of the picture's side, and its least step in levels
_CODE = np.array([1 << 16, 1 << 8, 1])


@cache
def _kinds() -> dict[str, np.ndarray]:
    with np.load(path_of("kinds")) as stored:
        return dict(stored)


def stuff_names() -> list[str]:
    return _kinds()["names"].tolist()


def stuff_chances(patches: np.ndarray) -> np.ndarray:
    """(rows, columns, names): what each patch shows, if it shows no thing."""
    weights = _kinds()["stuff"]
    logits = patches[..., SEMANTIC] @ weights[:-1] + weights[-1]
    odds = np.exp(logits - logits.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


def is_plainly_flat(rgb: np.ndarray) -> bool:
    """Whether a few exact colours fill nearly all of it, or half of it in ruled panels, as in no photo. That needs no network."""
    if min(rgb.shape[:2]) < _SMALLEST_PHOTO:
        return True
    samples = rgb[:: len(rgb) // 150 + 1, :: rgb.shape[1] // 150 + 1].astype(np.int32)
    counts = np.sort(np.unique(samples @ _CODE, return_counts=True)[1])
    filled = counts[-_FEW_COLOURS:].sum() / counts.sum()
    return bool(filled > _FILLED or (filled > _PANELLED and len(_ruled(samples) | _ruled(samples.swapaxes(0, 1))) >= _PANELS))


def _ruled(samples: np.ndarray) -> set[int]:
    """The exact colours that meet each other along long level lines."""
    codes, run = samples @ _CODE, np.ones((1, max(int(_RULE * samples.shape[1]), 3)), np.uint8)
    even = codes[:, 1:] == codes[:, :-1]
    steps = even[1:] & even[:-1] & (abs(samples[1:, 1:] - samples[:-1, 1:]).max(2) >= _CONTRAST)
    rules = cv2.erode(np.ascontiguousarray(steps, np.uint8), run, borderValue=0) > 0
    return {*codes[1:, 1:][rules].tolist(), *codes[:-1, 1:][rules].tolist()}


def flatness(trunk: Trunk) -> float:
    """The log odds that this is flat art, a page, a screen or a micrograph, and not a photo of a scene."""
    weights = _kinds()["flat"][:, 0]
    return float(trunk.whole @ weights[:-1] + weights[-1])


class Nearness(NamedTuple):
    """Float32 maps with two cells to a patch, stretched over the image."""

    log_disparity: np.ndarray
    """Known only up to a constant."""
    relief: np.ndarray
    """Across a border, its rise is the log odds that the higher side lies in front."""


def read_nearness(trunk: Trunk) -> Nearness:
    return Nearness(*network("nearness").run(None, {"patches": trunk.patches[None], "whole": trunk.whole})[0][0])
