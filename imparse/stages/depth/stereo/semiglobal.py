"""Semi-global matching, in the variant where each path hears two neighbours (Facciolo, de Franchis and Meinhardt)."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.kernel import kernel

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


def links(contrast: np.ndarray, smoothness: Smoothness) -> np.ndarray:
    """How firmly neighbours hold together, up to 1."""
    return smoothness.floor + (1 - smoothness.floor) * np.exp(contrast / -smoothness.contrast)


def aggregated(costs: np.ndarray, strength: np.ndarray, smoothness: Smoothness) -> np.ndarray:
    """int16 costs of each pixel's disparities, given its four quadrants and the `strength` of the links."""
    steps, jumps = (smoothness.step * np.sqrt(strength)).astype(np.int16), (smoothness.jump * strength).astype(np.int16)
    totals = np.zeros(costs.shape, np.int16)
    for upwards in (0, 1):
        for leftwards in (0, 1):
            _sweep(costs, steps, jumps, float(smoothness.ground), upwards, leftwards, totals)
    return totals


@kernel
def _sweep(
    costs: np.ndarray, steps: np.ndarray, jumps: np.ndarray, ground: float, upwards: int, leftwards: int, totals: np.ndarray
) -> None:
    # The casts keep the inner loops in 16-bit vectors, and unsigned indices spare them the test for negative ones.
    rows, columns, count = costs.shape
    paths, lows = np.zeros((2, columns + 1, count + 2), np.int16), np.zeros((2, columns + 1), np.int16)
    fresh, one, two = np.zeros(count, np.int16), np.uint64(1), np.uint64(2)
    for j in range(columns + 1):
        paths[0, j, 0] = paths[1, j, 0] = paths[0, j, count + 1] = paths[1, j, count + 1] = _NEVER
    for i in range(rows):
        y, now, was = rows - 1 - i if upwards else i, i & 1, 1 - (i & 1)
        for j in range(columns):
            x = columns - 1 - j if leftwards else j
            step_a, jump_a = steps[0, y, x + leftwards], np.int16(lows[now, j] + jumps[0, y, x + leftwards])
            step_b, jump_b = steps[1, y + upwards, x], np.int16(lows[was, j + 1] + jumps[1, y + upwards, x])
            rising, falling = (step_b, np.int16(ground * step_b)) if upwards else (np.int16(ground * step_b), step_b)
            base, low = np.int16(lows[now, j] + lows[was, j + 1]), np.int16(_NEVER)
            for k in range(count):
                d = np.uint64(k)
                a = np.int16(min(paths[now, j, d], paths[now, j, d + two]) + step_a)
                b = min(np.int16(paths[was, j + 1, d] + rising), np.int16(paths[was, j + 1, d + two] + falling))
                a, b = min(a, min(paths[now, j, d + one], jump_a)), min(b, min(paths[was, j + 1, d + one], jump_b))
                path = np.int16((np.int16(a + b - base) >> 1) + costs[y, x, d])
                fresh[d], low = path, min(low, path)
                totals[y, x, d] += path
            for k in range(count):
                paths[now, j + 1, np.uint64(k) + one] = fresh[k]
            lows[now, j + 1] = low


@kernel
def winners(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's cheapest index, refined by a parabola, and how much dearer the best distinct rival is."""
    rows, columns, count = totals.shape
    best, margin = np.empty((rows, columns), np.float32), np.empty((rows, columns), np.float32)
    for y in range(rows):
        for x in range(columns):
            packed = np.int32(2**30)
            for d in range(count):
                packed = min(packed, np.int32(np.int32(totals[y, x, d]) << 12 | d))
            index, low, rival = int(packed & 4095), packed >> 12, np.int16(_NEVER)
            for d in range(count):
                rival = min(rival, totals[y, x, d] if np.uint16(d - index + 1) > np.uint16(2) else np.int16(_NEVER))
            before, after = totals[y, x, max(index - 1, 0)] - low, totals[y, x, min(index + 1, count - 1)] - low
            best[y, x] = index + (0.5 * (before - after) / max(before + after, 1) if 0 < index < count - 1 else 0.0)
            margin[y, x] = rival - low
    return best, margin
