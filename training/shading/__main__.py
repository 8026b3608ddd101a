"""Train the network that proposes normals from shading. It needs no data: every picture is drawn here."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from training.arguments import trainer_parser

from .network import ShadingNetwork
from .pictures import example
from .shapes import sheet, solid

SOLIDS, SHEETS = 7, 5  # in each batch


def train(steps: int, shapes: int, checkpoint: Path) -> None:
    """Each shape is drawn once, and is turned and lit anew whenever it is used."""
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    pools = [([solid(rng) for _ in range(shapes)], True)] * SOLIDS + [([sheet(rng) for _ in range(shapes)], False)] * SHEETS
    network = ShadingNetwork().to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, steps, pct_start=0.04, anneal_strategy="linear")
    recent = []
    for step in range(1, steps + 1):
        batch = [example(rng, pool[rng.integers(shapes)], is_solid) for pool, is_solid in pools]
        planes, truth = (torch.from_numpy(np.stack(part)) for part in zip(*batch, strict=True))
        with torch.autocast("cpu", torch.bfloat16):
            guess = network(planes.contiguous(memory_format=torch.channels_last)).float().contiguous()
        inside = truth.square().sum(1)
        cosine = (guess * truth).sum(1) * (guess.square().sum(1) + 1e-6).rsqrt()
        chords = ((F.relu(2 - 2 * cosine) + 1e-3).sqrt() * inside).sum((1, 2)) / inside.sum((1, 2))
        optimiser.zero_grad()
        chords.mean().backward()
        optimiser.step()
        schedule.step()
        recent.append([chords[:SOLIDS].mean().item(), chords[SOLIDS:].mean().item()])
        if step % 250 == 0 or step == steps:
            print(f"step {step}: degrees on solids, sheets", np.degrees(np.mean(recent[-250:], 0)).round(1), flush=True)
            torch.save(network.state_dict(), checkpoint)


def export(checkpoint: Path, target: Path) -> None:
    network = ShadingNetwork().eval()
    network.load_state_dict(torch.load(checkpoint))
    axes = {name: {2: "rows", 3: "columns"} for name in ("planes", "normals")}
    sample = (torch.zeros(1, 6, 32, 32),)
    torch.onnx.export(network, sample, target, input_names=["planes"], output_names=["normals"], dynamic_axes=axes, dynamo=False)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = trainer_parser(__doc__, steps=9000, makes="shading.onnx")
    parser.add_argument("--scenes", type=int, default=3000, help="how many solids to draw, and how many sheets")
    options = parser.parse_args(arguments)
    if options.steps:
        train(options.steps, options.scenes, options.checkpoint)
    export(options.checkpoint, options.out)


if __name__ == "__main__":
    main()
