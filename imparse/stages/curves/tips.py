"""Where curves end, to a fraction of a pixel."""

from __future__ import annotations

import numpy as np

from imparse.image import Image

from .ribbons import SPACING, Ribbon
from .sections import frame_distance, norm, normal, sections, unit

_ALONG = np.arange(-9, 28.1, 0.5)  # samples on the tangent, outwards from an anchor near the end
_LOOSE = 2  # the last points of a proposal hook to either side, so they are replaced


def with_tips(image: Image, ribbons: list[Ribbon]) -> list[Ribbon]:
    """Continue or cut each curve along its tangent to where half its contrast is gone, or to the frame.

    The medial axis stops half a width short of that, at the centre of a round cap.
    """
    chosen = [i for i, ribbon in enumerate(ribbons) if len(ribbon.points) >= 2 * _LOOSE + 4 and not ribbon.closed]
    if not chosen:
        return ribbons
    picks = np.array([[_LOOSE, _LOOSE + 3], [-1 - _LOOSE, -4 - _LOOSE]])
    anchors, behind = np.concatenate([ribbons[i].points[picks] for i in chosen]).transpose(1, 0, 2)
    widths = np.concatenate([ribbons[i].widths[picks[:, 1]] for i in chosen])
    outward = unit(anchors - behind)
    reaches = _reaches(image, anchors, outward, widths)
    tips = (anchors + outward * reaches[:, None]).clip(0, np.array(image.shape[::-1]) - 1)
    result = list(ribbons)
    for i, ends, reach in zip(chosen, tips.reshape(-1, 2, 2), reaches.reshape(-1, 2), strict=True):
        first, last = (_LOOSE + int(max(1.5 - r / SPACING, 0)) for r in reach)
        kept = np.arange(first, len(ribbons[i].points) - last)
        if len(kept) > 1:
            points = np.concatenate([ends[:1], ribbons[i].points[kept], ends[1:]])
            result[i] = ribbons[i]._replace(points=points, widths=ribbons[i].widths[[kept[0], *kept, kept[-1]]])
    return result


def _reaches(image: Image, anchors: np.ndarray, outward: np.ndarray, widths: np.ndarray) -> np.ndarray:
    """How far beyond each anchor the axis ends."""
    lanes = anchors[:, None] + normal(outward)[:, None] * ((widths / 2 + 2.5)[:, None] * np.array([-1, 0, 1]))[..., None]
    lanes += outward[:, None] * _ALONG.mean()
    left, body, right = sections(image.opponent, lanes, outward[:, None] / 2, len(_ALONG)).transpose(1, 0, 2, 3)
    relief = body - (left + right) / 2
    usual = relief[:, :, (_ALONG > -9) & (_ALONG < -1)].mean(2)
    level = (unit(usual)[:, None] @ relief)[:, 0] / (norm(usual)[:, None] + 1e-6)
    places = anchors[:, None] + outward[:, None] * _ALONG[:, None]
    outside = (frame_distance(places, image.shape) < 0) & (_ALONG > 0)
    gone = ((level < 0.5) & (_ALONG > -2)) | outside
    gone &= np.maximum(2 * widths, 12)[:, None] >= _ALONG  # the cue of a wide curve fades sooner before its tip
    stop, ends = gone.argmax(1).clip(1), np.arange(len(anchors))
    before, after = level[ends, stop - 1], level[ends, stop]
    faded = _ALONG[stop - 1] + 0.5 * ((before - 0.5) / (before - after).clip(1e-6)).clip(0, 1) - 0.45 * widths
    return np.where(gone.any(1), np.where(outside[ends, stop], _ALONG[stop - 1], faded), _LOOSE * SPACING)
