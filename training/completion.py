"""Learn how things go on behind others, by covering whole masks with other masks, and write `completion.onnx`.

python -m training.completion DATA
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from imparse.runtime.manifest import WEIGHTS
from imparse.stages.layers.prior import CELLS, shares, window_of
from training.things.examples import instances, split

SETS = ("things", "people", "subjects", "horses")
_SIDE, _CANVAS = 64, 144  # pixels: a stored mask's longer side, and the scene's
_SMALLEST = 400  # pixels; smaller masks are too coarse to teach a shape
_BATCH = 32
_RATE = 6e-3
_MADE = 0.25  # the share of boxes and ellipses, which stand for the furniture and tableware that the sets seldom show whole
_MEETING = 0.15  # the share of covers that only border on the thing, as a floor does, or a neighbour in the wrong order
_FRAMED = 0.25  # the chance that the frame comes close on each side, and may cut the thing
_LEAST_SHOWN = 0.3  # of the whole
_STRAY = 0.05  # the share of things with a piece that belongs to something else


def whole_masks(image: Path) -> list[np.ndarray]:
    """The things that are in one piece and hardly touch another, each cut out and brought to one size."""
    labels, masks = instances(image), []
    for number in np.flatnonzero(np.bincount(labels.ravel())[1:] >= _SMALLEST) + 1:
        mask = (labels == number).view(np.uint8)
        around = labels[cv2.dilate(mask, np.ones((5, 5))) > mask]
        if cv2.connectedComponents(mask)[0] == 2 and (around > 0).sum() < 0.05 * around.size:
            left, top, width, height = cv2.boundingRect(mask)
            size = [max(round(side * _SIDE / max(width, height)), 2) for side in (width, height)]
            masks.append(cv2.resize(255 * mask[top : top + height, left : left + width], size, interpolation=cv2.INTER_AREA))
    return masks


def _placed(rng: np.random.Generator, masks: list[np.ndarray], centre: np.ndarray, scale: float) -> np.ndarray:
    mask, turn = masks[rng.integers(len(masks))], rng.normal(0, 8)
    if rng.random() < _MADE:
        mask = np.full(rng.permutation([_SIDE, int(_SIDE * rng.uniform(0.3, 1) ** rng.choice([1, 2]))]), 255, np.uint8)
        if rng.random() < 0.4:
            mask = 255 * cv2.getStructuringElement(cv2.MORPH_ELLIPSE, mask.shape)
        turn *= rng.choice([0.3, 4])
    middle = np.array(mask.shape[::-1]) / 2
    matrix = cv2.getRotationMatrix2D(middle, turn, scale)
    matrix[:, 2] += centre - middle
    return cv2.warpAffine(cv2.flip(mask, 1) if rng.random() < 0.5 else mask, matrix, (_CANVAS, _CANVAS)) > 127


def example(rng: np.random.Generator, masks: list[np.ndarray]) -> np.ndarray:
    """(3, cells, cells): what shows of a thing, what lies in front of it, and what that hides."""
    middle = np.full(2, _CANVAS / 2)
    while True:
        whole = _placed(rng, masks, middle, 1)
        if rng.random() < _STRAY:
            whole |= _placed(rng, masks, rng.uniform(0, _CANVAS, 2), rng.uniform(0.2, 0.8))
        cover = np.zeros_like(whole)
        for _ in range(rng.integers(1, 4)):
            meets = rng.random() < _MEETING
            other = _placed(rng, masks, middle + rng.normal(0, 0.33 * _SIDE, 2), np.exp(rng.uniform(-0.8, 0.7) + 0.4 * meets))
            cover |= other & ~whole if meets else other
        top, left, bottom, right = rng.integers(30, 62, 4) * (rng.random(4) < _FRAMED)
        whole, cover = (mask[top : _CANVAS - bottom, left : _CANVAS - right] for mask in (whole, cover))
        shown = whole & ~cover
        if np.count_nonzero(shown) > _LEAST_SHOWN * np.count_nonzero(whole):
            window = window_of(cv2.boundingRect(shown.view(np.uint8)), shown.shape)
            return np.stack([shares(mask[window]) for mask in (shown, cover, whole & cover)])


def _block(before: int, after: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU())


class ShapePrior(nn.Module):
    """A small U-Net, whose coarsest level sees the whole window."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList(
            [
                _block(2, 16, 2),
                nn.Sequential(_block(16, 32, 2), _block(32, 32)),
                nn.Sequential(_block(32, 48, 2), _block(48, 48), _block(48, 48)),
            ]
        )
        self.narrow = nn.ModuleList([nn.Conv2d(48, 32, 1), nn.Conv2d(32, 16, 1)])
        self.up = nn.ModuleList([_block(32, 32), _block(16, 16)])
        self.last = nn.Sequential(nn.Conv2d(16, 4, 3, padding=1), nn.PixelShuffle(2))

    def forward(self, maps: Tensor) -> Tensor:
        levels = []
        for down in self.down:
            maps = down(maps)
            levels.append(maps)
        for narrow, up, level in zip(self.narrow, self.up, levels[-2::-1], strict=True):
            maps = up(level + functional.interpolate(narrow(maps), scale_factor=2.0))
        return self.last(maps)


def _batch(rng: np.random.Generator, masks: list[np.ndarray], count: int) -> Tensor:
    return torch.from_numpy(np.stack([example(rng, masks) for _ in range(count)])).contiguous(memory_format=torch.channels_last)


def train(masks: list[np.ndarray], steps: int) -> ShapePrior:
    torch.manual_seed(0)
    rng, prior = np.random.default_rng(0), ShapePrior().to(memory_format=torch.channels_last)
    descent = torch.optim.AdamW(prior.parameters(), _RATE, weight_decay=0.02, fused=True)
    rates = torch.optim.lr_scheduler.LinearLR(descent, 1, 0, steps)
    for _ in range(steps):
        batch = _batch(rng, masks, _BATCH)
        cover, hidden = batch[:, 1:2], batch[:, 2:]
        descent.zero_grad()
        functional.binary_cross_entropy_with_logits(prior(batch[:, :2]), hidden / cover.clamp(1e-6), cover).backward()
        descent.step()
        rates.step()
    return prior.eval()


def report(prior: ShapePrior, masks: list[np.ndarray]) -> str:
    """The prior against the convex hull of what shows."""
    batch = _batch(np.random.default_rng(1), masks, 1000)
    shown, cover, hidden = batch.numpy().swapaxes(0, 1)
    hulls = [cv2.fillConvexPoly(np.zeros(one.shape), cv2.convexHull(cv2.findNonZero(one)), 1) for one in shown]
    guesses = {"prior": prior(batch[:, :2]).detach().numpy()[:, 0] > 0, "hull": np.array(hulls)}
    share, lines = hidden.sum((1, 2)) / shown.sum((1, 2)), []
    for name, guess in guesses.items():
        both, added = (guess * hidden).sum((1, 2)), (guess * cover).sum((1, 2))
        overlap = (both / (added + hidden.sum((1, 2)) - both + 1e-9))[share > 0.1].mean()
        invented = (added / shown.sum((1, 2)))[share == 0].mean()
        lines.append(f"{name}: IoU of hidden parts {overlap:.3f}; adds {invented:.1%} to things that nothing hides")
    return "\n".join(lines)


def main(words: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder laid out as training/README.md describes")
    parser.add_argument("--out", type=Path, default=WEIGHTS / "completion.onnx")
    parser.add_argument("--steps", type=int, default=1600)
    options = parser.parse_args(words)
    used, aside = (
        [mask for paths in part for path in paths for mask in whole_masks(path)]
        for part in zip(*(split(options.data, name) for name in SETS), strict=True)
    )
    prior, sample = train(used, options.steps), (torch.zeros(1, 2, CELLS, CELLS),)
    torch.onnx.export(prior, sample, options.out, input_names=["silhouettes"], output_names=["logits"], dynamo=False)
    print(f"Trained on {len(used)} masks. On {len(aside)} kept aside:\n{report(prior, aside or used)}")


if __name__ == "__main__":
    main()
