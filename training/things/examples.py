"""The labelled photos with their cached features."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np
import torch

from imparse.stages.things.boxes import box_of
from imparse.stages.things.prompts import Queries
from training.features import TOKEN_STEP, features_of, images_of, kept, read_rgb

from .network import likenesses
from .teacher import with_taught_things

TAUGHT = ("people", "rooms")  # the sets in which the teacher labels more things
_ASIDE = {"things": 4, "people": 7, "subjects": 7}  # every so manieth photo is kept for fitting and choosing
_SMALLEST = 0.001  # of the photo; smaller things are not asked about
_LONGEST = 512  # pixels
_LEVELS = ("patches", "memory", "middle", "fine")


def split(data: Path, name: str) -> tuple[list[Path], list[Path]]:
    """A set's photos to train on, and those that are kept aside."""
    paths = images_of(data, name)
    aside = paths[3 :: _ASIDE[name]] if name in _ASIDE else []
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


def _taught(cache: Path, image: Path, rgb: np.ndarray, features: dict[str, np.ndarray]) -> np.ndarray:
    name = image.parent.parent.name

    def ask() -> dict[str, np.ndarray]:
        labels = np.zeros(rgb.shape[:2], np.uint8) if name == "rooms" else instances(image)
        return {"labels": with_taught_things(rgb, labels, features["chances"], features["boxes"])}

    return kept(cache / "taught" / name / f"{image.stem}.npz", ask)["labels"]


@dataclass
class Example:
    source: str
    features: dict[str, np.ndarray]
    rgb: np.ndarray
    labels: np.ndarray
    ids: np.ndarray
    boxes: np.ndarray

    @classmethod
    def load(cls, data: Path, cache: Path, image: Path, teach: bool = False) -> Example:
        name, rgb, features = image.parent.parent.name, read_rgb(image), features_of(data, cache, image)
        labels = _taught(cache, image, rgb, features) if teach and name in TAUGHT else instances(image)
        if max(labels.shape) > _LONGEST:
            size = tuple(round(side * _LONGEST / max(labels.shape)) for side in labels.shape[::-1])
            rgb = cv2.resize(rgb, size, interpolation=cv2.INTER_AREA)
            labels = cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST_EXACT)
        ids = np.flatnonzero(np.bincount(labels.ravel())[1:] >= _SMALLEST * labels.size) + 1
        return cls(name, features, rgb, labels, ids, np.array([box_of(labels == number) for number in ids]).reshape(-1, 4))

    @cached_property
    def areas(self) -> np.ndarray:
        """Each thing's share of the photo."""
        return np.bincount(self.labels.ravel())[self.ids] / self.labels.size

    @property
    def queries(self) -> Queries:
        return Queries(self.features["chances"], self.features["boxes"], self.features["attention"])

    @cached_property
    def _alike(self) -> torch.Tensor:
        return (127 * likenesses(*self.inputs()[:2])).round().to(torch.int8)

    def alike(self) -> torch.Tensor:
        return self._alike / 127

    @cached_property
    def covers(self) -> torch.Tensor:
        """(things, patches): the share of each patch that each thing has."""
        size = self.features["patches"].shape[1::-1]
        masks = ((self.labels == number).astype(np.float32) for number in self.ids)
        return tensor(np.array([cv2.resize(mask, size, interpolation=cv2.INTER_AREA) for mask in masks])).flatten(1)

    def inputs(self) -> list[torch.Tensor]:
        patches, *others = (tensor(self.features[level])[None] for level in _LEVELS)
        return [patches * TOKEN_STEP, *others]

    def colours(self) -> torch.Tensor:
        return tensor(self.rgb).permute(2, 0, 1)[None]


def tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array)).float()
