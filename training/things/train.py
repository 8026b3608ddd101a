"""Training both heads together, and watching the photos that are kept aside."""

from __future__ import annotations

import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from .examples import SHARES, Example, prompts, split, tensor
from .network import SIDE, MaskHead, Scene, SceneHead, cut_out, read_windows

_PHOTOS, _BOXES, _SEEDS = 4, 4, 32  # photos in a step; boxes, and rows of the affinity, in a photo
_RATE, _DECAY = 2.5e-3, 0.05


class Heads(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scene, self.mask = SceneHead(), MaskHead()


class Descent:
    """AdamW, with a rate that rises briefly and then falls to nothing."""

    def __init__(self, network: torch.nn.Module, steps: int) -> None:
        self.network, warm = network, max(steps // 30, 1)
        self.optimiser = torch.optim.AdamW(network.parameters(), _RATE, weight_decay=_DECAY, fused=True)
        self.schedule = torch.optim.lr_scheduler.LambdaLR(self.optimiser, lambda step: min((step + 1) / warm, 1 - step / steps))

    def step(self, loss: Tensor) -> None:
        self.optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 3.0)
        self.optimiser.step()
        self.schedule.step()


def _mask_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy and Dice, for each row."""
    logits, truth = logits.flatten(1), truth.flatten(1)
    chances = logits.sigmoid()
    dice = 1 - (2 * (chances * truth).sum(1) + 1) / (chances.sum(1) + truth.sum(1) + 1)
    return 2 * functional.binary_cross_entropy_with_logits(logits, truth, reduction="none").mean(1) + dice


def _overlap(first: Tensor, second: Tensor) -> Tensor:
    return (first & second).flatten(1).sum(1) / (first | second).flatten(1).sum(1).clamp(min=1)


def _scene_losses(example: Example, scene: Scene, rng: np.random.Generator, watched: dict[str, list[float]]) -> Tensor:
    """COCO's kinds are all labelled only in `things`, and the subject only in `subjects` and `horses`."""
    size = tuple(scene.maps.shape[:1:-1])
    covers = np.array(
        [cv2.resize((example.labels == n).astype(np.float32), size, interpolation=cv2.INTER_AREA) for n in example.ids]
    )
    covers, loss = tensor(covers).flatten(1), torch.zeros(())
    anything = tensor(cv2.resize((example.labels > 0).astype(np.float32), size, interpolation=cv2.INTER_AREA))
    if example.source == "people":
        loss = loss + (functional.softplus(-scene.maps[0, 0]) * (anything > 0.9)).mean()
    else:
        logits = scene.maps[:, int(example.source != "things")]
        loss = loss + _mask_loss(logits, anything[None])[0]
        watched[f"{example.source} map"] += _overlap(logits > 0, anything[None] > 0.5).tolist()
    odds = (covers > 0.6) / (covers > 0.6).sum(1, keepdim=True).clamp(min=1) ** 0.6
    if odds.any():
        drawn = rng.choice(odds.numel(), _SEEDS, p=(odds.double() / odds.double().sum()).flatten().numpy())
        things, seeds = np.divmod(drawn, covers.shape[1])
        loss = loss + _mask_loss(scene.affinity[seeds], covers[things]).mean()
        watched[f"{example.source} affinity"] += _overlap(scene.affinity[seeds] > 0, covers[things] > 0.5).tolist()
    return loss


def losses(heads: Heads, batch: list[Example], rng: np.random.Generator, watched: dict[str, list[float]]) -> Tensor:
    loss, rows, sources = torch.zeros(()), [], []
    for example in batch:
        scene, asked = heads.scene(*example.inputs()), prompts(example, rng, _BOXES)
        loss = loss + _scene_losses(example, scene, rng, watched) / len(batch)
        colours = tensor(example.rgb).permute(2, 0, 1)[None]
        seen = read_windows(scene.coarse, scene.middle, scene.fine, colours, asked.windows, asked.attention)
        masks = [tensor((example.labels == number) * (number > 0))[None, None] for number in asked.ids]
        truth = torch.cat([cut_out(mask, window[None], 4 * SIDE)[0] for mask, window in zip(masks, asked.windows, strict=True)])
        rows.append([*seen, asked.kinds, truth, tensor(asked.ids > 0)])
        sources += [example.source if number else "" for number in asked.ids]
    *seen, kinds, truth, real = map(torch.cat, zip(*rows, strict=True))
    mask, quality, guess = heads.mask(*(part.contiguous(memory_format=torch.channels_last) for part in seen), kinds)
    fit = _mask_loss(mask, truth) + 0.3 * _mask_loss(guess, functional.avg_pool2d(truth, 4))
    overlap = _overlap(mask > 0, truth > 0.5)
    for source, value in zip(sources, overlap.tolist(), strict=True):
        watched[f"{source} mask"] += [value] if source else []
    return loss + 3 * (fit * real).sum() / real.sum() + functional.binary_cross_entropy_with_logits(quality, overlap)


def report(watched: dict[str, list[float]]) -> str:
    return ", ".join(f"{name} {np.mean(values):.3f}" for name, values in sorted(watched.items()) if values)


def train(data: Path, cache: Path, steps: int, checkpoint: Path) -> Heads:
    rng, start = np.random.default_rng(0), time.perf_counter()
    torch.manual_seed(0)
    sets, aside = {}, []
    for name in SHARES:
        used, kept = ([Example.load(data, cache, path) for path in paths] for paths in split(data, name))
        sets[name], aside = [one for one in used if len(one.ids)], aside + [one for one in kept if len(one.ids)]
    heads = Heads()
    heads.mask.to(memory_format=torch.channels_last)
    descent = Descent(heads, steps)
    watched: dict[str, list[float]] = defaultdict(list)
    for step in range(1, steps + 1):
        drawn = [sets[name][rng.integers(len(sets[name]))] for name in rng.choice(list(SHARES), _PHOTOS, p=list(SHARES.values()))]
        descent.step(losses(heads, [one.mirrored() if rng.random() < 0.5 else one for one in drawn], rng, watched))
        if step % max(steps // 4, 1) == 0 or step == steps:
            print(f"{step} ({time.perf_counter() - start:.0f} s): {report(watched)}", flush=True)
            watched.clear()
            heads.eval()
            with torch.no_grad():
                for example in aside:
                    losses(heads, [example], np.random.default_rng(0), watched)
            print(f"  kept aside: {report(watched)}", flush=True)
            watched.clear()
            torch.save(heads.train().state_dict(), checkpoint)
    return heads.eval()
