"""A first look at small copies of the views: the range of disparities, the exposure, and whether they are a pair at all."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from .alignment import shrunk, texture
from .exposure import Samples
from .matching import match, partners, without_speckles
from .settings import Smoothness, StereoSettings

# How these were set is not recorded.
_AREA = 18_000
_REACH = 0.35  # of the width: the largest disparity looked for, in either direction
_SPECKLE = 14  # pixels of one surface that make its disparity count
_CLEAR = 120  # the margin of a sure match
_TEXTURED = 0.1  # the mean square of the texture, over 5 x 5 pixels, above which there is any
_ALIKE = 0.7  # the correlation there of a sure match
_FAINT = 0.05  # added to what it needs, so that blank places are not sure
_BLANK = 0.005  # the share of textured pixels under which a view has nothing to match
_SLACK = 1.5  # pixels by which the range of the sure matches is widened each way
_SLACK_SHARE = 0.1  # and the share of that range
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
    textured = max(int((cv2.blur(view**2, (5, 5)) > _TEXTURED).sum()) for view in (ours, theirs))
    ours, theirs = ours * inside, np.take_along_axis(theirs, columns, 1) * inside
    alike = cv2.blur(2 * ours * theirs, (5, 5)) > _ALIKE * cv2.blur(ours**2 + theirs**2, (5, 5)) + _FAINT
    sure = without_speckles(matches.disparity, matches.agreed & alike & (matches.margin > _CLEAR), _SPECKLE)
    found = matches.disparity[sure] - reach if sure.any() else np.zeros(1)
    slack = _SLACK + _SLACK_SHARE * float(np.ptp(found))
    y, x = np.nonzero(sure)[0], columns[sure]
    return Survey(
        lowest=(float(found.min()) - slack) / width,
        highest=(float(found.max()) + slack) / width,
        resemblance=float((ours * theirs).sum() / np.sqrt((ours**2).sum() * (theirs**2).sum() + 1e-6)),
        matched=len(x) / textured if textured > max(_BLANK * ours.size, 4 * _SPECKLE) else None,
        samples=Samples(left[sure], right[y, x], (np.stack([x, y], 1) + 0.5) / [width, len(left)]),
    )
