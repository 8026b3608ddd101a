"""One image of a set with its truth, and the files that it becomes."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image
from scipy.io import loadmat

JPEG_QUALITY = 80  # of the photos that are shrunk; about what the shipped weights were trained on


@dataclass(frozen=True)
class Item:
    name: str
    image: Path | np.ndarray
    """A file, which is copied as it is, or pixels. Those in RGB are saved as JPEG, and grey ones as PNG."""
    truth: dict[str, np.ndarray] = field(default_factory=dict)
    beside: dict[str, Path | np.ndarray] = field(default_factory=dict)
    """Further pictures, by their folder."""


Items = Iterator[Item]


def write(item: Item, folder: Path) -> None:
    for part, picture in {"images": item.image, **item.beside}.items():
        (folder / part).mkdir(parents=True, exist_ok=True)
        if isinstance(picture, Path):
            shutil.copyfile(picture, folder / part / f"{item.name}{picture.suffix}")
        elif picture.ndim == 3:
            Image.fromarray(picture).save(folder / part / f"{item.name}.jpg", quality=JPEG_QUALITY)
        else:
            Image.fromarray(picture).save(folder / part / f"{item.name}.png")
    if item.truth:
        (folder / "truth").mkdir(exist_ok=True)
        np.savez_compressed(folder / "truth" / f"{item.name}.npz", **item.truth)


def read_picture(path: Path, mode: str) -> np.ndarray:
    """The pixels in one of Pillow's modes, as they are stored: labels take no notice of an EXIF turn."""
    with Image.open(path) as picture:
        return np.asarray(picture.convert(mode))


def read_matlab(path: Path, variable: str) -> Any:
    """Structures come as dictionaries, and cells as lists. A cell of one is its content."""
    with path.open("rb") as file:
        return loadmat(file, simplify_cells=True)[variable]


def shrunk(rgb: np.ndarray, longest: int) -> np.ndarray:
    """The photo with no side over `longest`."""
    zoom = min(longest / max(rgb.shape[:2]), 1)
    return cv2.resize(rgb, (round(rgb.shape[1] * zoom), round(rgb.shape[0] * zoom)), interpolation=cv2.INTER_AREA)


def fitted(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A mask at the size of an array of this shape."""
    return cv2.resize(mask.astype(np.float32), (shape[1], shape[0]), interpolation=cv2.INTER_AREA) >= 0.5
