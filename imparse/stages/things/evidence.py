"""The picture as atoms, and what each proposal and each map says of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from imparse.geometry.rasters import census
from imparse.image import Image
from imparse.stages.features.readings import NAMELESS, Nearness, stuff_chances, stuff_names
from imparse.stages.regions.atoms import Atoms, find_atoms

from .heads import Heads, Mask, chance

_GRID = 50_000  # pixels at which masks and maps are read


class Pooling:
    """Means over the labels of a label image, read on a coarse grid that misses none of them."""

    def __init__(self, labels: np.ndarray) -> None:
        self.count, zoom = int(labels.max()), min((_GRID / labels.size) ** 0.5, 1)
        size = max(round(labels.shape[1] * zoom), 1), max(round(labels.shape[0] * zoom), 1)
        self.grid = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT).astype(np.intp)
        self._sizes = np.bincount(self.grid.ravel(), minlength=self.count + 1)[1:]
        self._missed = np.flatnonzero(self._sizes == 0)
        areas, somewhere = census(labels)
        self.areas = areas[1:]
        rows, columns = np.divmod(somewhere[self._missed + 1], labels.shape[1])
        self._stand_ins = rows * size[1] // labels.shape[0], columns * size[0] // labels.shape[1]

    def of_grid(self, values: np.ndarray) -> np.ndarray:
        means = np.bincount(self.grid.ravel(), values.ravel(), self.count + 1)[1:] / np.maximum(self._sizes, 1)
        means[self._missed] = values[self._stand_ins]
        return means

    def of_map(self, values: np.ndarray) -> np.ndarray:
        """For a map of any size that is stretched over the image."""
        return self.of_grid(cv2.resize(values, self.grid.shape[::-1], interpolation=cv2.INTER_LINEAR))

    def of_mask(self, mask: Mask) -> np.ndarray:
        return self.of_grid(chance(mask.whole(self.grid.shape)))

    def of_patches(self, values: np.ndarray) -> np.ndarray:
        """(labels, channels), for (rows, columns, channels) values. A patch counts more the more of it a label has."""
        rows, columns = values.shape[:2]
        patches = np.arange(rows * columns, dtype=np.int32).reshape(rows, columns)
        patches = cv2.resize(patches, self.grid.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
        counts = np.bincount((self.grid * (rows * columns) + patches).ravel(), minlength=(self.count + 1) * rows * columns)
        shares = counts.reshape(self.count + 1, -1)[1:].astype(np.float32) ** 2
        shares[self._missed, patches[self._stand_ins]] = 1
        return shares / shares.sum(1, keepdims=True) @ values.reshape(rows * columns, -1)


@dataclass(frozen=True)
class Maps:
    """Each stretched over the image, on the trunk's patches or finer."""

    thing: np.ndarray
    subject: np.ndarray
    stuff: np.ndarray
    """(rows, columns, names)."""
    log_disparity: np.ndarray

    @classmethod
    def read(cls, heads: Heads, nearness: Nearness) -> Maps:
        return cls(heads.thing, chance(heads.outline), stuff_chances(heads.trunk.patches), nearness.log_disparity)

    @property
    def named_stuff(self) -> np.ndarray:
        return 1 - self.stuff[..., stuff_names().index(NAMELESS)]


@dataclass(frozen=True)
class Evidence:
    """Values for each atom, and for each edge between two."""

    atoms: Atoms
    pooling: Pooling
    subject: np.ndarray
    lengths: np.ndarray
    cues: np.ndarray
    """The integral of the boundary cue along each edge."""

    @property
    def shares(self) -> np.ndarray:
        """Each atom's share of the picture."""
        return self.atoms.areas / self.atoms.areas.sum()

    def covers(self, masks: Sequence[Mask]) -> np.ndarray:
        """(masks, atoms): the mean chance of each mask on each atom."""
        return np.array([self.pooling.of_mask(mask) for mask in masks]).reshape(len(masks), self.pooling.count)


def gather_evidence(image: Image, boundary: np.ndarray, maps: Maps) -> Evidence:
    atoms = find_atoms(image, boundary)
    pooling = Pooling(atoms.labels)
    subject = pooling.of_map(maps.subject)
    return Evidence(atoms, pooling, subject, atoms.along(), atoms.along(atoms.at_cracks(boundary)))
