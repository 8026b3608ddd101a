"""The subject's outline, as masks of its own and as a finer edge for the masks that agree with it."""

from __future__ import annotations

import cv2
import numpy as np

from .heads import ABSENT, EVERYWHERE, Mask, chance

_LEAST_CELLS, _MOST_PIECES, _MARGIN = 16, 40, 3  # cells of the outline's grid
# Chosen on the photos that were kept aside.
_SAME = 0.85  # IoU
_SAY = 0.7  # the outline's share in the log odds
_SUREST = 6.0


def pieces(outline: np.ndarray) -> list[Mask]:
    """One for each separate piece of the subject, the largest first."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats((outline > 0).view(np.uint8))
    size, areas, masks = np.array(outline.shape[::-1]), stats[1:, cv2.CC_STAT_AREA], []
    for index in np.argsort(-areas, kind="stable")[: min((areas > _LEAST_CELLS).sum(), _MOST_PIECES)] + 1:
        low = (stats[index, :2] - _MARGIN).clip(0)
        high = np.minimum(stats[index, :2] + stats[index, 2:4] + _MARGIN, size)
        place = np.s_[low[1] : high[1], low[0] : high[0]]
        log_odds = np.where(np.isin(labels[place], (0, index)), outline[place], np.float32(ABSENT))
        masks.append(Mask(np.r_[low, high] / np.tile(size, 2), log_odds))
    return masks


def quality(mask: Mask) -> float:
    """The log odds of the IoU that a mask expects of itself."""
    chances, inside = chance(mask.log_odds), mask.log_odds > 0
    met = chances[inside].sum()
    return float(np.log((met + 1) / (inside.sum() + chances.sum() - 2 * met + 1)))


def sharpened(mask: Mask, subject: list[np.ndarray]) -> Mask:
    """A mask that is much the same as a piece of the subject takes on its outline, which is finer and learned from exact masks.

    The pieces' log odds are stretched over the image.
    """
    own = mask.whole(subject[0].shape).clip(-_SUREST, _SUREST) if subject else mask.log_odds
    for piece in subject:
        if ((own > 0) & (piece > 0)).sum() > _SAME * ((own > 0) | (piece > 0)).sum():
            return Mask(EVERYWHERE, (1 - _SAY) * own + _SAY * piece.clip(-_SUREST, _SUREST))
    return mask
