"""Whether the left and the right view have changed places.

Negative disparities alone do not tell, since cropped views and converging cameras give them too. Occlusions do: what the
right camera cannot see lies just left of a nearer object, so that strip ends at an edge on its right. In a swapped pair the
edge is on its left.
"""

from __future__ import annotations

import cv2
import numpy as np

from .matching import Matches

# How these were set is not recorded.
_NARROWEST = 4  # pixels of an unmatched run that votes
_MISMATCH = 0.5  # the share of the rise by which its length may differ
_ABSTAINERS = 60  # added to the votes, so that a few count for little
_POSITIVE = 0.5  # pixels of disparity that are clearly above 0
_NEGATIVE = -1  # and clearly below
# The lean of the votes runs from -1 to 1. Shares are of the matched pixels.
_HARDLY_ANY = 0.03  # with fewer positive than this
_MOST = 0.5  # and more negative than this,
_ACQUITS = 0.1  # a pair is swapped unless it has this lean
_SOME = 0.1  # otherwise it takes this many negative ones
_CONVICTS = -0.2  # and a lean under this


def _votes(matches: Matches) -> np.ndarray:
    """For each unmatched run as long as the rise in disparity across it, 1 if the sharper edge is on its right, else -1."""
    changes = np.diff(matches.agreed.view(np.int8), axis=1, prepend=1, append=1)
    (y, first), (_, after) = np.nonzero(changes < 0), np.nonzero(changes > 0)
    inner = (first > 0) & (after < matches.agreed.shape[1]) & (after - first >= _NARROWEST)
    y, first, after = y[inner], first[inner], after[inner]
    rise = matches.disparity[y, after] - matches.disparity[y, first - 1]
    edges = cv2.dilate(matches.contrasts[0], np.ones((1, 3), np.uint8))
    return np.sign(edges[y, after] - edges[y, first])[abs(rise - (after - first)) < _MISMATCH * rise]


def seems_swapped(matches: Matches) -> bool:
    """Clear occlusions decide. Without them, a pair is swapped if nearly all its disparities are negative."""
    votes = _votes(matches)
    lean = votes.sum() / (len(votes) + _ABSTAINERS)
    found = matches.disparity[matches.agreed] + matches.lowest
    positive = (found > _POSITIVE).sum()
    negative = (found < _NEGATIVE).sum()
    if positive < _HARDLY_ANY * len(found) and negative > _MOST * len(found):
        return bool(lean < _ACQUITS)
    return bool(lean < _CONVICTS and negative > _SOME * len(found))
