"""From two views to dense disparity: check the pair, align it, match it, and fit the two-level model."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from imparse.document.depth import Alignment
from imparse.document.sketch import Sketch
from imparse.errors import InputError
from imparse.image import Image, resized
from imparse.stages.cues.stage import Cues

from ..contours.primitives import Primitives
from ..contours.segments import cut
from ..settings import DepthSettings
from .alignment import Misalignment, shrunk
from .belief import OnePhoto
from .enlarge import enlarged
from .exposure import equally_exposed
from .lanes import LANES
from .matching import match
from .surfaces import fill
from .survey import Survey, survey
from .swap import seems_swapped

_LARGEST = 1_200_000  # pixels at which the views are aligned, at most
_MOST_DISPARITIES = 1000

# Set between what true pairs and unrelated photos were seen to reach; see `_checked`.
_FEW = 0.3  # the share of the texture with a sure match
_NEEDED = {0.04: 0.92, 0.12: 0.78, _FEW: 0.6}  # under each such share, the resemblance that views need

# How these were set is not recorded.
_IDENTICAL = 0.999  # the resemblance of one picture given twice
_NO_SHIFT = 0.005  # and the sum of its lowest and highest disparity, as shares of the width
_OVERLAP = 0.25  # pixels by which a nearer pixel must pass another in the right view to hide it


@dataclass(frozen=True)
class Stereo:
    disparity: np.ndarray
    """float32 at the full size, like `confidence` (0 to 1) and `hidden` (bool: the right view does not show the pixel)."""
    confidence: np.ndarray
    hidden: np.ndarray
    primitives: Primitives
    """At the size of the match, with disparities that count from `lowest`."""
    matched: tuple[int, int]
    """That size, as width and height."""
    lowest: int
    alignment: Alignment
    warnings: list[str]


def from_stereo(
    image: Image,
    right: Image,
    cues: Cues,
    sketch: Sketch,
    settings: DepthSettings,
    rng: np.random.Generator,
    one_photo: OnePhoto | None,
) -> Stereo:
    full = image.frame.full
    if right.frame.full != full:
        raise InputError("the views differ in size: the left is {} x {}, the right {} x {}".format(*full, *right.frame.full))
    small = shrunk(image.rgb, _LARGEST)
    misalignment = Misalignment.between(small, resized(right.source, small.shape[1::-1]), rng)
    levelled = misalignment.undone(right.source) if misalignment else right.source
    overview = survey(small, resized(levelled, small.shape[1::-1]))
    warnings = _checked(overview)

    size, lowest, count = _search(image.frame.working, overview, settings.stereo.volume)
    left = image.rgb if size == image.frame.working else resized(image.source, size)
    views = equally_exposed(left, resized(levelled, size), overview.samples)
    matches = match(*views, lowest, count, settings.stereo)
    if settings.check_swap and overview.matched and seems_swapped(matches):
        raise InputError("the views seem swapped: give the left one as the input, or overrule this with --no-swap-check")
    segments = cut(sketch, np.divide(size, image.frame.working), size[0] * size[1])
    disparity, confidence, primitives = fill(matches, left, segments, cues, settings, rng, one_photo)
    confidence *= overview.matched is not None
    del matches

    disparity = enlarged(disparity + lowest, left, image.source, levelled)
    hidden, record = hidden_pixels(disparity), _record(misalignment, overview, max(full))
    return Stereo(disparity, resized(confidence, full) * ~hidden, hidden, primitives, size, lowest, record, warnings)


def _checked(overview: Survey) -> list[str]:
    """Refuse views of different scenes, and warn of doubtful ones.

    True pairs resemble each other by over 0.8, and have a sure match for over half of their texture unless they are noisy.
    A lamp in one view takes that down to 0.72 and 15%, or to what turned and zoomed copies reach: 0.76 and 9%.
    Unrelated photos reach 0.7, or more if they are blurred, but have sure matches for 2% at most.
    """
    if overview.matched is None:
        return ["the views have almost no texture to match, so the disparity is a guess"]
    doubtful = overview.matched < _FEW
    if overview.resemblance < next((needed for share, needed in _NEEDED.items() if overview.matched < share), 0):
        raise InputError("the views do not match: they show different scenes, or were not taken side by side")
    if overview.resemblance > _IDENTICAL and abs(overview.lowest + overview.highest) < _NO_SHIFT:
        return ["the views show no parallax: they seem to be the same picture"]
    return ["much of the left view has no sure match; see data/confidence.png"] if doubtful else []


def _search(working: tuple[int, int], overview: Survey, volume: float) -> tuple[tuple[int, int], int, int]:
    """The size to match at, so that the cost volume stays within its limit; the lowest disparity there, and their number."""
    span, (width, height) = overview.highest - overview.lowest, working
    zoom = min((volume * 1e6 / (width * height * max(span * width, 2 * LANES))) ** (1 / 3), _MOST_DISPARITIES / (span * width), 1)
    zoom = min(zoom, (volume * 1e6 / (width * height * 2 * LANES)) ** 0.5)
    width, height = max(round(width * zoom), 1), max(round(height * zoom), 1)
    count = LANES * math.ceil(span * width / LANES)
    return (width, height), round((overview.lowest + overview.highest) / 2 * width - count / 2), count


def hidden_pixels(disparity: np.ndarray) -> np.ndarray:
    """The left pixels that fall outside the right view, or behind a pixel to their right."""
    landing = np.arange(disparity.shape[1], dtype=np.float32) - disparity
    foremost = np.minimum.accumulate(landing[:, ::-1], axis=1)[:, ::-1]
    hidden = (landing < -0.5) | (landing > disparity.shape[1] - 0.5)
    hidden[:, :-1] |= foremost[:, 1:] < landing[:, :-1] - _OVERLAP
    return hidden


def _record(misalignment: Misalignment | None, overview: Survey, side: int) -> Alignment:
    offset, turn = misalignment.weights[:2].tolist() if misalignment else (0.0, 0.0)
    exposure = overview.samples.exposure
    return Alignment(
        vertical_offset=round(offset * side, 2), turn=round(math.degrees(math.atan(turn)), 3), exposure=round(exposure, 3)
    )
