"""Photos with the poses of their faces, and with a mask of where there may be faces that nobody labelled."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from . import decoys

ASIDE = 7  # every so many of the people and things are kept out of training
# An average head in face widths: COCO's nose, eyes and ears as x, y and z towards the viewer, from the face's centre.
_HEAD = np.array([[0, 0.8, 4.8], [3.15, -2.5, 2], [-3.15, -2.5, 2], [7.8, -0.5, -6], [-7.8, -0.5, -6]]) / 15
_ORL_POSE = np.array([45.5, 66, 80, 0])
_SMALLEST = 14  # pixels; a smaller face counts neither way
_DECOYS = 120
_NO_FACES = np.zeros((0, 4))


class Photo(NamedTuple):
    rgb: np.ndarray
    faces: np.ndarray
    unknown: np.ndarray


def _read(path: Path) -> np.ndarray:
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


@cache
def _turned_heads() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The head's points as complex numbers under every yaw and pitch, with those yaws and pitches."""
    yaw, pitch = (np.radians(angles).reshape(-1, 1) for angles in np.mgrid[-100:101:5, -35:36:5])
    x, y, z = _HEAD.T
    y, z = y * np.cos(pitch) + z * np.sin(pitch), z * np.cos(pitch) - y * np.sin(pitch)
    return x * np.cos(yaw) + z * np.sin(yaw) + 1j * y, yaw[:, 0], pitch[:, 0]


def pose_of(keypoints: np.ndarray) -> np.ndarray:
    """The pose of the average head that best fits the marked points. A hidden eye or ear tells which way it looks."""
    heads, yaw, pitch = _turned_heads()
    seen = keypoints[:5, 2] > 0
    points = keypoints[:5, 0][seen] + 1j * keypoints[:5, 1][seen]
    offsets = heads[:, seen] - heads[:, seen].mean(1, keepdims=True)
    fits = offsets.conj() @ (points - points.mean()) / (abs(offsets) ** 2).sum(1)
    errors = (abs((points - points.mean()) / fits[:, None] - offsets) ** 2).sum(1)
    expected_yaw = 0.8 * (int(seen[2]) - int(seen[1])) + 0.55 * (int(seen[4]) - int(seen[3]))
    best = np.argmin(errors / 0.04**2 + (pitch / 0.25) ** 2 + ((yaw - expected_yaw) / 0.35) ** 2 + (np.angle(fits) / 0.5) ** 2)
    centre = points.mean() - fits[best] * heads[best, seen].mean()
    return np.array([centre.real, centre.imag, abs(fits[best]), np.angle(fits[best])])


def _labelled(folder: Path, aside: bool) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    for index, path in enumerate(sorted((folder / "images").iterdir())):
        if (index % ASIDE == 0) == aside:
            yield _read(path), dict(np.load(folder / "truth" / f"{path.stem}.npz"))


def people(data: Path, aside: bool = False) -> Iterator[Photo]:
    for rgb, truth in _labelled(data / "people", aside):
        seen = truth["keypoints"][:, 2] > 0
        head = np.unique(truth["keypoints"][:5][seen[:5], :2], axis=0)
        faces = pose_of(truth["keypoints"])[None] if seen[0] and len(head) > 2 else _NO_FACES
        faces = faces[faces[:, 2] >= _SMALLEST]
        is_known = len(faces) or (seen.any() and not seen[:3].any())
        yield Photo(rgb, faces, truth["mask"] & (not is_known))


def things(data: Path, aside: bool = False) -> Iterator[Photo]:
    for rgb, truth in _labelled(data / "things", aside):
        yield Photo(rgb, _NO_FACES, np.isin(truth["labels"], np.flatnonzero(truth["names"] == "person") + 1) | truth["crowd"])


def drawings(rng: np.random.Generator, grounds: Sequence[Photo]) -> Iterator[Photo]:
    """Lettering, buttons and patterns, on paper and over photos."""
    for ground in grounds[:_DECOYS]:
        yield ground._replace(rgb=decoys.draw(rng, ground.rgb.copy()))


def portraits(rng: np.random.Generator, data: Path, grounds: Sequence[Photo]) -> Iterator[Photo]:
    """The ORL heads, each set into a photo, since their own frames are too tight."""
    oval = cv2.GaussianBlur(cv2.ellipse(np.zeros((112, 92), np.float32), (46, 56), (44, 55), 0, 0, 360, 1, -1), (0, 0), 2)
    for path in sorted((data / "face-crops/images").iterdir())[::2]:
        ground = cv2.resize(grounds[rng.integers(len(grounds))].rgb, (200, 200)).mean(2, keepdims=True).repeat(3, 2)
        ground[34:146, 54:146] += oval[..., None] * (_read(path) - ground[34:146, 54:146])
        yield Photo(ground.astype(np.uint8), (_ORL_POSE + np.array([54, 34, 0, 0]))[None], np.ones((200, 200), bool))


def in_grey(photo: Photo) -> Photo:
    return photo._replace(rgb=cv2.cvtColor(cv2.cvtColor(photo.rgb, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB))


def misses(photo: Photo, poses: np.ndarray) -> np.ndarray:
    """Which poses are surely not at a face: they are far from each labelled one, or far too large or small for it."""
    offsets = np.linalg.norm(poses[:, None, :2] - photo.faces[:, :2], axis=-1) / np.maximum(poses[:, 2:3], photo.faces[:, 2])
    is_near = (offsets < 0.45) & (abs(np.log(poses[:, 2:3] / photo.faces[:, 2])) < 0.75)
    return ~is_near.any(1) & ~in_unknown(photo, poses)


def in_unknown(photo: Photo, poses: np.ndarray) -> np.ndarray:
    x, y = poses[:, :2].round().clip(0, np.array(photo.unknown.shape[::-1]) - 1).astype(int).T
    return cv2.dilate(photo.unknown.view(np.uint8), np.ones((5, 5)))[y, x] > 0
