"""The labelled photos with their cached features, and the boxes that the mask head is asked about."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import torch

from imparse.stages.things.boxes import box_of, overlaps, windows_around
from training.features import TOKEN_STEP, features_of, images_of, read_rgb

SHARES = {"things": 0.37, "people": 0.25, "subjects": 0.33, "horses": 0.05}  # of the training steps
_ASIDE = {"things": 4, "people": 7, "subjects": 7, "horses": 10**6}  # every so manieth photo is kept for fitting and choosing
_SMALLEST = 0.001  # of the photo; smaller things are not asked about
_LEVELS = ("patches", "memory", "middle", "fine")


def split(data: Path, name: str) -> tuple[list[Path], list[Path]]:
    """A set's photos to train on, and those that are kept aside."""
    paths = images_of(data, name)
    aside = paths[3 :: _ASIDE[name]]
    return [path for path in paths if path not in aside], aside


def truth_of(image: Path) -> dict[str, np.ndarray]:
    return dict(np.load(image.parent.parent / "truth" / f"{image.stem}.npz"))


def instances(image: Path) -> np.ndarray:
    """Things numbered from 1. Each separate piece of a subject counts as one."""
    truth = truth_of(image)
    if "labels" in truth:
        return truth["labels"]
    mask = truth["mask"].astype(np.uint8)
    if image.parent.parent.name != "subjects":
        return mask
    return np.minimum(cv2.connectedComponents(cv2.dilate(mask, np.ones((5, 5))))[1] * mask, 255).astype(np.uint8)


@dataclass
class Example:
    source: str
    features: dict[str, np.ndarray]
    rgb: np.ndarray
    labels: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray

    @classmethod
    def load(cls, data: Path, cache: Path, image: Path) -> Example:
        rgb, labels = read_rgb(image), instances(image)
        if max(labels.shape) > 512:
            size = tuple(round(side * 512 / max(labels.shape)) for side in labels.shape[::-1])
            rgb, labels = (
                cv2.resize(rgb, size, interpolation=cv2.INTER_AREA),
                cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT),
            )
        ids = np.flatnonzero(np.bincount(labels.ravel())[1:] >= _SMALLEST * labels.size) + 1
        boxes = np.array([box_of(labels == number) for number in ids]).reshape(-1, 4)
        return cls(image.parent.parent.name, features_of(data, cache, image), rgb, labels, ids, boxes)

    def mirrored(self) -> Example:
        """The features are turned over, not computed again, which is close enough for the heads."""

        def turned(boxes: np.ndarray) -> np.ndarray:
            return boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [1, 0, 1, 0]

        features = self.features | {level: self.features[level][:, ::-1] for level in _LEVELS}
        features |= {"attention": self.features["attention"][..., ::-1], "boxes": turned(self.features["boxes"])}
        return Example(self.source, features, self.rgb[:, ::-1], self.labels[:, ::-1], self.ids, turned(self.boxes))

    def inputs(self) -> list[torch.Tensor]:
        """For the scene head."""
        patches, memory, middle, fine = (tensor(self.features[level])[None] for level in _LEVELS)
        return [patches * TOKEN_STEP, tensor(self.features["whole"]), memory, middle, fine]


def tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).float()


@dataclass
class Prompts:
    windows: torch.Tensor
    attention: torch.Tensor
    kinds: torch.Tensor
    ids: np.ndarray
    """The thing that each is about; 0 for a box of the detector's that fits none."""


def prompts(example: Example, rng: np.random.Generator, most: int) -> Prompts:
    """Some things, each by one of the detector's boxes that fits it or else by its own box, shaken; and a false box."""
    features, fits = example.features, overlaps(example.boxes, example.features["boxes"])
    sureness = 1 - features["chances"][:, -1]
    weights = np.bincount(example.labels.ravel())[example.ids] ** 0.5
    asked: list[tuple[int, int, np.ndarray]] = []
    for index in rng.choice(len(weights), min(most, len(weights)), replace=False, p=weights / weights.sum()):
        odds = (fits[index] > 0.5) * (fits[index] >= fits.max(0)) * (sureness + 0.02) * fits[index] ** 4
        query = rng.choice(len(odds), p=odds / odds.sum()) if odds.any() and rng.random() < 0.75 else -1
        box = example.boxes[index] if query < 0 else features["boxes"][query]
        shake = rng.normal(0, rng.uniform(0, 0.1) if query < 0 else 0.015, 4) * np.tile(box[2:] - box[:2], 2)
        asked.append((example.ids[index], query, (box + shake).clip(0, 1)))
    false = np.flatnonzero((fits.max(0) < 0.45) & (sureness > 0.2))
    if example.source == "things" and len(false):
        query = rng.choice(false)
        asked.append((0, query, features["boxes"][query]))
    ids, queries, boxes = map(np.array, zip(*asked, strict=True))
    used = tensor(queries >= 0)
    attention = tensor(features["attention"][queries]) * features["attention"][0, 0].size * used[:, None, None, None]
    return Prompts(tensor(windows_around(boxes)), attention, tensor(features["chances"][queries]) * used[:, None], ids)
