"""From a map of line strength to chains of pixels along its crests."""

from __future__ import annotations

import math

import cv2
import numpy as np

from imparse.geometry.rasters import bilinear
from imparse.runtime.kernel import kernel

_ACROSS = np.array([1, 0, -1, 0, 1, -1, -1, 1])  # the four sides first, so that a chain never cuts a corner
_DOWN = np.array([0, 1, 0, -1, 1, 1, -1, -1])
_CLOCKWISE = (0, 4, 1, 5, 2, 6, 3, 7)


def _removable() -> np.ndarray:
    """For each set of neighbours, whether the centre can go without breaking or shortening a line (Yokoi's number is 1)."""
    ring = (np.arange(256)[:, None] >> np.array(_CLOCKWISE * 2)) & 1 == 0
    crossings = sum((ring[:, k] & ~(ring[:, k + 1] & ring[:, k + 2])).astype(int) for k in (0, 2, 4, 6))
    return (crossings == 1) & ((~ring[:, :8]).sum(1) > 1)


_REMOVABLE = _removable()


def crests(strength: np.ndarray, threshold: float, sigma: float = 1.0) -> tuple[np.ndarray, np.ndarray]:
    """Where a map peaks across its lines and exceeds `threshold`.

    Returns the mask, and for its pixels the (x, y) offset to the peak. `sigma` is the scale at which direction is measured.
    """
    strength = np.ascontiguousarray(strength, np.float32)
    smooth = cv2.copyMakeBorder(cv2.GaussianBlur(strength, (0, 0), sigma), 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    return _crests(strength, smooth, float(threshold))


@kernel
def _crests(strength: np.ndarray, smooth: np.ndarray, threshold: float) -> tuple[np.ndarray, np.ndarray]:
    rows, columns = strength.shape
    mask, offsets = np.zeros((rows, columns), np.bool_), np.zeros((rows, columns, 2), np.float32)
    for y in range(rows):
        for x in range(columns):
            here = strength[y, x]
            if here <= threshold:
                continue
            xx = smooth[y + 1, x] + smooth[y + 1, x + 2] - 2 * smooth[y + 1, x + 1]
            yy = smooth[y, x + 1] + smooth[y + 2, x + 1] - 2 * smooth[y + 1, x + 1]
            xy = (smooth[y, x] + smooth[y + 2, x + 2] - smooth[y, x + 2] - smooth[y + 2, x]) / 4
            # The direction of the sharpest downward bend, by the half-angle formulas, which are much faster than atan2.
            cosine = (yy - xx) / (math.sqrt((yy - xx) ** 2 + 4 * xy**2) + 1e-30) if xy else 1.0 if yy >= xx else -1.0
            u, v = math.sqrt(max(0.5 + cosine / 2, 0.0)), math.copysign(math.sqrt(max(0.5 - cosine / 2, 0.0)), -xy)
            ahead, behind = bilinear(strength, x + u, y + v), bilinear(strength, x - u, y - v)
            if here >= ahead and here > behind:
                shift = 0.5 * (behind - ahead) / (ahead + behind - 2 * here)
                mask[y, x], offsets[y, x, 0], offsets[y, x, 1] = True, shift * u, shift * v
    return mask, offsets


def trace(mask: np.ndarray, strength: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Thin a mask, weakest pixels first, and cut it into chains between end points and branch points.

    Returns (n, 2) int64 pixels as x and y, and `starts`: chain i is `pixels[starts[i]:starts[i + 1]]`. Chains that meet share
    their end pixel, and a loop ends where it starts. Lone pixels are dropped.
    """
    padded = np.pad(mask.astype(np.uint8), 1)
    steps = _DOWN * padded.shape[1] + _ACROSS
    places = np.flatnonzero(padded)
    _thin(padded.ravel(), places[np.argsort(strength[mask], kind="stable")], steps, _REMOVABLE)
    chains, starts = _walk(padded.ravel(), places[padded.ravel()[places] > 0], steps)
    return np.stack([chains % padded.shape[1] - 1, chains // padded.shape[1] - 1], 1), starts


@kernel
def _neighbours(mask: np.ndarray, place: int, steps: np.ndarray) -> int:
    bits = 0
    for k in range(8):
        bits |= int(mask[place + steps[k]]) << k
    return bits


@kernel
def _thin(mask: np.ndarray, places: np.ndarray, steps: np.ndarray, removable: np.ndarray) -> None:
    changed = True
    while changed:
        changed = False
        for place in places:
            if mask[place] and removable[_neighbours(mask, place, steps)]:
                mask[place], changed = 0, True


@kernel
def _walk(mask: np.ndarray, places: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    links, degree = np.zeros(len(mask), np.int32), np.zeros(len(mask), np.uint8)
    for place in places:
        bits = _neighbours(mask, place, steps)
        for k in range(8):
            if bits >> k & 1 and (k < 4 or not (bits >> (k - 4) & 1 or bits >> (k - 3) % 4 & 1)):
                links[place] |= 1 << k
                degree[place] += 1
    chains, starts = np.empty(4 * len(places), np.int64), np.zeros(2 * len(places) + 1, np.int64)
    size = count = 0
    for loops in range(2):
        for start in places:
            while links[start] and (loops or degree[start] != 2):
                chains[size] = place = start
                size += 1
                while True:
                    k = 0
                    while not links[place] >> k & 1:
                        k += 1
                    links[place] &= ~(1 << k)
                    place += steps[k]
                    links[place] &= ~(1 << (k ^ 2))
                    chains[size] = place
                    size += 1
                    if degree[place] != 2 or place == start:
                        break
                count += 1
                starts[count] = size
    return chains[:size], starts[: count + 1]
