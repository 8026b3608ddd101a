"""The search with strokes and patches alone: scan the pyramid, and let each peak climb."""

from __future__ import annotations

import numpy as np

from .clutter import is_traced
from .energy import Evidence, climb, ratios
from .matches import Match, Sought
from .poses import SCALE
from .scanning import Pyramid, scan, scanned_poses, strongest

_TURN_STEP = 18  # degrees, at most, between scanned turns; strokes turn by 15 themselves
_SMALL_SHARE = 0.11  # of the image's size: smaller objects are sought only if the examples were about as small
SMALL_EXAMPLE = 0.62
_LEAST_SIZE = 12  # pixels
MOST_PIXELS = 3e6
"""Of the finest level."""
_MOST_PEAKS = 3000
_PEAK = 0.9  # of the threshold, which a peak must reach; the coarse scan flatters it
_START = 0.65  # and which it must reach with its parts in place, to be worth a climb


def levels_of(sought: Sought, shape: tuple[int, ...], smallest: float) -> range:
    """From the smallest size that is sought to the one at which the object fills the image."""
    side = (shape[0] * shape[1]) ** 0.5
    smallest = smallest or min(_SMALL_SHARE * side, SMALL_EXAMPLE * sought.template.example_size)
    finest = max(max(smallest, _LEAST_SIZE) / sought.model.size, side / MOST_PIXELS**0.5)
    fitting = min(max(shape[:2]) / max(sought.model.alternative.size), side / sought.model.size)
    return range(Pyramid.level(finest), Pyramid.level(1.1 * fitting) + 1)


def classical_matches(sought: Sought, levels: range, pyramid: Pyramid) -> list[Match]:
    """Those that count without the trunk. They have not competed yet."""
    model, threshold = sought.model, sought.classical_threshold
    if not len(model.classical.weight):
        return []
    peaks = []
    for level in levels:
        scale = Pyramid.scale(level)
        poses = scanned_poses(scale, sought.template.turn, _TURN_STEP)
        peaks.append(scan(model.classical, pyramid.coarse(level), poses, model.size * scale / 4, _PEAK * threshold))
    starts = strongest(peaks, model.size, _MOST_PEAKS)[0]
    matches: list[Match] = []
    for level in levels:
        own = starts[abs(starts[:, SCALE] - np.log(Pyramid.scale(level))) < 1e-6]
        maps, strokes = pyramid.at(level)
        own = own[ratios(model, Evidence(maps), own) > _START * threshold]
        if len(own):
            poses, found = climb(model, Evidence(maps), own)
            matches += [Match(sought, pose, Evidence(maps), strokes, ratio) for pose, ratio in zip(poses, found, strict=True)]
    return [match for match in matches if match.ratio > threshold and is_traced(match, pyramid.rgb.shape)]
