"""The chain's smallest pieces: watershed basins of the boundary cue, and the graph of their borders."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.geometry.graphs import contacts, merged
from imparse.geometry.rasters import pieces
from imparse.image import Image
from imparse.runtime.kernel import kernel, lean_kernel
from imparse.stages.cues.stage import OBJECT_AREA

from .merging import merge_heights

_LEVELS = 1024

# How these were set is not recorded.
_CUE_SHARE = 0.9  # of the relief that is flooded
_STEP_SHARE = 0.1  # the image's own gradient, which places a border within a wide cue
_SPECK = 30.0  # the area under which a basin is joined ever more readily
_HEIGHTS = (0.02, 0.04, 0.06, 0.09, 0.12, 0.16, 0.2, 0.3, 0.5)  # mean cues up to which basins are joined, tried in turn
_MOST_ATOMS = 400  # until there are fewer than this
_RISKY = 0.12  # from this height on true borders may be lost,
_MOST_IF_RISKY = 1600  # so this many will do


@dataclass(frozen=True)
class Atoms:
    labels: np.ndarray
    """(rows, columns) int32, from 1; 0 is transparent. Everything else counts atoms from 0."""
    areas: np.ndarray
    pairs: np.ndarray
    """(edges, 2): the atoms that touch."""
    cracks: np.ndarray
    """(n, 2): the flat indices of the two pixels at each step of a border."""
    edge_of: np.ndarray
    """(n,): the edge that each crack belongs to."""
    unit: float
    """The length of a pixel in pixels of a 481 x 321 picture. `areas` and `along` are in those."""

    def along(self, values: np.ndarray | None = None) -> np.ndarray:
        """The length of each edge, or the integral along it of a value at each crack."""
        return np.bincount(self.edge_of, values, len(self.pairs)) * self.unit

    def at_cracks(self, values: np.ndarray) -> np.ndarray:
        """A map's larger value at the two pixels of each crack."""
        return np.maximum(values.ravel()[self.cracks[:, 0]], values.ravel()[self.cracks[:, 1]])

    def painted(self, labels: np.ndarray) -> np.ndarray:
        """The label image, from 1, of a labelling of the atoms."""
        return np.r_[0, labels + 1].astype(np.int32)[self.labels]


def atoms_of(labels: np.ndarray) -> Atoms:
    """The atoms that a label image gives, numbered from 1 without gaps."""
    pairs, cracks, edge_of = contacts(labels)
    unit = min((OBJECT_AREA / labels.size) ** 0.5, 3)
    return Atoms(labels, np.bincount(labels.ravel())[1:] * unit**2, pairs - 1, cracks, edge_of, unit)


def find_atoms(image: Image, boundary: np.ndarray) -> Atoms:
    """Flood the cue from its hollows, then join the basins between which there is least sign of a border."""
    smooth = cv2.GaussianBlur(image.rgb, (0, 0), 0.8)
    step = cv2.cvtColor(cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)), cv2.COLOR_RGB2GRAY)
    relief = np.sqrt(boundary) * np.float32(_CUE_SHARE * (_LEVELS - 1)) + step * np.float32(_STEP_SHARE * (_LEVELS - 1) / 255)
    levels = np.where(image.opaque, relief.astype(np.int16), np.int16(-1))
    window = np.ones((2 * max(round((levels.size / OBJECT_AREA) ** 0.5), 2) + 1,) * 2, np.uint8)
    hollows = (levels == cv2.erode(np.where(image.opaque, levels, np.int16(_LEVELS)), window)) & image.opaque
    basins = cv2.connectedComponents(hollows.view(np.uint8), connectivity=4)[1]
    _flood(levels.ravel(), basins.ravel(), levels.shape[1])
    if (dry := image.opaque & (basins == 0)).any():  # specks of a cut-out that hold no hollow
        basins = pieces(basins + dry * (basins.max() + 1))
    fine = atoms_of(basins)
    heights = merge_heights(fine.pairs, fine.along(), fine.along(fine.at_cracks(boundary)), fine.areas, _SPECK)
    for height in _HEIGHTS:
        groups = merged(len(fine.areas), fine.pairs, heights <= height)
        if groups.max(initial=0) < (_MOST_ATOMS if height < _RISKY else _MOST_IF_RISKY):
            break
    return atoms_of(fine.painted(groups))


@kernel
def _flood(levels: np.ndarray, basins: np.ndarray, columns: int) -> None:
    """Meyer's watershed with a first-in, first-out queue for each level. Pixels below level 0 stay dry."""
    first = np.full(_LEVELS, -1, np.int32)
    last = np.full(_LEVELS, -1, np.int32)
    following = np.full(len(levels), -1, np.int32)
    for pixel in range(len(levels)):
        if basins[pixel]:
            _enqueue(first, last, following, pixel, max(0, levels[pixel]))
    for level in range(_LEVELS):
        pixel = first[level]
        while pixel >= 0:
            column = pixel % columns
            for other in (pixel - columns, pixel - (column > 0), pixel + (column < columns - 1), pixel + columns):
                if 0 <= other < len(levels) and not basins[other] and levels[other] >= 0:
                    basins[other] = basins[pixel]
                    _enqueue(first, last, following, other, max(level, levels[other]))
            pixel = following[pixel]


@lean_kernel
def _enqueue(first: np.ndarray, last: np.ndarray, following: np.ndarray, pixel: int, level: int) -> None:
    if first[level] < 0:
        first[level] = pixel
    else:
        following[last[level]] = pixel
    last[level] = pixel
