"""From typed segments to the document's contours."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from imparse.document.depth import Contour

from .primitives import FRONT_LEFT, FRONT_RIGHT, KINDS, Primitives
from .segments import POINTS

_FRONTS: dict[int, Any] = {FRONT_LEFT: "left", FRONT_RIGHT: "right"}


def contours(primitives: Primitives, zoom: np.ndarray, in_unit: Callable[[np.ndarray], np.ndarray]) -> list[Contour]:
    """One contour for each run of segments of one kind, at the working size; `zoom` is what the segments were cut with."""
    segments, kinds, step = primitives.segments, np.maximum(primitives.types, 1), POINTS // 2
    points, depths = (segments.points[:, ::step] + 0.5) / zoom - 0.5, in_unit(primitives.disparity[:, ::step]).astype(float)
    starts = np.flatnonzero(np.diff(segments.strokes * len(KINDS) + kinds, prepend=-1, append=-1)).tolist()
    runs = sorted(pairwise(starts), key=lambda run: segments.strokes[run[0]])
    return [
        Contour(
            id=number,
            stroke=int(segments.strokes[first]),
            kind=KINDS[kinds[first]],
            points=np.concatenate([points[first, :1], points[first:last, 1:].reshape(-1, 2)]),
            depths=np.concatenate([depths[first, :1], depths[first:last, 1:].ravel()]).round(
                2 if abs(depths[first, 0]) > 1 else 4
            ),
            front=_FRONTS.get(kinds[first]),
        )
        for number, (first, last) in enumerate(runs, 1)
    ]
