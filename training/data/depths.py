"""Middlebury's stereo pairs of 2006, and the rooms of NYU Depth v2."""

from __future__ import annotations

from pathlib import Path

import cv2
import h5py
import numpy as np

from .items import Item, Items, read_picture, shrunk

_LEVELS_PER_PIXEL = 3  # third-size pairs keep their full-size disparities
_AGREEMENT = 1  # pixels by which the two views' disparities of one point may differ
_ROOM = np.s_[44:471, 40:601]  # the usual crop, without the white frame and the rim that has no depth
_ROOM_SIDE = 448


def _disparity(path: Path) -> np.ndarray:
    levels = read_picture(path, "L").astype(np.float32)
    return np.where(levels > 0, levels / _LEVELS_PER_PIXEL, np.nan)


def _seen(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """The left pixels that land in the right view, on a pixel of the same disparity."""
    columns = np.rint(np.arange(left.shape[1]) - np.nan_to_num(left)).astype(int)
    return (columns >= 0) & (abs(np.take_along_axis(right, columns.clip(0), 1) - left) <= _AGREEMENT)


def stereo(downloads: Path, names: list[str]) -> Items:
    for name in names:
        folder = downloads / "middlebury2006" / name
        left = _disparity(folder / "disp1.png")
        truth = {"disparity": left, "seen": _seen(left, _disparity(folder / "disp5.png"))}
        yield Item(name, folder / "view1.png", truth, {"right": folder / "view5.png"})


def rooms(downloads: Path, names: list[str]) -> Items:
    """A name is an index from 0. Distances have half the photo's size, and the farthest is 255."""
    with (downloads / "nyu_depth_v2_labeled.mat").open("rb") as file, h5py.File(file) as frames:
        for name in names:
            # MATLAB stores the axes in reverse order.
            rgb = shrunk(frames["images"][int(name)].T[_ROOM], _ROOM_SIDE)
            metres = frames["depths"][int(name)].T[_ROOM]
            half = cv2.resize(metres, (rgb.shape[1] // 2, rgb.shape[0] // 2), interpolation=cv2.INTER_AREA)
            yield Item(name, rgb, {"distance": np.rint(255 * half / metres.max()).astype(np.uint8)})
