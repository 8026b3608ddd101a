"""The referee: logistic regression on the trunk's descriptions of faces, and of what most nearly fools the verifier."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from imparse.stages.objects.proposer import SAME_FACE, Run, look, strongest
from imparse.stages.objects.referee import REFEREE, description

from . import photos
from .fitting import shown, tiles
from .photos import Photo
from .sketches import sketch

_SPREAD = (0.04, 0.04, 0.08, 0.1)  # of the poses that the verifier leaves
_GUESSES = 20  # of each photo are shown to the verifier,
_FROM_EACH = 6  # and so many may be kept
_FALSE_FOR_EACH_FACE = 2
_RIDGE = 300.0  # chosen on the photos that are kept aside


def false_tiles(verifier: Run, album: Sequence[Photo], guesses: Sequence[np.ndarray], count: int) -> list[np.ndarray]:
    """The false guesses that the verifier likes best, where it moves them. Every third photo is in grey."""
    found = []
    for index, (coloured, each) in enumerate(zip(album, guesses, strict=True)):
        photo = coloured if index % 3 else photos.in_grey(coloured)
        poses, odds = look(verifier, photo.rgb, each[:_GUESSES])
        kept = strongest(poses, odds, SAME_FACE)
        found += [(odds[i], photo.rgb, poses[i]) for i in kept[photos.misses(photo, poses[kept])][:_FROM_EACH]]
    found.sort(key=lambda entry: -entry[0])
    return [tiles(rgb, [pose], REFEREE)[0] for _, rgb, pose in found[:count]]


def _described(plain: list[np.ndarray], worn: list[np.ndarray]) -> np.ndarray:
    rim = (len(plain[0]) - REFEREE.side) // 2
    views = [tile[rim : rim + REFEREE.side, rim : rim + REFEREE.side] for tile in plain]
    for start in range(0, len(worn), 50):
        part = worn[start : start + 50]
        moves = torch.randn(len(part), 4).clamp(-2.2, 2.2) * torch.tensor(_SPREAD)
        views += list(shown(part, moves, REFEREE).permute(0, 2, 3, 1).round().byte().numpy())
    return np.array([description(view) for view in views])


def examples(
    verifier: Run, album: Sequence[Photo], guesses: Sequence[np.ndarray], faces: list[np.ndarray]
) -> tuple[np.ndarray, np.ndarray]:
    """The descriptions of the faces' tiles and of false ones, as they are and worn."""
    false = false_tiles(verifier, album, guesses, _FALSE_FOR_EACH_FACE * len(faces))
    return _described(faces, 2 * faces), _described(false, false[: len(faces)])


def drawn_examples(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The descriptions of so many drawn faces, and of as many other drawings."""
    rng = np.random.default_rng(0)
    faces, others = ([description(sketch(rng, REFEREE, is_face)) for _ in range(count)] for is_face in (True, False))
    return np.array(faces), np.array(others)


def fit_referee(*sets: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """The slopes, and last the intercept. Each set holds descriptions of faces and of other things."""
    faces, others = map(np.vstack, zip(*sets, strict=True))
    truth = np.repeat([1, 0], [len(faces), len(others)])
    model = LogisticRegression(C=1 / _RIDGE, max_iter=500).fit(np.vstack([faces, others]), truth)
    return np.r_[model.coef_[0], model.intercept_].astype(np.float32)
