"""The sets with one mask for each photo, and the faces, which have none."""

from __future__ import annotations

from pathlib import Path

import cv2
import numpy as np

from .items import Item, Items, fitted, read_matlab, read_picture

_WIRE = np.ones((9, 9), np.uint8)  # spans the gap between a wire's two edges


def _masked(name: str, image: Path, mask: Path) -> Item:
    grey = read_picture(mask, "L")
    return Item(name, image, {"mask": fitted(grey > grey.max() / 2, read_picture(image, "L").shape)})


def horses(downloads: Path, names: list[str]) -> Items:
    folder = downloads / "weizmann_horse_db"
    for name in names:
        yield _masked(name, folder / "rgb" / f"{name}.jpg", folder / "figure_ground" / f"{name}.jpg")


def subjects(downloads: Path, names: list[str]) -> Items:
    folder = downloads / "ECSSD"
    for name in names:
        yield _masked(name, folder / "images" / f"{name}.jpg", folder / "ground_truth_mask" / f"{name}.png")


def cracks(downloads: Path, names: list[str]) -> Items:
    """Sound road is 1 and a crack 2. Higher numbers are road that a crack encloses."""
    folder = downloads / "CrackForest-dataset"
    for name in names:
        segments = read_matlab(folder / "groundTruth" / f"{name}.mat", "groundTruth")["Segmentation"]
        yield Item(name, folder / "image" / f"{name}.jpg", {"mask": segments == 2})


def wires(downloads: Path, names: list[str]) -> Items:
    """The set labels both edges of each wire, in a structure of one field. Closing them gives the wire."""
    folder = downloads / "PLD-UAV/PLDU"
    for name in names:
        edges, *_ = read_matlab(folder / "test_gt" / f"{name}.mat", "groundTruth").values()
        mask = cv2.morphologyEx((edges > 0).astype(np.uint8), cv2.MORPH_CLOSE, _WIRE) > 0
        yield Item(name, folder / "test" / f"{name}.jpg", {"mask": mask})


def face_crops(downloads: Path, names: list[str]) -> Items:
    for name in names:
        person, number = name.split("-")
        yield Item(name, read_picture(downloads / "orl_faces" / person / f"{number}.pgm", "L"))
