"""A mask in COCO's two forms. Each takes a mask whose top left pixel is at `corner` of an image of `size`."""

from __future__ import annotations

from typing import Any

import numpy as np

from imparse.geometry.borders import outlines
from imparse.geometry.rasters import pieces


def polygons(mask: np.ndarray, corner: np.ndarray, size: tuple[int, int]) -> list[list[float]]:
    """One for each piece. COCO counts from the pixels' corners, and the document from their centres."""
    joined = (_with_holes(outer, holes) for outer, *holes in outlines(pieces(mask)).values())
    return [(ring + corner + 0.5).clip(0, size).round(2).ravel().tolist() for ring in joined]


def _with_holes(outer: np.ndarray, holes: list[np.ndarray]) -> np.ndarray:
    """COCO has no holes, so the outline runs to each along a slit of no width, around it, and back."""
    slits = []
    for hole in holes:
        start = int(np.square(outer - hole[0]).sum(1).argmin())
        entry = int(np.square(hole - outer[start]).sum(1).argmin())
        slits.append((start, np.vstack([outer[start], hole[entry:], hole[: entry + 1]])))
    for start, detour in sorted(slits, key=lambda slit: -slit[0]):
        outer = np.insert(outer, start, detour, axis=0)
    return outer


def run_lengths(mask: np.ndarray, corner: np.ndarray, size: tuple[int, int]) -> dict[str, Any]:
    steps = np.diff(np.pad(mask.T, ((0, 0), (1, 1))).view(np.int8))
    x, y = np.nonzero(steps)
    places, counts = np.unique((x + corner[0]) * size[1] + y + corner[1], return_counts=True)
    runs = np.diff(np.r_[0, places[counts == 1], size[0] * size[1]]).tolist()
    return {"size": size[::-1], "counts": _compressed(runs if runs[-1] else runs[:-1])}


def _compressed(runs: list[int]) -> str:
    """COCO's text form of run lengths: differences from the run before last, five bits a character."""
    letters = []
    for index, run in enumerate(runs):
        value, more = run - (runs[index - 2] if index > 2 else 0), True
        while more:
            bits, value = value & 31, value >> 5
            more = value != (-1 if bits & 16 else 0)
            letters.append(chr(48 + bits + 32 * more))
    return "".join(letters)
