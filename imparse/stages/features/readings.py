"""What our own small heads read from the trunk: stuff, flatness and nearness."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from imparse.runtime.networks import network
from imparse.runtime.store import path_of

from .stage import Trunk

SEMANTIC = slice(768, None)  # the trunk's layers 9 and 12
NAMELESS = "other"
_SMALLEST_PHOTO, _FEW_COLOURS, _FILLED = 24, 8, 0.93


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
    """Whether a few exact colours fill nearly all of it, as they do in no photo. No network is needed to see that."""
    if min(rgb.shape[:2]) < _SMALLEST_PHOTO:
        return True
    samples = rgb[:: len(rgb) // 150 + 1, :: rgb.shape[1] // 150 + 1].reshape(-1, 3) @ np.array([1 << 16, 1 << 8, 1])
    counts = np.sort(np.unique(samples, return_counts=True)[1])
    return bool(counts[-_FEW_COLOURS:].sum() > _FILLED * len(samples))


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
