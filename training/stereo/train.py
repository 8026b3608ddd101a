"""Teach the descriptor to pick each pixel's match out of its row."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from . import examples
from .network import MARGIN, Descriptor

BATCH = 6
SHARPNESS = 16  # log odds per unit of cosine


def _loss(left: torch.Tensor, right: torch.Tensor, disparity: torch.Tensor) -> torch.Tensor:
    """Cross-entropy over the right row, with the truth shared between the two nearest columns."""
    left, right = (functional.normalize(planes.permute(0, 2, 3, 1), dim=3) for planes in (left, right))
    log_odds = ((SHARPNESS * left) @ right.transpose(2, 3)).log_softmax(3)
    columns = log_odds.shape[3]
    match = torch.arange(columns) - disparity[:, MARGIN:-MARGIN, MARGIN:-MARGIN]
    known = (match >= 0) & (match < columns - 1)
    match = match.where(known, 0)
    before, after = log_odds.gather(3, match.long()[..., None] + torch.arange(2)).unbind(3)
    return -torch.lerp(before, after, match.frac())[known].mean()


def train(data: Path, steps: int, checkpoint: Path) -> None:
    torch.manual_seed(0)
    rng, pairs, posters = np.random.default_rng(0), examples.read_pairs(data), examples.read_posters(data)
    network = Descriptor().to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 1e-2, total_steps=steps, pct_start=0.05)
    losses = []
    for step in range(1, steps + 1):
        left, right, disparity = zip(*(examples.example(pairs, posters, rng) for _ in range(BATCH)), strict=True)
        views = torch.from_numpy(np.stack(left + right)).float().permute(0, 3, 1, 2)
        ours, theirs = network(views).chunk(2)
        loss = _loss(ours, theirs, torch.from_numpy(np.stack(disparity)).float())
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0 or step == steps:
            print(f"step {step}: loss {np.mean(losses[-200:]):.3f}", flush=True)
            torch.save(network.state_dict(), checkpoint)
