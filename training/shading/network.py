"""A small U-Net whose coarsest level also sees the whole picture, where the light shows."""

from __future__ import annotations

from itertools import pairwise

import torch.nn.functional as F
from torch import Tensor, nn

WIDTHS = (32, 48, 64, 80)


def _layer(inputs: int, outputs: int, stride: int = 1, size: int = 3) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2, bias=False), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class ShadingNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        pairs = list(pairwise(WIDTHS))
        self.stem = _layer(6, WIDTHS[0], 2, 4)
        self.down = nn.ModuleList(nn.Sequential(_layer(fine, coarse, 2), _layer(coarse, coarse)) for fine, coarse in pairs)
        self.whole = nn.Sequential(nn.Conv2d(WIDTHS[-1], 128, 1), nn.ReLU())
        self.gates = nn.ModuleList(nn.Conv2d(128, width, 1) for width in WIDTHS)
        self.middle = _layer(WIDTHS[-1], WIDTHS[-1])
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for fine, coarse in pairs)
        self.up = nn.ModuleList(_layer(fine, fine) for fine, _ in pairs)
        self.head = nn.Conv2d(WIDTHS[0], 12, 1)

    def forward(self, planes: Tensor) -> Tensor:
        levels = [self.stem(planes)]
        for down in self.down:
            levels.append(down(levels[-1]))
        whole = self.whole(levels[-1].mean((2, 3), keepdim=True))
        levels = [level * (1 + gate(whole)) for level, gate in zip(levels, self.gates, strict=True)]
        features = levels[-1] + self.middle(levels[-1])
        for level, narrow, up in reversed(list(zip(levels, self.narrow, self.up, strict=False))):
            features = up(level + F.interpolate(narrow(features), scale_factor=2))
        return F.pixel_shuffle(self.head(features), 2)
