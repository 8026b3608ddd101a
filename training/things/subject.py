"""Train the head that outlines a photo's subject, and write `subject.onnx`.

python -m training.things.subject DATA
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.features import KEPT_CHANNELS, feature_parser, projections

from .descent import Descent
from .examples import Example, split, tensor
from .export import FEATURES, export_head, fold_in
from .losses import mask_loss, overlap
from .network import Mixer, coordinates, planes_of, stretched, without_some_channels

_SETS, _PHOTOS, _RATE = ("subjects", "horses"), 3, 3e-3
_FEWER_HORSES = 3
_WIDTH, _LAYERS, _CELLS = 64, 4, 4  # the outline has so many cells along a patch's side


def _layer(inputs: int, outputs: int, size: int = 3) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, padding=size // 2), nn.GroupNorm(1, outputs), nn.ReLU())


class SubjectHead(nn.Module):
    """A first guess says what the subject and the rest look like. Likeness to those, and finer features, then correct it."""

    def __init__(self) -> None:
        super().__init__()
        self.patches, self.memory, self.cues = nn.Linear(1536, _WIDTH), nn.Linear(256, _WIDTH), nn.Conv2d(_LAYERS + 2, _WIDTH, 1)
        self.first, self.guess = nn.Sequential(Mixer(_WIDTH), Mixer(_WIDTH)), nn.Conv2d(_WIDTH, 1, 1)
        self.likeness = nn.Conv2d(2 * _LAYERS + 1, _WIDTH, 1)
        self.second = nn.Sequential(Mixer(_WIDTH), nn.Conv2d(_WIDTH, 4 * 16, 1), nn.PixelShuffle(2))
        self.detail = nn.Linear(1536, 4 * 8)
        self.middle, self.fine = nn.Linear(KEPT_CHANNELS["middle"], 12), nn.Linear(KEPT_CHANNELS["fine"], 8)
        self.doubled = nn.Sequential(
            _layer(16 + 8 + 12, 24, 1), _layer(24, 24), nn.Conv2d(24, 8, 1), nn.Upsample(None, 2, "bilinear")
        )
        self.last = nn.Sequential(_layer(7 + 8 + 3, 12), nn.Conv2d(12, 1, 3, padding=1))

    def forward(
        self, patches: Tensor, memory: Tensor, middle: Tensor, fine: Tensor, whole: Tensor, colours: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The subject's log odds on the grid of `colours`, which are planes from 0 to 255, and the first guess."""
        rows, columns = patches.shape[1:3]
        mean = patches.mean((0, 1, 2)).reshape(_LAYERS, -1)
        looks = functional.normalize(patches.reshape(rows * columns, _LAYERS, -1) - mean, dim=2).transpose(0, 1)

        def likeness_to(others: Tensor) -> Tensor:
            """For (layers, n, channels), as planes."""
            return (functional.normalize(others, dim=2) @ looks.transpose(1, 2)).reshape(1, -1, rows, columns)

        patches, memory = (without_some_channels(values, self.training) for values in (patches, memory))
        planes = planes_of(self.patches(patches))
        cues = 4 * likeness_to((whole.reshape(_LAYERS, -1) - mean)[:, None]), coordinates(planes).abs()
        planes = self.first(planes + self.cues(torch.cat(cues, 1)) + stretched(planes_of(self.memory(memory)), planes))
        guess = self.guess(planes)
        inside = guess.detach().sigmoid().reshape(1, -1)
        alike = 3 * likeness_to(torch.cat([inside**2, (1 - inside) ** 2]) @ looks)
        planes = self.second(planes + self.likeness(torch.cat([alike, guess.sigmoid()], 1)))
        detail = 0.3 * functional.pixel_shuffle(planes_of(self.detail(patches)), 2)
        planes = self.doubled(torch.cat([planes, detail, stretched(planes_of(self.middle(middle)), planes)], 1))
        finest = planes[:, 1:], stretched(planes_of(self.fine(fine)), planes), colours / 64 - 2
        return (planes[:, :1] + self.last(torch.cat(finest, 1)))[0], guess[0]


def _seen(head: SubjectHead, example: Example) -> tuple[Tensor, Tensor, Tensor]:
    """The outline, the first guess and the truth."""
    size = [_CELLS * side for side in example.features["patches"].shape[1::-1]]
    rgb, truth = (cv2.resize(one, size, interpolation=cv2.INTER_AREA) for one in (example.rgb, np.float32(example.labels > 0)))
    return *head(*example.inputs(), tensor(example.features["whole"]), planes_of(tensor(rgb)[None])), tensor(truth)[None]


def _loss(outline: Tensor, guess: Tensor, truth: Tensor) -> Tensor:
    return mask_loss(outline, truth) + 0.4 * mask_loss(guess, functional.avg_pool2d(truth, _CELLS))


def train(data: Path, cache: Path, steps: int) -> SubjectHead:
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    used, aside = split(data, "subjects")
    examples = [Example.load(data, cache, path) for path in used + split(data, "horses")[0][::_FEWER_HORSES]]
    head = SubjectHead()
    descent = Descent(head, steps, _RATE, muon=True)
    order = np.concatenate([rng.permutation(len(examples)) for _ in range(_PHOTOS * steps // len(examples) + 1)])
    for batch in order[: _PHOTOS * steps].reshape(steps, -1):
        descent.step(sum(_loss(*_seen(head, examples[index])) for index in batch))
    with torch.no_grad():
        seen = (_seen(head.eval(), Example.load(data, cache, path)) for path in aside)
        print(f"IoU, kept aside: {np.mean([overlap(outline > 0, truth > 0.5).item() for outline, _, truth in seen] or [0]):.4f}")
    return head


def main(words: Sequence[str] | None = None) -> None:
    options = feature_parser(__doc__, _SETS, 2500, "subject.onnx").parse_args(words)
    if options.steps:
        torch.save(train(options.data, options.cache, options.steps).state_dict(), options.checkpoint)
    head = SubjectHead()
    head.load_state_dict(torch.load(options.checkpoint))
    fold_in(head, projections(options.data, options.cache))
    inputs = FEATURES | {"whole": (torch.zeros(1536), ()), "colours": (torch.zeros(1, 3, 84, 112), (2, 3))}
    export_head(head, inputs, ["subject", "guess"], options.out)


if __name__ == "__main__":
    main()
