"""A first look at small copies of the views: the range of disparities, the exposure, and whether they are a pair at all."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from .alignment import shrunk, texture
from .exposure import Samples
from .matching import match, partners, without_speckles
from .settings import Smoothness, StereoSettings

_AREA = 18_000
_REACH = 0.35  # of the width: the largest disparity looked for, in either direction
_SPECKLE = 14  # pixels of one surface that make its disparity count
_ROUGH = StereoSettings(descriptor="census", colour=0, smoothness=Smoothness(step=40, jump=180, ground=1))


@dataclass(frozen=True)
class Survey:
    lowest: float
    highest: float
    """With `lowest`, the disparities to search, as shares of the width."""
    resemblance: float | None
    """The correlation of the views' texture once they are matched. None if neither has any."""
    samples: Samples


def survey(left: np.ndarray, right: np.ndarray) -> Survey:
    left, right = shrunk(left, _AREA), shrunk(right, _AREA)
    width = left.shape[1]
    reach = min(16 * round(_REACH * width / 16), 128) or 8
    matches = match(left, right, -reach, 2 * reach, _ROUGH)
    disparity = matches.disparity - reach
    columns, inside = partners(disparity)
    ours, theirs = texture(left), texture(right)
    textured = max((abs(view) > 0.5).mean() for view in (ours, theirs)) > 0.01
    ours, theirs = ours * inside, np.take_along_axis(theirs, columns, 1) * inside
    alike = cv2.blur(2 * ours * theirs, (5, 5)) > 0.7 * cv2.blur(ours**2 + theirs**2, (5, 5)) + 0.05
    resemblance = float((ours * theirs).sum() / np.sqrt((ours**2).sum() * (theirs**2).sum() + 1e-6))
    sure = without_speckles(matches.disparity, matches.agreed & alike & (matches.margin > 120), _SPECKLE)
    found = disparity[sure] if sure.any() else np.zeros(1)
    y, x = np.nonzero(sure)[0], columns[sure]
    slack = 1.5 + 0.1 * float(np.ptp(found))
    return Survey(
        (float(found.min()) - slack) / width,
        (float(found.max()) + slack) / width,
        resemblance if textured else None,
        Samples(left[sure], right[y, x], (np.stack([x, y], 1) + 0.5) / [width, len(left)]),
    )
