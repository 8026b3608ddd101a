"""What the branch is taught: people's labels where there are any, and elsewhere the masks and the teacher's opinion."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from training.features import features_of, images_of
from training.logistic import logistic

from .examples import read_rgb
from .readings import Reader, Reading, near_borders, on_cells
from .teacher import Lesson, Teacher, distances, random_cells, together

MASKED = ("things", "subjects")
_OUTLINE = 0.8  # a crest on a mask's outline is a boundary with at least this chance; masks are drawn loosely
_ACROSS = 0.15  # scales the chance that two cells share a region if a mask parts them


@dataclass(frozen=True)
class Blend:
    """The weights of logistic regressions, each ending in its constant."""

    alone: np.ndarray
    """From the first network's logit on a crest to the share of people who draw a border there."""
    border: np.ndarray
    """The same from that logit and the teacher's."""
    pair: np.ndarray
    """From two cells' squared distances in the two embeddings to the share of people who put them in one region."""


def labelled(reading: Reading, segments: np.ndarray) -> Lesson:
    return Lesson(reading, near_borders(reading, segments), on_cells(reading, segments))


def photos(data: Path, cache: Path, reader: Reader, rng: np.random.Generator) -> list[tuple[np.ndarray, Lesson]]:
    """The photos that people segmented, each with the trunk's patches."""
    return [
        (features_of(data, cache, path)["patches"], labelled(reader.read(read_rgb(path), rng), _truth(path)["segments"]))
        for path in images_of(data, "photos")
    ]


def _truth(image: Path) -> dict[str, np.ndarray]:
    return dict(np.load(image.parent.parent / "truth" / f"{image.stem}.npz"))


def embedded(reading: Reading) -> Tensor:
    return torch.from_numpy(reading.embedding).flatten(0, 1)


@torch.no_grad()
def fit_blend(teacher: Teacher, unseen: Sequence[tuple[np.ndarray, Lesson]]) -> Blend:
    """How far each of the two should be believed, judged on photos that neither has seen."""
    crests, pairs = [], []
    for patches, lesson in unseen:
        logits, opinion, _ = teacher(patches, lesson.reading)
        crests.append(np.column_stack([lesson.reading.logits, logits.numpy(), np.ones(len(logits)), lesson.borders]))
        cells, weights = random_cells(lesson.reading)
        apart = [distances(embedding[cells]) for embedding in (embedded(lesson.reading), opinion)]
        columns = [*apart, torch.ones_like(weights), together(lesson.segments, cells), weights / weights.mean()]
        pairs.append(torch.stack(columns, -1)[::8].flatten(0, 1).numpy())
    crest, pair = np.vstack(crests), np.vstack(pairs).astype(float)
    return Blend(
        alone=logistic(crest[:, [0, 2]], crest[:, 3], np.ones(len(crest)), 1),
        border=logistic(crest[:, :3], crest[:, 3], np.ones(len(crest)), 1),
        pair=logistic(pair[:, :3], pair[:, 3], pair[:, 4], 1),
    )


def masked(data: Path, cache: Path, reader: Reader, teacher: Teacher, blend: Blend, rng: np.random.Generator) -> Iterator[Lesson]:
    """The photos that only have masks of some things, model-labelled."""
    for path in (path for name in MASKED for path in images_of(data, name)):
        truth = _truth(path)
        lesson = labelled(reader.read(read_rgb(path), rng), truth["labels" if "labels" in truth else "mask"][None])
        with torch.no_grad():
            logits, opinion, features = teacher(features_of(data, cache, path)["patches"], lesson.reading)
            features = F.interpolate(features, lesson.reading.taps["deep"].shape[:2], mode="bilinear")[0]
        odds = blend.border[0] * lesson.reading.logits + blend.border[1] * logits.numpy() + blend.border[2]
        borders = np.maximum(1 / (1 + np.exp(-odds)), _OUTLINE * lesson.borders).astype(np.float32)
        yield replace(lesson, borders=borders, opinion=opinion.half().numpy(), features=features.half().numpy())


def sharing(lesson: Lesson, cells: Tensor, blend: Blend) -> Tensor:
    """For each pair of cells, the chance that they lie in one region."""
    same = together(lesson.segments, cells)
    if lesson.opinion is None:
        return same
    own, taught = (distances(points[cells].float()) for points in (embedded(lesson.reading), torch.from_numpy(lesson.opinion)))
    return torch.sigmoid(blend.pair[0] * own + blend.pair[1] * taught + blend.pair[2]) * (_ACROSS + (1 - _ACROSS) * same)
