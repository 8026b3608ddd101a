"""Whether the left and the right view have changed places.

Negative disparities alone do not tell, since cropped views and converging cameras give them too. Occlusions do: what the
right camera cannot see lies just left of a nearer object, so that strip ends at an edge on its right. In a swapped pair the
edge is on its left.
"""

from __future__ import annotations

import cv2
import numpy as np

from .matching import Matches


def _votes(matches: Matches) -> np.ndarray:
    """For each unmatched run as long as the rise in disparity across it, 1 if the sharper edge is on its right, else -1."""
    changes = np.diff(matches.agreed.view(np.int8), axis=1, prepend=1, append=1)
    (y, first), (_, after) = np.nonzero(changes < 0), np.nonzero(changes > 0)
    inner = (first > 0) & (after < matches.agreed.shape[1]) & (after - first >= 4)
    y, first, after = y[inner], first[inner], after[inner]
    rise = matches.disparity[y, after] - matches.disparity[y, first - 1]
    edges = cv2.dilate(matches.contrasts[0], np.ones((1, 3), np.uint8))
    return np.sign(edges[y, after] - edges[y, first])[abs(rise - (after - first)) < 0.5 * rise]


def seems_swapped(matches: Matches) -> bool:
    """Clear occlusions decide. Without them, a pair is swapped if nearly all its disparities are negative."""
    votes, found = _votes(matches), matches.disparity[matches.agreed] + matches.lowest
    lean = votes.sum() / (len(votes) + 60)
    if (found > 0.5).sum() < 0.03 * len(found) and (found < -1).sum() > 0.5 * len(found):
        return bool(lean < 0.1)
    return bool(lean < -0.2 and (found < -1).sum() > 0.1 * len(found))
