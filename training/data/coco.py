"""COCO 2017: photos with all their things, and photos of one person."""

from __future__ import annotations

import contextlib
import io
from pathlib import Path

import numpy as np
from pycocotools.coco import COCO

from .items import Item, Items, fitted, read_picture, shrunk

_THINGS_SIDE = 512
_PEOPLE_SIDE = 448


def _annotations(downloads: Path, name: str) -> COCO:
    with contextlib.redirect_stdout(io.StringIO()):  # the library reports its progress
        return COCO(downloads / "coco/annotations" / f"{name}.json")


def things(downloads: Path, names: list[str]) -> Items:
    """Things are numbered from the largest, and painted in that order, so that small ones lie over large ones."""
    coco = _annotations(downloads, "instances_train2017")
    for name in names:
        rgb = shrunk(read_picture(downloads / "coco/train2017" / f"{name}.jpg", "RGB"), _THINGS_SIDE)
        labels = np.zeros(rgb.shape[:2], np.uint8)
        crowd = np.zeros(rgb.shape[:2], bool)
        kinds = []
        for entry in sorted(coco.imgToAnns[int(name)], key=lambda entry: -entry["area"]):
            mask = fitted(coco.annToMask(entry), rgb.shape)
            if entry["iscrowd"]:
                crowd |= mask
            else:
                kinds.append(coco.cats[entry["category_id"]]["name"])
                labels[mask] = len(kinds)
        yield Item(name, rgb, {"labels": labels, "crowd": crowd, "names": np.array(kinds, str)})


def people(downloads: Path, names: list[str]) -> Items:
    coco = _annotations(downloads, "person_keypoints_val2017")
    for name in names:
        whole = read_picture(downloads / "coco/val2017" / f"{name}.jpg", "RGB")
        rgb = shrunk(whole, _PEOPLE_SIDE)
        person = max(coco.imgToAnns[int(name)], key=lambda entry: entry["area"])
        zoom = [rgb.shape[1] / whole.shape[1], rgb.shape[0] / whole.shape[0], 1]
        keypoints = (np.reshape(person["keypoints"], (-1, 3)) * zoom).astype(np.float32)
        yield Item(name, rgb, {"mask": fitted(coco.annToMask(person), rgb.shape), "keypoints": keypoints})
