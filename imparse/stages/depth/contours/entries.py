"""From typed segments to the document's contours."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from imparse.document.depth import Contour

from .dictionary import KINDS, ROLES
from .primitives import Primitives
from .segments import POINTS

_FRONTS: dict[int, str] = {2: "left", -2: "right"}  # by the difference of the wings' roles
_NAMES: list[Any] = list(zip(KINDS, map(_FRONTS.get, (ROLES[:, 0] - ROLES[:, 1]).tolist()), strict=True))
_ALIKE = np.array([_NAMES.index(name) for name in _NAMES])


def contours(primitives: Primitives, zoom: np.ndarray, in_unit: Callable[[np.ndarray], np.ndarray]) -> list[Contour]:
    """One contour for each run of segments of one kind, at the working size; `zoom` is what the segments were cut with."""
    segments = primitives.segments
    kinds = _ALIKE[primitives.types]
    step = POINTS // 2
    points = (segments.points[:, ::step] + 0.5) / zoom - 0.5
    depths = in_unit(primitives.disparity[:, ::step]).astype(float)
    starts = np.flatnonzero(np.diff(segments.strokes * len(KINDS) + kinds, prepend=-1, append=-1)).tolist()
    runs = sorted(pairwise(starts), key=lambda run: segments.strokes[run[0]])
    return [
        Contour(
            id=number,
            stroke=int(segments.strokes[first]),
            kind=_NAMES[kinds[first]][0],
            points=np.concatenate([points[first, :1], points[first:last, 1:].reshape(-1, 2)]),
            depths=np.concatenate([depths[first, :1], depths[first:last, 1:].ravel()]).round(
                2 if abs(depths[first, 0]) > 1 else 4
            ),
            front=_NAMES[kinds[first]][1],
        )
        for number, (first, last) in enumerate(runs, 1)
    ]
