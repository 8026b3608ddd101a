"""The teacher: a small head on DINOv2's patches that learns, from the photos that people segmented, what they would part."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from training.features import TOKEN_STEP

from .readings import Reading

WIDTH = 48
_SIDES = (5.0, 13.0)  # pixels either side of a crest at which the patches are compared
_CELLS = 256  # whose pairs are looked at in one step
_NEARBY = 20.0  # cells; a pair's weight falls with its distance on this scale, since regions are connected


@dataclass(frozen=True)
class Lesson:
    """A picture, and what should be said of it."""

    reading: Reading
    borders: np.ndarray
    """The chance of a boundary at each crest point."""
    segments: np.ndarray
    """(label images, cells)."""
    opinion: np.ndarray | None = None
    """(cells, n): the teacher's embedding, where `segments` only holds the masks of some things."""
    features: np.ndarray | None = None
    """(WIDTH, rows / 16, columns / 16): what the teacher made of the patches."""


def sampled(grids: Tensor, points: Tensor, size: tuple[int, int]) -> Tensor:
    """(pictures, channels, n): grids that are stretched over pictures of this size, at (pictures, n, 2) pixels."""
    places = (2 * points + 1) / torch.tensor(size) - 1
    return F.grid_sample(grids, places[:, None], padding_mode="border", align_corners=False)[:, :, 0]


def random_cells(reading: Reading) -> tuple[Tensor, Tensor]:
    """Some cells of the embedding, and a weight for each pair of them. The weights sum to 1."""
    rows, columns = reading.embedding.shape[:2]
    cells = torch.randperm(rows * columns)[:_CELLS]
    places = torch.stack([cells // columns, cells % columns], 1).float()
    weights = torch.exp(-torch.cdist(places, places) / _NEARBY).fill_diagonal_(0)
    return cells, weights / weights.sum()


def distances(points: Tensor) -> Tensor:
    """The squared distance of each pair of rows."""
    squares = points.square().sum(1)
    return squares[:, None] + squares - 2 * points @ points.T


def together(segments: np.ndarray, cells: Tensor) -> Tensor:
    """For each pair of cells, the share of the label images in which they have one label."""
    labels = torch.from_numpy(segments)[:, cells]
    return (labels[:, :, None] == labels[:, None]).float().mean(0)


class Teacher(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Linear(1536, WIDTH)
        self.mix = nn.Sequential(nn.GELU(), nn.Dropout2d(0.1), nn.Conv2d(WIDTH, WIDTH, 3, padding=1, padding_mode="replicate"))
        self.embed = nn.Conv2d(WIDTH, 16, 1)
        self.judge = nn.Sequential(nn.Linear(WIDTH * (1 + len(_SIDES)), 48), nn.GELU(), nn.Linear(48, 1))

    def forward(self, patches: np.ndarray, reading: Reading) -> tuple[Tensor, Tensor, Tensor]:
        """The boundary's logit at each crest point, the embedding of each cell, and the features that both come from."""
        kept = F.dropout(torch.full((patches.shape[2],), TOKEN_STEP), 0.25, self.training)
        features = F.linear(torch.from_numpy(patches).float(), self.project.weight * kept, self.project.bias)
        features = features.permute(2, 0, 1)[None]
        features = features + self.mix(features)
        points = torch.from_numpy(reading.points).float()[None]
        normals = torch.from_numpy(reading.normals)
        seen = [sampled(features, points, reading.size)]
        for side in _SIDES:
            ahead, behind = (sampled(features, points + way * normals, reading.size) for way in (side, -side))
            seen.append((ahead - behind).abs())
        embedding = F.interpolate(self.embed(features), reading.embedding.shape[:2], mode="bilinear")
        return self.judge(torch.cat(seen, 1)[0].T)[:, 0], embedding[0].flatten(1).T, features


def train_teacher(photos: Sequence[tuple[np.ndarray, Lesson]], steps: int, rng: np.random.Generator) -> Teacher:
    """Each photo comes as its patches and its true labels."""
    teacher = Teacher()
    optimiser = torch.optim.AdamW(teacher.parameters(), weight_decay=0.3, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1.5e-3, steps + 10, pct_start=0.1, cycle_momentum=False)
    for index in rng.integers(len(photos), size=steps):
        patches, lesson = photos[index]
        logits, embedding, _ = teacher(patches, lesson.reading)
        cells, weights = random_cells(lesson.reading)
        odds = 3 - distances(embedding[cells])
        loss = F.binary_cross_entropy_with_logits(odds, together(lesson.segments, cells), weights, reduction="sum")
        loss = 0.5 * loss + F.binary_cross_entropy_with_logits(logits, torch.from_numpy(lesson.borders))
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
    return teacher.eval()
