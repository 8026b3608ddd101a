"""Semi-global matching, in the variant where each path hears two neighbours (Facciolo, de Franchis and Meinhardt)."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.runtime.kernel import kernel, lean_kernel

from .energy import penalties
from .lanes import LANES, least, load, numbered, store
from .settings import Smoothness

_NEVER = 8000  # above any path's cost, yet safe to add to in 16 bits


def contrasts(rgb: np.ndarray) -> np.ndarray:
    """(2, rows + 1, columns + 1) float32: each pixel's difference in colour from the one on its left, and from the one above."""
    rows, columns = rgb.shape[:2]
    steps = np.zeros((2, rows + 1, columns + 1), np.float32)
    for plane in cv2.split(cv2.GaussianBlur(rgb.astype(np.float32), (3, 3), 0.5)):
        for axis, step in (1, steps[0, :rows, 1:columns]), (0, steps[1, 1:rows, :columns]):
            np.maximum(step, abs(np.diff(plane, axis=axis)), out=step)
    return steps


def aggregated(costs: np.ndarray, strength: np.ndarray, smoothness: Smoothness) -> np.ndarray:
    """int16 costs of each pixel's disparities, given its four quadrants and the `strength` of the links.

    Here and below, the number of disparities is a multiple of `LANES`.
    """
    steps, jumps = penalties(strength, smoothness)
    _, columns, count = costs.shape
    totals = np.zeros(costs.shape, np.int16)
    for upwards in (0, 1):
        paths, lows = np.full((2, columns + 1, count + 2), _NEVER, np.int16), np.zeros((2, columns + 1), np.int16)
        paths[..., 1:-1] = 0
        _sweep(costs, steps, jumps, float(smoothness.ground), upwards, paths, lows, totals)
    return totals


@lean_kernel
def _sweep(
    costs: np.ndarray,
    steps: np.ndarray,
    jumps: np.ndarray,
    ground: float,
    upwards: int,
    paths: np.ndarray,
    lows: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Add two quadrants. They advance in turn, since each pixel must wait for the one before it.

    `paths` and their `lows` hold, for each quadrant, this row so far and the rest of the last one.
    """
    rows, columns, count = costs.shape
    for i in range(rows):
        y = rows - 1 - i if upwards else i
        # The pixels' own costs are added in a pass of their own, which the processor can fetch ahead for.
        for x in range(columns):
            for d in range(0, count, LANES):
                store(totals, (y, x, d), load(totals, (y, x, d)) + load(costs, (y, x, d)) * 2)
        for j in range(columns):
            for back in range(2):
                x = columns - 1 - j if back else j
                low_a, low_b = lows[back, j], lows[back, j + 1]
                step_a, jump_a = steps[0, y, x + back], low_a + jumps[0, y, x + back]
                step_b, jump_b = steps[1, y + upwards, x], low_b + jumps[1, y + upwards, x]
                rising, falling = (step_b, np.int16(ground * step_b)) if upwards else (np.int16(ground * step_b), step_b)
                low = path = load(costs, (y, x, 0)) + _NEVER
                for d in range(0, count, LANES):
                    a = min(load(paths, (back, j, d)), load(paths, (back, j, d + 2))) + step_a
                    a = min(a, min(load(paths, (back, j, d + 1)), jump_a))
                    b = min(load(paths, (back, j + 1, d)) + rising, load(paths, (back, j + 1, d + 2)) + falling)
                    b = min(b, min(load(paths, (back, j + 1, d + 1)), jump_b))
                    if d:  # stored one step late, since this step read the last of what it overwrites
                        store(paths, (back, j + 1, d + 1 - LANES), path)
                    heard = (a + b - (low_a + low_b)) >> 1
                    path = heard + load(costs, (y, x, d))
                    store(totals, (y, x, d), load(totals, (y, x, d)) + heard)
                    low = min(low, path)
                store(paths, (back, j + 1, count + 1 - LANES), path)
                lows[back, j + 1] = least(low)


@kernel
def winners(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's cheapest index, refined by a parabola, and how much dearer the best distinct rival is."""
    rows, columns, count = totals.shape
    best, margin = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.float32)
    ramp = numbered(count)
    never = load(ramp, (0,)) * 0 + _NEVER
    for y in range(rows):
        for x in range(columns):
            lows = firsts = rivals = never
            for d in range(0, count, LANES):
                lows = min(lows, load(totals, (y, x, d)))
            low = least(lows)
            for d in range(0, count, LANES):
                firsts = min(firsts, min(load(totals, (y, x, d)) - low, 1) * _NEVER + load(ramp, (d,)))
            index = least(firsts)
            for d in range(0, count, LANES):
                near = min(abs(load(ramp, (d,)) - index) - 2, 0)
                rivals = min(rivals, max(load(totals, (y, x, d)), near * -_NEVER))
            before, after = totals[y, x, max(index - 1, 0)] - low, totals[y, x, min(index + 1, count - 1)] - low
            best[y, x] = index + (0.5 * (before - after) / max(before + after, 1) if 0 < index < count - 1 else 0.0)
            margin[y, x] = least(rivals) - low
    return best, margin
