"""One image of a set with its truth, and the figures that are made of such cases."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np

Found = dict[str, Any]
"""What imparse or a peer made of an image, as arrays."""
Figures = dict[str, float]


@dataclass
class Case:
    """One image of a set, with the files of the same stem beside it."""

    path: Path

    def beside(self, folder: str, suffix: str = ".png") -> Path:
        return self.path.parent.parent / folder / (self.path.stem + suffix)

    @cached_property
    def image(self) -> np.ndarray:
        return cv2.imread(str(self.path))

    @cached_property
    def truth(self) -> dict[str, np.ndarray]:
        return dict(np.load(self.beside("truth", ".npz")))


def average(rows: list[Figures]) -> Figures:
    """The mean of each figure over the images that have it."""
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: float(np.mean([row[name] for row in rows if name in row])) for name in names}
