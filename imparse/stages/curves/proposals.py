"""From the ridge cue to short, nearly straight pieces of axis."""

from __future__ import annotations

from itertools import pairwise

import cv2
import numpy as np

from imparse.geometry.neighbours import runs
from imparse.geometry.polylines import arc_lengths, key_points, smoothed
from imparse.geometry.rasters import at_points
from imparse.geometry.tracing import crests, trace

STATIONS = 6  # points on each piece, both ends included
_LONGEST = 16.0
_SHORTEST = 3.0
_CORNER = 1.6  # a crest is cut where it strays this far from a straight line
_AREA_PER_PIECE = 100  # caps the work on dense patterns


def propose_axes(ridge: np.ndarray, threshold: float) -> tuple[np.ndarray, float]:
    """(pieces, STATIONS, 2) points along the crests of the cue, and the share of the pieces that were too many to keep.

    Pieces that follow one another share an end point.
    """
    ridge = cv2.GaussianBlur(ridge, (0, 0), 0.7)
    mask, offsets = crests(ridge, threshold, 1.3)
    pixels, starts = trace(mask, ridge)
    points = pixels + at_points(offsets, pixels).astype(float)
    chains = [smoothed(points[first:last], 3) for first, last in pairwise(starts.tolist()) if last - first > _SHORTEST]
    if not chains:
        return np.empty((0, STATIONS, 2)), 0.0
    axes = _pieces(chains)
    strongest = np.argsort(-at_points(ridge, axes).sum(1), kind="stable")[: ridge.size // _AREA_PER_PIECE + 50]
    return axes[np.sort(strongest)], (len(axes) - len(strongest)) / max(len(axes), 1)


def _pieces(chains: list[np.ndarray]) -> np.ndarray:
    """Cut the chains at their corners, and what is still too long into equal parts."""
    points = np.concatenate(chains)
    along = arc_lengths(points)
    corners = np.flatnonzero(np.concatenate([key_points(chain, _CORNER) for chain in chains]))
    chain = runs(np.array([len(chain) for chain in chains]))[0][corners]
    lengths = np.diff(along[corners]) * (np.diff(chain) == 0)
    parts = np.ceil(lengths / _LONGEST).astype(np.int64) * (lengths >= _SHORTEST)
    span, part = runs(parts)
    places = along[corners[span], None] + (part[:, None] + np.linspace(0, 1, STATIONS)) * (lengths[span] / parts[span])[:, None]
    return np.stack([np.interp(places, along, axis) for axis in points.T], -1)
