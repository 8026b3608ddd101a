"""The hidden pixels of a surface, drawn from its own model: a smooth colour field, plus texture quilted from its visible part."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.image import resized
from imparse.runtime.kernel import kernel

_TRIALS = 10


def filled(rgb: np.ndarray, visible: np.ndarray, hidden: np.ndarray, unit: float) -> np.ndarray:
    """A copy of `rgb` with new `hidden` pixels. Only `visible` ones are read. `unit` is the scale of the texture in pixels."""
    result = rgb.copy()
    if not (hidden.any() and visible.any()):
        return result
    known = _core(visible.view(np.uint8), 2 * round(1.5 * unit) + 1)  # the rim is mixed with the neighbours' colours
    known = known if known.any() else visible.view(np.uint8)
    field = _colour_field(rgb, known, 10 * unit)
    cv2.copyTo(field, hidden.view(np.uint8), result)
    for size in (round(20 * unit), round(10 * unit), round(5 * unit)):
        stride = max(size // 8, 1)
        sources = np.argwhere(_core(known, size, (0, 0))[::stride, ::stride]) * stride
        if len(sources) * stride**2 > size**2:
            trials = np.random.default_rng(0).integers(len(sources), size=4093)
            _quilt(result, field, known.copy(), np.ascontiguousarray(hidden), sources[trials], size)
            break
    return result


def _core(mask: np.ndarray, size: int, anchor: tuple[int, int] = (-1, -1)) -> np.ndarray:
    return cv2.erode(mask, np.ones((size, size), np.uint8), anchor=anchor, borderValue=0)


def _colour_field(rgb: np.ndarray, known: np.ndarray, cell: float) -> np.ndarray:
    """The mean known colour in each cell, spread to the empty cells through a pyramid."""
    sums = cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA)
    sums = cv2.bitwise_and(sums, sums, mask=known).astype(np.uint16) << 8
    grid = (max(round(rgb.shape[1] / cell), 1), max(round(rgb.shape[0] / cell), 1))
    levels = [cv2.resize(sums, grid, interpolation=cv2.INTER_AREA).astype(np.float32) / (255 << 8)]
    while levels[-1].size > 4:
        levels.append(cv2.pyrDown(levels[-1]))
    field = levels[-1][..., :3] / (levels[-1][..., 3:] + 1e-12)
    for level in levels[-2::-1]:
        field = (level[..., :3] + 0.1 * cv2.pyrUp(field, dstsize=level.shape[1::-1])) / (level[..., 3:] + 0.1)
    return resized(cv2.convertScaleAbs(field, alpha=255), (rgb.shape[1], rgb.shape[0]))


@kernel
def _quilt(rgb: np.ndarray, field: np.ndarray, done: np.ndarray, hidden: np.ndarray, sources: np.ndarray, size: int) -> None:
    """Cover the hidden pixels with overlapping patches of visible detail (Efros and Freeman), each the best fit of a few."""
    overlap, stride, drawn = size // 4 + 1, size // 6 + 1, 0
    for top in range(0, rgb.shape[0], size - overlap):
        for left in range(0, rgb.shape[1], size - overlap):
            bottom, right, needed = min(top + size, rgb.shape[0]), min(left + size, rgb.shape[1]), False
            for y in range(top, bottom):
                for x in range(left, right):
                    needed |= hidden[y, x]
            lowest, down, across = np.inf, 0, 0
            for _ in range(_TRIALS * needed):
                drawn = (drawn + 1) % len(sources)
                v, u, misfit = sources[drawn, 0] - top, sources[drawn, 1] - left, 0.0
                for y in range(top, bottom, stride):
                    for x in range(left, right, stride):
                        for c in range(3):
                            shift = float(field[y, x, c]) - field[y + v, x + u, c]
                            misfit += 0.3 * shift**2 + done[y, x] * (shift + rgb[y + v, x + u, c] - rgb[y, x, c]) ** 2
                if misfit < lowest:
                    lowest, down, across = misfit, v, u
            for y in range(top, bottom * needed):
                for x in range(left, right):
                    if hidden[y, x]:
                        share = min((min(y - top, x - left) + 1) / (overlap + 1), 1.0) if done[y, x] else 1.0
                        done[y, x] = 1
                        for c in range(3):
                            value = float(field[y, x, c]) - field[y + down, x + across, c] + rgb[y + down, x + across, c]
                            rgb[y, x, c] = min(max(share * value + (1 - share) * rgb[y, x, c], 0.0), 255.0) + 0.5
