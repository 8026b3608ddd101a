"""BSDS500, and the figure/ground labels of some of its photos."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt

from .items import Item, Items, read_matlab

_BSDS = Path("BSR/BSDS500/data")
_ON_BORDER = 1.5  # pixels; the two sets draw one border up to a diagonal step apart


def _photo(downloads: Path, name: str) -> Item:
    people = np.atleast_1d(read_matlab(downloads / _BSDS / "groundTruth/train" / f"{name}.mat", "groundTruth"))
    truth = {
        "segments": np.array([person["Segmentation"] for person in people], np.uint16),
        "boundaries": np.array([person["Boundaries"] for person in people], bool),
    }
    return Item(name, downloads / _BSDS / "images/train" / f"{name}.jpg", truth)


def photos(downloads: Path, names: list[str]) -> Items:
    for name in names:
        yield _photo(downloads, name)


def figure(downloads: Path, names: list[str]) -> Items:
    """The first of two people's labels: at each border pixel, the angle of a tangent that has the figure on its left."""
    for name in names:
        path = downloads / "BSDS_theta/trainfg" / f"{name}.mat"
        if not path.exists():
            path = downloads / "BSDS_theta/testfg" / f"{name}.mat"
        labelled = read_matlab(path, "gtStruct")["gt_theta"][0]
        y, x = np.nonzero(labelled[..., 0])
        angles = labelled[y, x, 1]
        truth = {
            "points": np.column_stack([x, y]),
            "towards_figure": np.column_stack([np.sin(angles), -np.cos(angles)]).astype(np.float32),
        }
        photo = _photo(downloads, name)
        yield Item(name, photo.image, truth, {"given": labelled_regions(photo.truth, truth["points"])})


def labelled_regions(photo: dict[str, np.ndarray], points: np.ndarray) -> np.ndarray:
    """The regions of the person whose borders hold most of the points."""
    x, y = points.T
    held = [(distance_transform_edt(~borders)[y, x] <= _ON_BORDER).sum() for borders in photo["boundaries"]]
    return photo["segments"][np.argmax(held)]
