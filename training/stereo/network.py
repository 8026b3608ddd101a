"""The descriptor network: a learned, soft census transform under three convolutions."""

from __future__ import annotations

import torch
from torch import nn
from torch.nn import functional

MARGIN = 5  # the convolutions are unpadded, and lose this many pixels on each side


def _layer(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, dilation=dilation, bias=False), nn.BatchNorm2d(outputs), nn.ReLU(True))


class Descriptor(nn.Module):
    """From RGB in 0..255 to 16 numbers a pixel, whose direction is what views are matched by."""

    def __init__(self) -> None:
        super().__init__()
        self.contrasts = nn.Parameter(0.15 * torch.randn(13, 1, 3, 3) + 0.08 * torch.randn(13, 3, 3, 3))
        self.trunk = nn.Sequential(_layer(16, 32), _layer(32, 32), _layer(32, 32, 2))
        self.head = nn.Conv2d(32, 16, 1)

    def forward(self, image: torch.Tensor) -> torch.Tensor:
        # Differences are squashed in full precision, so that faint texture survives the 8-bit layers after them.
        differences = functional.conv2d(image, 0.2 * (self.contrasts - self.contrasts.mean((2, 3), keepdim=True)))
        planes = torch.cat([functional.softsign(differences), image[..., 1:-1, 1:-1] / 128 - 1], 1)
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training):
            return self.head(self.trunk(planes)).float()
