"""The branch: a few coarse layers on the frozen first network, which correct its boundary and its embedding."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from .network import EMBEDDING, conv
from .teacher import WIDTH


class Branch(nn.Module):
    """From the four `TAPS` to what is added to the boundary's logit and to the embedding, both at an eighth of the size."""

    def __init__(self) -> None:
        super().__init__()
        self.narrow = conv(256 + 96, 80, 1)
        self.near = conv(80, 80)
        self.halve = nn.Sequential(nn.Conv2d(80, 80, 3, 2, 1, bias=False), nn.BatchNorm2d(80), nn.ReLU(inplace=True))
        self.far = nn.ModuleList([conv(80, 80, dilation=dilation) for dilation in (2, 4)])
        self.join = conv(80, 64)
        self.reduce = conv(64, 32, 1)
        self.skip = conv(128 + 64, 32, 1)
        self.fuse = conv(32, 32)
        self.corrections = nn.Conv2d(32, 1 + EMBEDDING, 1)
        self.mimic = nn.Conv2d(64, WIDTH, 1)
        with torch.no_grad():
            for parameter in self.corrections.parameters():
                parameter.zero_()

    def both(self, deep: Tensor, context: Tensor, shallow: Tensor, decoded: Tensor) -> tuple[Tensor, Tensor]:
        """The corrections, and a guess at the teacher's features, which only serves the training."""
        x = self.narrow(torch.cat([deep, context], 1))
        x = x + self.near(x)
        wide = self.halve(x)
        for block in self.far:
            wide = wide + block(wide)
        x = self.join(x + F.interpolate(wide, x.shape[2:], mode="nearest"))
        fine = F.interpolate(self.reduce(x), scale_factor=2.0, mode="nearest") + self.skip(torch.cat([shallow, decoded], 1))
        return self.corrections(self.fuse(fine)), self.mimic(x)

    def forward(self, deep: Tensor, context: Tensor, shallow: Tensor, decoded: Tensor) -> Tensor:
        return self.both(deep, context, shallow, decoded)[0]
