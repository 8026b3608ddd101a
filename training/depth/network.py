"""The head that reads nearness from the trunk's patches."""

from __future__ import annotations

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.things.network import Mixer, coordinates, without_some_channels

WIDTH = 96


class NearnessHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches, self.whole, self.place = nn.Linear(1536, WIDTH), nn.Linear(1536, WIDTH), nn.Conv2d(2, WIDTH, 1)
        self.near = nn.Sequential(Mixer(WIDTH), Mixer(WIDTH))
        self.far = nn.Sequential(Mixer(WIDTH), Mixer(WIDTH))
        self.last = Mixer(WIDTH)
        self.read = nn.Sequential(
            nn.Conv2d(WIDTH, 64, 1), nn.PixelShuffle(2), nn.GELU(), nn.Conv2d(16, 2, 3, padding=1, padding_mode="replicate")
        )
        self.smooth = nn.Conv2d(WIDTH, 2, 1)

    def forward(self, patches: Tensor, whole: Tensor) -> Tensor:
        """(1, 2, twice the rows, twice the columns): log disparity, and relief."""
        patches, whole = (without_some_channels(values, self.training) for values in (patches, whole))
        planes = (self.patches(patches) + 0.3 * self.whole(whole)).permute(0, 3, 1, 2)
        planes = self.near(planes + 2 * self.place(coordinates(planes)))
        far = self.far(functional.avg_pool2d(planes, 3))
        planes = self.last(planes + functional.interpolate(far, planes.shape[2:], mode="bilinear"))
        maps = functional.interpolate(self.smooth(planes), scale_factor=2.0, mode="bilinear") + self.read(planes)
        return maps * torch.tensor([0.15, 1.0])[:, None, None]


class BothWays(nn.Module):
    """The mean of a head's answers for the patches and for their mirror image."""

    def __init__(self, head: NearnessHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, patches: Tensor, whole: Tensor) -> Tensor:
        return (self.head(patches, whole) + self.head(patches.flip(2), whole).flip(3)) / 2
