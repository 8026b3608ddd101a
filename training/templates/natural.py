"""The statistics of natural images that a template's elements are ranked against."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from pathlib import Path

import cv2
import numpy as np

from imparse.document.template import PROTOTYPE_LENGTH
from imparse.stages.features.stage import run_trunk
from imparse.stages.templates.responses import measure
from imparse.stages.templates.statistics import LEVELS, binned, unit
from imparse.stages.templates.trunk import CLOSE_PATCHES, surroundings
from training.features import TOKEN_STEP, features_of, images_of, read_rgb

EVERY = {"things": 2, "subjects": 2, "people": 14, "rooms": 14}  # which photos of each set are used
CHANNELS = 768  # the trunk's last two layers
TOKENS_A_VIEW = 64
LEAST_AREA = 2000  # of a thing that is looked at, in pixels
WAVES = 4  # along each axis, that describe a patch's position
WORDS = 1024


def histograms(photos: list[Path]) -> np.ndarray:
    counts = 1.0
    for number, photo in enumerate(photos):
        values = measure(read_rgb(photo), 0.6 / 2 ** (number % 3 / 2))[0].values
        counts += np.array([np.bincount(binned(plane).ravel(), minlength=len(LEVELS)) for plane in values])
    return counts / counts.sum(1, keepdims=True)


def close_looks(data: Path, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """The trunk's patches for one crop of each photo of things: around a thing, or anywhere."""
    for number, photo in enumerate(images_of(data, "things")):
        labels = np.load(data / "things" / "truth" / f"{photo.stem}.npz")["labels"]
        large = np.flatnonzero(np.bincount(labels.ravel())[1:] > LEAST_AREA) + 1
        if number % 3 and len(large):
            box = np.array(cv2.boundingRect((labels == rng.choice(large)).view(np.uint8)), float)
        else:
            sides = rng.uniform(0.2, 0.5, 2) * min(labels.shape)
            box = np.r_[rng.random(2) * (labels.shape[::-1] - sides), sides]
        yield run_trunk(surroundings(read_rgb(photo), box)[0], CLOSE_PATCHES).patches


def sampled(views: Iterable[np.ndarray], rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Features, and smooth functions of where in their views they lay."""
    tokens, places = [], []
    for patches in views:
        rows, columns = np.divmod(rng.permutation(patches[..., 0].size)[:TOKENS_A_VIEW], patches.shape[1])
        tokens.append(patches[rows, columns, -CHANNELS:].astype(np.float32))
        places.append((np.column_stack([rows, columns]) + 0.5) / patches.shape[:2])
    waves = np.cos(np.pi * np.vstack(places)[:, :, None] * np.arange(WAVES))
    return np.vstack(tokens), (waves[:, 0, :, None] * waves[:, 1, None]).reshape(len(waves), -1)[:, 1:].astype(np.float32)


def whitening(centred: np.ndarray, unwanted: np.ndarray) -> np.ndarray:
    """Principal components of unit variance, less the `unwanted` directions."""
    variances, directions = np.linalg.eigh((centred.T @ centred).astype(float) / len(centred))
    kept = slice(-PROTOTYPE_LENGTH - len(unwanted), None)
    matrix = directions[:, kept] / np.sqrt(variances[kept])
    return matrix @ np.linalg.svd(unwanted @ matrix)[2][len(unwanted) :].T


def vocabulary(features: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Spherical k-means: the centres, and the share of each."""
    words = features[rng.choice(len(features), WORDS, replace=False)]
    for _ in range(5):
        nearest = (features @ words.T).argmax(1)
        words = unit(np.array([features[nearest == word].sum(0) for word in range(WORDS)]))
    return words, np.bincount(nearest, minlength=WORDS) / len(features)


def measured(data: Path, cache: Path, rng: np.random.Generator) -> dict[str, np.ndarray]:
    photos = [photo for name, step in EVERY.items() for photo in images_of(data, name)[::step]]
    wholes = (features_of(data, cache, photo)["patches"][..., -CHANNELS:] * np.float32(TOKEN_STEP) for photo in photos)
    samples = [sampled(wholes, rng), sampled(close_looks(data, rng), rng)]
    means = np.array([tokens.mean(0) for tokens, _ in samples])
    centred = np.vstack([tokens - mean for (tokens, _), mean in zip(samples, means, strict=True)])
    # What tells a patch's position, or that it is of a close look, would make every close look match every template a little.
    of_position = [waves.T @ (tokens - mean) / len(waves) for (tokens, waves), mean in zip(samples, means, strict=True)]
    matrix = whitening(centred, np.vstack([*of_position, means[1] - means[0]])).astype(np.float16)
    words, shares = vocabulary(unit(centred @ matrix.astype(np.float32)), rng)
    return {
        "histograms": histograms(photos[::5]).astype(np.float32),
        "means": means,
        "whitening": matrix,
        "words": np.rint(127 * words / abs(words).max()).astype(np.int8),
        "word_shares": shares.astype(np.float32),
    }
