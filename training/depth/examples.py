"""What each set says of depth: a measured map, or only which of two places is nearer."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np

from imparse.stages.features.readings import stuff_chances, stuff_names
from training.features import TOKEN_STEP, features_of, features_of_made, images_of, read_rgb
from training.things.examples import instances, truth_of

_ACROSS = 0.016  # of the picture's side: how far from a border its two sides are read
_LYING = ("ground", "grass", "water", "snow")
_CROPS = {"rooms": 1, "stereo": 5}
_NONE = np.zeros((0, 2, 2), np.float32)


@dataclass(frozen=True)
class Example:
    """Places are x and y from -1 to 1. A pair is (nearer, farther)."""

    source: str
    patches: np.ndarray
    whole: np.ndarray
    log_disparity: np.ndarray | None = None
    """NaN where it is not known."""
    borders: np.ndarray = field(default_factory=_NONE.copy)
    """Pairs on the two sides of an occluding contour."""
    apart: np.ndarray = field(default_factory=_NONE.copy)
    """Pairs anywhere, with the least gap in log disparity of each in `gaps`."""
    gaps: np.ndarray = field(default_factory=_NONE[:, 0, 0].copy)
    level: np.ndarray = field(default_factory=_NONE.copy)
    """Pairs on one thing, or both in the sky."""

    def mirrored(self) -> Example:
        turned = {name: getattr(self, name) * np.float32([-1, 1]) for name in ("borders", "apart", "level")}
        known = None if self.log_disparity is None else self.log_disparity[:, ::-1]
        return replace(self, patches=self.patches[:, ::-1], log_disparity=known, **turned)


def _places(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return ((pixels + 0.5) / shape[1::-1] * 2 - 1).astype(np.float32)


def _drawn(mask: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    pixels = np.argwhere(mask)[:, ::-1]
    return _places(pixels[rng.integers(len(pixels), size=count)] if len(pixels) else pixels, mask.shape)


def _across(points: np.ndarray, towards_figure: np.ndarray, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    step = towards_figure * _ACROSS * (shape[0] * shape[1]) ** 0.5 * rng.uniform(0.6, 1.4, (len(points), 1))
    return _places(np.stack([points + step, points - step], 1), shape)


def _steps_in(values: np.ndarray, least: float, rng: np.random.Generator) -> np.ndarray:
    """Pairs across the places where a map rises by more than `least` in a few pixels."""
    smooth = cv2.GaussianBlur(values.astype(np.float32), (0, 0), 1.5)
    slopes = np.stack(np.gradient(smooth)[::-1], -1)
    steep = np.linalg.norm(slopes, axis=-1)
    pixels = rng.permutation(np.argwhere(steep > least / 5))[:400]
    return _across(pixels[:, ::-1], slopes[*pixels.T] / steep[*pixels.T, None], values.shape, rng)


def _measured(source: str, features: dict[str, np.ndarray], disparity: np.ndarray, rng: np.random.Generator) -> Example:
    rows, columns = features["patches"].shape[:2]
    logs = np.log(np.where(disparity > 0, disparity, np.nan)).astype(np.float32)
    small = cv2.resize(logs, (2 * columns, 2 * rows), interpolation=cv2.INTER_LINEAR)
    return Example(source, features["patches"], features["whole"], small, _steps_in(logs, 0.12, rng))


def _outdoors(features: dict[str, np.ndarray], labels: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """The sky is far and level, the ground comes nearer down the picture, and a thing is about as near as its foot."""
    chances = stuff_chances(features["patches"] * np.float32(TOKEN_STEP))
    free = cv2.resize((labels > 0).astype(np.float32), chances.shape[1::-1], interpolation=cv2.INTER_AREA) == 0
    sky = chances[..., stuff_names().index("sky")]
    lying = free & (chances[..., [stuff_names().index(name) for name in _LYING]].sum(-1) > 0.85)
    apart, gaps, level = [_NONE], [np.zeros(0)], [_NONE]
    if (free & (sky > 0.8)).sum() > 8 and (sky < 0.05).any():
        apart.append(np.stack([_drawn(sky < 0.05, 100, rng), _drawn(free & (sky > 0.8), 100, rng)], 1))
        gaps.append(np.full(100, 0.7))
        level.append(np.stack([_drawn(free & (sky > 0.8), 40, rng) for _ in range(2)], 1))
    if lying.sum() > 20:
        pairs = np.stack([_drawn(lying, 100, rng) for _ in range(2)], 1)
        apart.append(np.take_along_axis(pairs, np.argsort(-pairs[..., 1])[..., None], 1))
        gaps.append(0.7 * np.ptp(pairs[..., 1], axis=1))
    for number in np.flatnonzero(np.bincount(labels.ravel())[1:] > 0.02 * labels.size) + 1:
        inner = cv2.erode((labels == number).view(np.uint8), np.ones((9, 9))) > 0
        level.append(np.stack([_drawn(inner, 40, rng) for _ in range(2)], 1))
    return {"apart": np.concatenate(apart), "gaps": np.concatenate(gaps).astype(np.float32), "level": np.concatenate(level)}


def _masked(source: str, features: dict[str, np.ndarray], labels: np.ndarray, rng: np.random.Generator) -> Example:
    """A subject lies in front of what surrounds it, nearly everywhere."""
    borders = _steps_in(labels > 0, 1.0, rng)
    return Example(source, features["patches"], features["whole"], borders=borders, **_outdoors(features, labels, rng))


def _with_crops(source: str, data: Path, cache: Path, image: Path, disparity: np.ndarray) -> list[Example]:
    """The photo, and mirrored pieces of it, which the trunk sees afresh."""
    rng = np.random.default_rng(list(image.stem.encode()))
    found = [_measured(source, features_of(data, cache, image), disparity, rng)]
    for number in range(_CROPS[source]):
        sizes = rng.uniform(0.5, 0.9, 2)
        window = np.stack([corner := rng.uniform(0, 1 - sizes), corner + sizes], 1)
        features = features_of_made(cache, f"{source}/{image.stem}-crop-{number}", lambda w=window: _cropped(read_rgb(image), w))
        found.append(_measured(source, features, _cropped(disparity, window), rng))
    return found


def _cropped(values: np.ndarray, window: np.ndarray) -> np.ndarray:
    (top, bottom), (left, right) = np.rint(window * np.array(values.shape[:2])[:, None]).astype(int)
    return np.ascontiguousarray(values[top:bottom, left:right][:, ::-1])


def load(data: Path, cache: Path, source: str, image: Path) -> list[Example]:
    rng = np.random.default_rng(0)
    if source == "figure":
        features, truth, shape = (
            features_of(data, cache, data / "photos/images" / image.name),
            truth_of(image),
            read_rgb(image).shape,
        )
        borders = _across(truth["points"], truth["towards_figure"], shape, rng)
        return [
            Example(
                source,
                features["patches"],
                features["whole"],
                borders=borders,
                **_outdoors(features, np.zeros(shape[:2], int), rng),
            )
        ]
    if source == "rooms":
        distance = truth_of(image)["distance"]
        return _with_crops(source, data, cache, image, (distance > 0) / np.maximum(distance, 1))
    if source == "stereo":
        return _with_crops(source, data, cache, image, np.nan_to_num(truth_of(image)["disparity"], posinf=0))
    return [_masked(source, features_of(data, cache, image), instances(image), rng)]


def split(data: Path, source: str) -> tuple[list[Path], list[Path]]:
    """The photos to train on, and every fifth, which is kept aside. The table-top scenes are too few to spare one."""
    paths = images_of(data, source)
    aside = [] if source == "stereo" else paths[4::5]
    return [path for path in paths if path not in aside], aside
