"""The losses and the training loop."""

from __future__ import annotations

import copy
import math
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from . import examples, scenes
from .examples import Example
from .network import CueNetwork

# Crops per batch from each source, on average.
SHARES = {"photos": 2.9, "figures": 1.7, "horses": 0.4, "shapes": 0.8, "curves": 1.0, "cracks": 0.55, "wires": 0.65}
BATCH = 8
POSITIVE_WEIGHT = 4.0


def sources(data: Path, drawn: int, rng: np.random.Generator) -> dict[str, list[Example]]:
    photos = examples.photos(data)
    return {
        "photos": photos,
        "figures": [photo for photo in photos if photo.figure is not None],
        "horses": examples.horses(data),
        "shapes": [scenes.shapes(rng) for _ in range(drawn)],
        "curves": [scenes.curves(rng, photos[i % len(photos)].image) for i in range(drawn)],
        "cracks": examples.thin_structures(data / "cracks"),
        "wires": examples.thin_structures(data / "wires"),
    }


def batch(rng: np.random.Generator, pools: dict[str, list[Example]]) -> dict[str, Tensor]:
    """Systematic sampling over the sources, so that every batch has about the same mix."""
    names, edges = list(SHARES), np.cumsum(list(SHARES.values()))
    chosen = [pools[names[i]] for i in np.searchsorted(edges, (np.arange(BATCH) + rng.random()) * edges[-1] / BATCH)]
    crops = [examples.crop(rng, pool[rng.integers(len(pool))]) for pool in chosen]
    return {key: torch.from_numpy(np.stack([crop[key] for crop in crops])) for key in crops[0]}


def line_loss(logits: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy of the boundary and ridge maps, over the pixels that are labelled."""
    each = F.binary_cross_entropy_with_logits(
        logits, target.clamp(0, 1), pos_weight=torch.tensor(POSITIVE_WEIGHT), reduction="none"
    )
    return ((each * (target >= 0)).mean((0, 2, 3)) * torch.tensor([1.6, 0.7])).sum()


def figure_loss(vectors: Tensor, target: Tensor) -> Tensor:
    """Logistic loss on the product with the true direction."""
    known = target.abs().sum(-1) > 0
    return (F.softplus(-(vectors.permute(0, 2, 3, 1) * target).sum(-1)) * known).sum() / (known.sum() + 200)


def embedding_loss(embedding: Tensor, segments: Tensor) -> Tensor:
    """Two cells share a region with log odds of 3 less their squared distance."""
    points, labels = embedding.flatten(2).transpose(1, 2), segments.flatten(2)
    anchors = torch.randperm(points.shape[1])[:64]
    distance = (points[:, anchors, None] - points[:, None]).square().sum(-1)
    same = (labels[:, :, anchors, None] == labels[:, :, None]).float().mean(1)
    known = (labels[:, 0, 0] >= 0).float()
    return (F.binary_cross_entropy_with_logits(3 - distance, same, reduction="none").mean((1, 2)) * known).mean()


def train(data: Path, steps: int, drawn: int, checkpoint: Path) -> None:
    """Train from the ImageNet weights, saving a running average of the network now and then."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    pools = sources(data, drawn, rng)
    network = CueNetwork()
    network.trunk.load_imagenet()
    network.to(memory_format=torch.channels_last)
    average = copy.deepcopy(network)
    heads = [value for name, value in network.named_parameters() if not name.startswith("trunk")]
    groups = [{"params": list(network.trunk.parameters()), "lr": 8e-4}, {"params": heads, "lr": 4e-3}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda i: min(i / 100 + 0.01, 0.5 + 0.5 * math.cos(math.pi * i / steps))
    )
    recent = []
    for step in range(1, steps + 1):
        crops = batch(rng, pools)
        with torch.autocast("cpu", torch.bfloat16):
            lines, figure, embedding = network(crops["image"].permute(0, 3, 1, 2).float())
        losses = [
            line_loss(lines.float(), crops["lines"]),
            0.05 * figure_loss(figure.float(), crops["figure"]),
            0.12 * embedding_loss(embedding.float(), crops["segments"]),
        ]
        optimiser.zero_grad()
        torch.stack(losses).sum().backward()
        optimiser.step()
        schedule.step()
        recent.append([loss.item() for loss in losses])
        if step % 10 == 0 or step == steps:
            for mean, value in zip(average.state_dict().values(), network.state_dict().values(), strict=True):
                if mean.is_floating_point():
                    mean.lerp_(value, max(0.02, min(50 / step, 1)))
        if step % 200 == 0 or step == steps:
            print(f"step {step}: lines, figure, embedding", np.mean(recent[-200:], 0).round(4), flush=True)
            torch.save(average.state_dict(), checkpoint)
