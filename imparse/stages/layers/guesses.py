"""What a thing in a photo hides behind others: the shape prior says where it goes on, and elastica draw the outline."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.geometry.borders import outlines
from imparse.geometry.elastica import elastica_along, wrapped
from imparse.geometry.polylines import resampled
from imparse.geometry.rasters import at_points, fill

from .prior import CELLS, hidden_chances

# Set by eye on training photos. A cell is one of the prior's.
_LIKELY, _SURE = 0.5, 0.75  # a hidden part is all that is likely, if it is sure somewhere
_THINNEST = 1.0  # cells: the least radius of a hidden part. Thinner ones only blur the border
_REACH = 0.5  # of the longest visible piece: how far from what shows a thing may go on
_SMALLEST_CELL = 1.5  # pixels
_POCKET = 20  # square cells; a smaller gap in a thing, which nothing but the cover shows in, is filled
_TOLERANCE = 1.0  # cells by which an elastica may stray from the prior's outline
_SMOOTH = 0.7  # radians; an outline that turns more where it vanishes has a corner there
_STEPS = 3  # points of a ring in each cell


def guess_hidden(shown: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """The pixels of the `cover` behind which a thing goes on. Both are masks of the prior's window."""
    cell = max(shown.size**0.5 / CELLS, _SMALLEST_CELL)
    chances = hidden_chances(shown, cover) * _within_reach(shown)
    likely = (chances > _LIKELY).view(np.uint8)
    count, parts = cv2.connectedComponents(likely)
    thick = cv2.distanceTransform(likely, cv2.DIST_L2, 3) >= _THINNEST * cell
    bridging = _bridges(shown, parts, count)
    sure, ample = (np.bincount(parts[mask], minlength=count) > 0 for mask in (chances > _SURE, thick))
    hidden = (sure & (ample | bridging))[parts]
    if not hidden.any():
        return hidden
    hidden |= _pockets(shown | hidden, cover, _POCKET * cell**2)
    loose = cv2.distanceTransform((~hidden).view(np.uint8), cv2.DIST_L2, 3) < cell
    loose[[0, -1]] = loose[:, [0, -1]] = False
    rings = [_finished(ring, loose, cell) for ring in outlines((shown | hidden).view(np.uint8))[1]]
    return fill(shown.shape, rings) & cover & (loose | hidden)


def _within_reach(shown: np.ndarray) -> np.ndarray:
    """Small pieces that lie far apart have a wide window, which must not make their hidden parts large."""
    boxes = cv2.connectedComponentsWithStats(shown.view(np.uint8))[2][1:]
    longest = boxes[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max()
    return cv2.distanceTransform((~shown).view(np.uint8), cv2.DIST_L2, 5) <= _REACH * longest


def _bridges(shown: np.ndarray, parts: np.ndarray, count: int) -> np.ndarray:
    """Which parts lie between two visible pieces, as behind a pole."""
    pieces = cv2.connectedComponents(shown.view(np.uint8))[1].astype(np.float32)
    beside = cv2.dilate(pieces, None).astype(np.int64)
    touching = (parts > 0) & (beside > 0)
    return np.bincount(np.unique(beside[touching] * count + parts[touching]) % count, minlength=count) > 1


def _pockets(whole: np.ndarray, cover: np.ndarray, most: float) -> np.ndarray:
    count, gaps = cv2.connectedComponents((~whole).view(np.uint8))
    small = np.bincount(gaps.ravel(), minlength=count) < most
    return (small & (np.bincount(gaps[~cover], minlength=count) == 0))[gaps]


def _finished(ring: np.ndarray, loose: np.ndarray, cell: float) -> np.ndarray:
    """The ring, with elastica for its stretches over `loose` pixels."""
    points = resampled(np.vstack([ring, ring[:1]]), cell / _STEPS)[:-1]
    free = at_points(loose, points)
    if free.all() or not free.any():
        return ring
    first = int(free.argmin())
    points, free = np.roll(points, -first, 0), np.roll(free, -first)
    places = points @ [1, 1j]
    behind, ahead = places - np.roll(places, _STEPS), np.roll(places, -_STEPS) - places
    parts, done = [], 0
    for start, stop in np.flatnonzero(np.diff(np.r_[free, False])).reshape(-1, 2).tolist():
        if stop - start > _STEPS:
            headings = np.angle(behind + ahead)[start : stop + 1]
            headings[0] = _carried_on(behind[start], ahead[start])
            headings[-1] = _carried_on(ahead[stop], behind[stop])
            parts += [points[done:start], elastica_along(points[start : stop + 1], headings, _TOLERANCE * cell)]
            done = stop + 1
    return np.concatenate([*parts, points[done:]])


def _carried_on(seen: complex, guessed: complex) -> float:
    """The heading of the visible contour, unless the hidden one leaves it at a corner."""
    heading, other = float(np.angle(seen)), float(np.angle(guessed))
    return heading if abs(wrapped(other - heading)) < _SMOOTH else other
