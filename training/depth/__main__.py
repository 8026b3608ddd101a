"""Train the head for depth from one photo, and write `nearness.onnx`.

python -m training.depth DATA
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from training.features import TOKEN_STEP, feature_parser
from training.things.descent import Descent, report
from training.things.examples import tensor
from training.things.export import export_head

from .examples import Example, load, split
from .network import BothWays, NearnessHead

SHARES = {"rooms": 0.54, "stereo": 0.1, "figure": 0.12, "subjects": 0.14, "people": 0.08, "horses": 0.02}
_PHOTOS = 4


def _rises(maps: Tensor, pairs: np.ndarray) -> Tensor:
    """(2, pairs): how much higher each map is at the first place of a pair."""
    return -functional.grid_sample(maps, tensor(pairs)[None], padding_mode="border", align_corners=False)[0].diff(dim=2)[..., 0]


def _measured_loss(guess: Tensor, truth: Tensor) -> Tensor:
    """The error less its mean, which no choice of scale changes (Eigen and others), and the error of its slopes."""
    known = truth.isfinite()
    error = guess - truth.nan_to_num()
    loss = (error - error[known].mean())[known].abs().mean()
    for step in (1, 3):
        loss = loss + 0.7 * ((error[step:] - error[:-step]).abs() * (known[step:] & known[:-step])).mean()
        loss = loss + 0.7 * ((error[:, step:] - error[:, :-step]).abs() * (known[:, step:] & known[:, :-step])).mean()
    return loss


def _right_order(guess: Tensor, truth: Tensor) -> float:
    first, second = np.random.default_rng(0).choice(np.flatnonzero(truth.isfinite()), (2, 2000))
    ratios, guessed = (values.flatten()[first] - values.flatten()[second] for values in (truth, guess))
    return float((ratios * guessed > 0)[ratios.abs() > 0.1].float().nanmean())


def loss_of(head: NearnessHead, example: Example, watched: dict[str, list[float]]) -> Tensor:
    maps = head(tensor(example.patches)[None] * TOKEN_STEP, tensor(example.whole))
    loss = 0.002 * (maps[0, 1] ** 2).mean()
    if example.log_disparity is not None:
        loss = loss + 4 * _measured_loss(maps[0, 0], tensor(example.log_disparity))
        watched[f"{example.source} order"] += [] if head.training else [_right_order(maps[0, 0], tensor(example.log_disparity))]
    else:  # nothing else holds the map between the pairs
        loss = loss + maps[0, 0].diff(dim=0).abs().mean() + maps[0, 0].diff(dim=1).abs().mean()
    if len(example.borders):
        depth, relief = _rises(maps, example.borders)
        weight = 1.0 if example.source == "figure" else 0.3
        loss = loss + weight * functional.softplus(-relief).mean()
        if example.log_disparity is None:
            loss = loss + 2 * weight * (0.15 - depth).clamp(0, 0.4).mean()
        watched[f"{example.source} relief"].append(float((relief > 0).float().mean()))
        watched[f"{example.source} jumps"].append(float((depth > 0).float().mean()))
    if len(example.apart):
        loss = loss + (tensor(example.gaps) - _rises(maps, example.apart)[0]).relu().mean()
    if len(example.level):
        loss = loss + 0.5 * _rises(maps, example.level)[0].abs().mean()
    return loss


def train(data: Path, cache: Path, steps: int) -> NearnessHead:
    rng, sets, aside = np.random.default_rng(0), {}, []
    torch.manual_seed(0)
    for source in SHARES:
        used, kept = ([one for path in paths for one in load(data, cache, source, path)] for paths in split(data, source))
        sets[source], aside = used, aside + kept
    head, watched = NearnessHead(), defaultdict(list)
    descent = Descent(head, steps)
    for step in range(1, steps + 1):
        batch = [sets[name][rng.integers(len(sets[name]))] for name in rng.choice(list(SHARES), _PHOTOS, p=list(SHARES.values()))]
        descent.step(sum(loss_of(head, one.mirrored() if rng.random() < 0.5 else one, watched) for one in batch) / _PHOTOS)
        if step % max(steps // 3, 1) == 0:
            watched.clear()
            with torch.no_grad():
                for example in aside:
                    loss_of(head.eval(), example, watched)
            print(f"{step}, kept aside: {report(watched)}", flush=True)
            head.train()
    return head.eval()


def main(words: Sequence[str] | None = None) -> None:
    options = feature_parser(__doc__, [*SHARES, "photos"], 4000, "nearness.onnx").parse_args(words)
    inputs = {"patches": (torch.zeros(1, 21, 28, 1536), (1, 2)), "whole": (torch.zeros(1536), ())}
    head = NearnessHead()
    if options.steps:
        torch.save(train(options.data, options.cache, options.steps).state_dict(), options.checkpoint)
    head.load_state_dict(torch.load(options.checkpoint))
    export_head(BothWays(head), inputs, ["maps"], options.out)


if __name__ == "__main__":
    main()
