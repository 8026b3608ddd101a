"""The scout and the verifier. Both take RGB in 0..255 and answer as `imparse.stages.objects.proposer` describes."""

from __future__ import annotations

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils import fuse_conv_bn_eval

from imparse.stages.objects.proposer import Run
from training.cues.network import Trunk

_ANSWERS = 5


def _layer(inputs: int, outputs: int, size: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Scout(nn.Module):
    """Unpadded convolutions, so that a window of 27 pixels gives one answer and an image gives one at every fourth pixel."""

    def __init__(self) -> None:
        super().__init__()
        widths = pairwise((3, 16, 16, 32, 32, 48))
        self.body = nn.Sequential(*(_layer(*pair, 3, stride) for pair, stride in zip(widths, (2, 1, 2, 1, 1), strict=True)))
        self.answer = nn.Conv2d(48, _ANSWERS, 1)

    def forward(self, image: Tensor) -> Tensor:
        return self.answer(self.body((image - 115) * (1 / 58)))


class Verifier(nn.Module):
    """The ImageNet ResNet-18 up to its third stage. Its stem and first stage stay as they are."""

    def __init__(self) -> None:
        super().__init__()
        trunk = Trunk().eval()
        trunk.load_imagenet()
        for part, number in [(trunk, 1), *((block, number) for block in trunk.layer1 for number in (1, 2))]:
            setattr(part, f"conv{number}", fuse_conv_bn_eval(getattr(part, f"conv{number}"), getattr(part, f"bn{number}")))
            setattr(part, f"bn{number}", nn.Identity())
        self.stem = nn.Sequential(trunk.conv1, nn.MaxPool2d(3, 2, 1), nn.ReLU(), trunk.layer1).requires_grad_(False)
        self.body = nn.Sequential(trunk.layer2, trunk.layer3, _layer(256, 96, 3))
        self.answer = nn.Conv2d(96, _ANSWERS, 1)
        nn.init.zeros_(self.answer.weight)

    def forward(self, image: Tensor) -> Tensor:
        return self.answer(self.body(self.stem((image - 115) * (1 / 58))))


def running(network: nn.Module) -> Run:
    @torch.no_grad()
    def run(views: np.ndarray) -> np.ndarray:
        return network.eval()(torch.from_numpy(views.astype(np.float32)).permute(0, 3, 1, 2)).contiguous().numpy()

    return run
