"""The pretrained networks' features of the training images, computed once and kept on disk."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

import cv2
import numpy as np
from sklearn.decomposition import PCA

from imparse.stages.features.stage import run_detector, run_trunk
from training.arguments import trainer_parser

PATCHES = 600
# Cells for the detector, by set: the sets with one large thing in each photo do with fewer. 0 runs the trunk alone.
CELLS = {"things": 400, "people": 300, "subjects": 200, "horses": 200, "rooms": 300, "stereo": 0, "photos": 0}
KEPT_CHANNELS = {"fine": 24, "middle": 64}  # principal components; the full features would not fit in memory
KEPT_QUERIES = 40
TOKEN_STEP = 1 / 16  # tokens are stored as signed bytes


def read_rgb(path: Path) -> np.ndarray:
    return cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)


def images_of(data: Path, name: str) -> list[Path]:
    return sorted((data / name / "images").iterdir())


def projections(data: Path, cache: Path) -> dict[str, np.ndarray]:
    """For each level, a matrix whose last row is added: it gives whitened principal components."""
    path = cache / "projections.npz"
    if not path.exists():
        found = [run_detector(read_rgb(image), 200) for image in images_of(data, "things")[::14]]
        matrices = {}
        for level, count in KEPT_CHANNELS.items():
            samples = np.vstack([getattr(one, level)[1::3, 1::3].reshape(-1, getattr(one, level).shape[2]) for one in found])
            model = PCA(count, random_state=0).fit(samples)
            matrix = model.components_.T / np.sqrt(model.explained_variance_)
            matrices[level] = np.vstack([matrix, -model.mean_ @ matrix]).astype(np.float32)
        cache.mkdir(parents=True, exist_ok=True)
        np.savez(path, **matrices)
    return dict(np.load(path))


def measure(rgb: np.ndarray, cells: int, matrices: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    trunk = run_trunk(rgb, PATCHES)
    found = {"patches": np.rint(trunk.patches / TOKEN_STEP).clip(-127, 127).astype(np.int8), "whole": trunk.whole}
    if cells:
        detections = run_detector(rgb, cells)
        best = np.argsort(detections.chances[:, -1])[:KEPT_QUERIES]
        found |= {"chances": detections.chances[best], "boxes": detections.boxes[best]}
        found |= {"attention": detections.attention[best].astype(np.float16), "memory": detections.memory.astype(np.float16)}
        for level, matrix in matrices.items():
            found[level] = (getattr(detections, level) @ matrix[:-1] + matrix[-1]).astype(np.float16)
    return found


def kept(path: Path, compute: Callable[[], dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part.npz")
        np.savez(unfinished, **compute())
        unfinished.replace(path)
    return dict(np.load(path))


def features_of(data: Path, cache: Path, image: Path) -> dict[str, np.ndarray]:
    name = image.parent.parent.name
    return kept(
        cache / name / f"{image.stem}.npz",
        lambda: measure(read_rgb(image), CELLS[name], projections(data, cache) if CELLS[name] else {}),
    )


def features_of_made(cache: Path, name: str, make: Callable[[], np.ndarray]) -> dict[str, np.ndarray]:
    """The trunk's features of a picture that is drawn or cropped."""
    return kept(cache / f"{name}.npz", lambda: measure(make(), 0, {}))


def feature_parser(
    description: str | None, sets: Sequence[str], steps: int | None = None, makes: str | None = None
) -> argparse.ArgumentParser:
    parser = trainer_parser(description, sets, steps, makes)
    parser.add_argument("--cache", type=Path, default=Path("features-cache"), help="for the features, about 7 GB")
    return parser
