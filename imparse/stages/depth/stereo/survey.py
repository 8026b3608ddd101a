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
_CLEAR = 120  # the margin of a sure match
_ROUGH = StereoSettings(descriptor="census", calm=0, colour=0, floor=0, smoothness=Smoothness(step=40, jump=180, ground=1))


@dataclass(frozen=True)
class Survey:
    lowest: float
    highest: float
    """With `lowest`, the disparities to search, as shares of the width."""
    resemblance: float
    """The correlation of the views' texture once they are matched."""
    matched: float | None
    """The share of that texture whose match is sure. None if neither view has any."""
    samples: Samples


def survey(left: np.ndarray, right: np.ndarray) -> Survey:
    left, right = shrunk(left, _AREA), shrunk(right, _AREA)
    width = left.shape[1]
    reach = min(16 * round(_REACH * width / 16), 128) or 8
    matches = match(left, right, -reach, 2 * reach, _ROUGH)
    columns, inside = partners(matches.disparity - reach)
    ours, theirs = texture(left), texture(right)
    textured = max(int((cv2.blur(view**2, (5, 5)) > 0.1).sum()) for view in (ours, theirs))
    ours, theirs = ours * inside, np.take_along_axis(theirs, columns, 1) * inside
    alike = cv2.blur(2 * ours * theirs, (5, 5)) > 0.7 * cv2.blur(ours**2 + theirs**2, (5, 5)) + 0.05
    sure = without_speckles(matches.disparity, matches.agreed & alike & (matches.margin > _CLEAR), _SPECKLE)
    found = matches.disparity[sure] - reach if sure.any() else np.zeros(1)
    y, x, slack = np.nonzero(sure)[0], columns[sure], 1.5 + 0.1 * float(np.ptp(found))
    return Survey(
        (float(found.min()) - slack) / width,
        (float(found.max()) + slack) / width,
        float((ours * theirs).sum() / np.sqrt((ours**2).sum() * (theirs**2).sum() + 1e-6)),
        len(x) / textured if textured > max(0.005 * ours.size, 4 * _SPECKLE) else None,
        Samples(left[sure], right[y, x], (np.stack([x, y], 1) + 0.5) / [width, len(left)]),
    )
