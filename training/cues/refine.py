"""Training the branch."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from . import lessons, scenes
from .branch import Branch
from .examples import HELD_OUT
from .lessons import Blend, embedded, sharing
from .readings import Reader
from .teacher import Lesson, distances, random_cells, sampled, train_teacher

BATCH = 4
TEACHER_STEPS = 2500  # of one photo
DRAWN = 160  # scenes, which keep the branch from unlearning drawings
_LOSS_WEIGHTS = torch.tensor([1.0, 0.4, 0.03])


def losses(branch: Branch, reader: Reader, batch: Sequence[Lesson], blend: Blend) -> Tensor:
    """Those of the boundary, of the embedding, and of the guess at the teacher's features."""
    readings = [lesson.reading for lesson in batch]
    corrections, guesses = branch.both(*map(torch.from_numpy, reader.floats(readings).values()))
    points = torch.from_numpy(np.stack([reading.points for reading in readings])).float()
    offsets = sampled(corrections[:, :1], points, readings[0].size)[:, 0]
    total = torch.zeros(3)
    for lesson, offset, correction, guess in zip(batch, offsets, corrections, guesses, strict=True):
        odds = blend.alone[0] * (torch.from_numpy(lesson.reading.logits) + offset) + blend.alone[1]
        cells, weights = random_cells(lesson.reading)
        apart = distances(embedded(lesson.reading)[cells] + correction[1:].flatten(1).T[cells])
        each = [
            F.binary_cross_entropy_with_logits(odds, torch.from_numpy(lesson.borders)),
            F.binary_cross_entropy_with_logits(3 - apart, sharing(lesson, cells, blend), weights, reduction="sum"),
            torch.zeros(()) if lesson.features is None else F.mse_loss(guess, torch.from_numpy(lesson.features).float()),
        ]
        total = total + torch.stack(each)
    return total / len(batch)


@torch.no_grad()
def judge(branch: Branch, reader: Reader, unseen: Sequence[Lesson], blend: Blend) -> np.ndarray:
    """The mean losses of the boundary and the embedding, always on the same cells."""
    with torch.random.fork_rng():
        torch.manual_seed(0)
        return np.mean([losses(branch.eval(), reader, [lesson], blend)[:2].numpy() for lesson in unseen], 0).round(4)


def train_branch(
    reader: Reader, taught: Sequence[Lesson], unseen: Sequence[Lesson], blend: Blend, steps: int, rng: np.random.Generator
) -> Branch:
    branch = Branch().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(branch.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps + 10, pct_start=0.05, cycle_momentum=False)
    sizes = np.array([lesson.reading.size[0] for lesson in taught])
    print("the first network alone: boundary, embedding", judge(branch, reader, unseen, blend), flush=True)
    for step in range(1, steps + 1):
        batch = [taught[index] for index in rng.choice(np.flatnonzero(sizes == rng.choice(sizes)), BATCH)]
        optimiser.zero_grad()
        (losses(branch.train(), reader, batch, blend) @ _LOSS_WEIGHTS).backward()
        optimiser.step()
        schedule.step()
        if step % 400 == 0 or step == steps:
            print(f"step {step}: on photos kept aside", judge(branch, reader, unseen, blend), flush=True)
    return branch.eval()


def refine(data: Path, cache: Path, reader: Reader, steps: int) -> tuple[Branch, list[Lesson]]:
    """Train the teacher, let it label the photos that only have masks, and train the branch. Also returns its lessons."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    seen = lessons.photos(data, cache, reader, rng)
    unseen = seen[HELD_OUT]
    del seen[HELD_OUT]
    teacher = train_teacher(seen, min(TEACHER_STEPS, 2 * steps), rng)
    blend = lessons.fit_blend(teacher, unseen)
    taught = [lesson for _, lesson in seen] + list(lessons.masked(data, cache, reader, teacher, blend, rng))
    for scene in (scenes.shapes(rng) for _ in range(min(DRAWN, steps))):
        taught.append(lessons.labelled(reader.read(scene.image, rng), np.asarray(scene.segments)))
    return train_branch(reader, taught, [lesson for _, lesson in unseen], blend, steps, rng), taught
