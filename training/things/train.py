"""Training the scene head and the mask head together, and watching the photos that are kept aside."""

from __future__ import annotations

import time
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from imparse.stages.things.prompts import encode

from .asking import NOTHING, questions
from .descent import Descent, report
from .examples import Example, split, tensor
from .losses import mask_loss, overlap
from .masking import SIDE, MaskHead, Seen, Windows, cut_out, votes_of
from .network import COARSE, Scene, SceneHead, affinities, kinships

SHARES = {"things": 0.34, "people": 0.36, "rooms": 0.1, "subjects": 0.18, "horses": 0.02}  # of the training steps
_PHOTOS, _BOXES, _SEEDS = 4, 5, 32  # photos in a step; boxes, and rows of the affinity, in a photo
_RATE = 3e-3
_BLIND = 0.2  # the share of the boxes that see nothing of what the scene head learned, and must go by kinship

Watched = dict[str, list[float]]


class Heads(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.scene, self.mask = SceneHead(), MaskHead()


def _thing_loss(example: Example, scene: Scene, watched: Watched) -> Tensor:
    """COCO's kinds are all labelled only in `things`."""
    anything, logits = example.covers.sum(0, keepdim=True), scene.thing.flatten()[None]
    if example.source == "things":
        watched["things map"] += overlap(logits > 0, anything > 0.5).tolist()
        return mask_loss(logits, anything.clamp(max=1))[0]
    return (functional.softplus(-logits) * (anything > 0.9)).mean() * (example.source == "people") * 0.5


def _affinity_loss(example: Example, scene: Scene, alike: Tensor, rng: np.random.Generator, watched: Watched) -> Tensor:
    inside = example.covers > 0.6
    if not inside.any():
        return torch.zeros(())
    odds = (inside / inside.sum(1, keepdim=True).clamp(min=1) ** 0.6).double().flatten().numpy()
    things, seeds = np.divmod(rng.choice(len(odds), _SEEDS, p=odds / odds.sum()), inside.shape[1])
    logits = affinities(scene, alike, torch.tensor(seeds))
    watched[f"{example.source} affinity"] += overlap(logits > 0, example.covers[things] > 0.5).tolist()
    return mask_loss(logits, example.covers[things]).mean()


def _truths(example: Example, things: np.ndarray, windows: Tensor) -> tuple[Tensor, Tensor]:
    """The true mask in each window, and the share of its thing that the window holds."""
    masks = [tensor((example.labels == example.ids[thing]) & (thing != NOTHING))[None, None] for thing in things]
    truths = torch.cat([cut_out(mask, window[None], 4 * SIDE)[0] for mask, window in zip(masks, windows, strict=True)])
    held = truths.mean((1, 2)) * (windows[:, 2:] - windows[:, :2]).prod(1).abs()
    return truths, (held / tensor(example.areas[things])).clamp(max=1)


def losses(heads: Heads, batch: list[Example], rng: np.random.Generator, watched: Watched) -> Tensor:
    loss, rows, images, sources = torch.zeros(()), [], [], []
    for example in batch:
        scene, alike = heads.scene(*example.inputs()), example.alike()
        loss = loss + (_thing_loss(example, scene, watched) + _affinity_loss(example, scene, alike, rng, watched)) / len(batch)
        prompts, things = questions(example, rng, _BOXES)
        told = {name: tensor(values) for name, values in encode(prompts, example.queries, scene.thing.shape).items()}
        windows = told["windows"][:, [2, 1, 0, 3]] if heads.training and rng.random() < 0.5 else told["windows"]
        images.append(Windows(windows, scene.coarse, kinships(alike)))
        seen = images[-1].read(scene.detail, scene.middle, scene.fine, example.colours(), told["attention"], told["marks"])
        rows.append([*seen, told["kinds"], *_truths(example, things, windows)])
        sources += [f"{example.source} {'pointed' if len(prompts[0].points) else 'mask'}"] * len(things)
    coarse, middle, fine, kinds, truth, held = map(torch.cat, zip(*rows, strict=True))
    if heads.training:
        coarse = coarse * ((torch.rand(len(coarse), 1) > _BLIND) | (torch.arange(coarse.shape[1]) >= COARSE))[:, :, None, None]
    seen = Seen(*(part.contiguous(memory_format=torch.channels_last) for part in (coarse, middle, fine)))
    mask, quality, guess = heads.mask(seen, kinds, votes_of(images))
    fit, real = mask_loss(mask, truth) + 0.3 * mask_loss(guess, functional.avg_pool2d(truth, 4)), (held > 0.5).float()
    overlaps = overlap(mask > 0, truth > 0.5) * held
    for source, value, counts in zip(sources, overlaps.tolist(), real.tolist(), strict=True):
        watched[source] += [value] * int(counts)
    return (
        loss + 3 * (fit * real).sum() / real.sum().clamp(min=1) + functional.binary_cross_entropy_with_logits(quality, overlaps)
    )


def _examples(data: Path, cache: Path, paths: list[Path], teach: bool) -> list[Example]:
    return [example for path in paths if len((example := Example.load(data, cache, path, teach)).ids)]


def train(data: Path, cache: Path, steps: int, checkpoint: Path) -> None:
    rng, start = np.random.default_rng(0), time.perf_counter()
    torch.manual_seed(0)
    sets = {name: found for name in SHARES if (found := _examples(data, cache, split(data, name)[0], teach=True))}
    aside = _examples(data, cache, [path for name in SHARES for path in split(data, name)[1]], teach=False)
    heads, shares = Heads(), np.array([SHARES[name] for name in sets])
    heads.mask.to(memory_format=torch.channels_last)
    descent = Descent(heads, steps, _RATE, muon=True)
    watched: Watched = defaultdict(list)
    for step in range(1, steps + 1):
        drawn = [sets[name][rng.integers(len(sets[name]))] for name in rng.choice(list(sets), _PHOTOS, p=shares / shares.sum())]
        descent.step(losses(heads, drawn, rng, watched))
        if step % max(steps // 4, 1) == 0 or step == steps:
            print(f"{step} ({time.perf_counter() - start:.0f} s): {report(watched)}", flush=True)
            watched.clear()
            heads.eval()
            with torch.no_grad():
                for index, example in enumerate(aside):
                    losses(heads, [example], np.random.default_rng(index), watched)
            print(f"  kept aside: {report(watched)}", flush=True)
            watched.clear()
            torch.save(heads.train().state_dict(), checkpoint)
