"""Two small networks: one reads the whole scene once, and the other draws the mask in each box."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.features import KEPT_CHANNELS

WIDTH, KEY_WIDTH = 96, 32
COARSE, MIDDLE, FINE = 64, 24, 8  # channels of the three levels that a box is read from
SIDE = 20  # of a box's coarsest grid; the mask has four times as many


class Scene(NamedTuple):
    coarse: Tensor
    middle: Tensor
    fine: Tensor
    maps: Tensor
    """(1, 2, rows, columns): the log odds that a patch lies on one of COCO's kinds of thing, and on the subject."""
    affinity: Tensor
    """(patches, patches): the log odds that the second lies on the thing at the first."""


def coordinates(planes: Tensor) -> Tensor:
    """(1, 2, rows, columns): x and y from -1 to 1."""
    ones = torch.ones_like(planes[:1, :1])
    steps = [ones.cumsum(axis) for axis in (3, 2)]
    return torch.cat([(2 * step - 1) / step.amax() - 1 for step in steps], 1)


def without_some_channels(values: Tensor, training: bool) -> Tensor:
    """Dropout of whole channels, since neighbouring patches would make up for single values."""
    return values * functional.dropout(torch.ones(values.shape[-1]), 0.2) if training else values


class Mixer(nn.Module):
    """A residual block that mixes neighbouring patches, and then channels."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.spread = nn.Conv2d(width, width, 5, padding=2, groups=width)
        self.mix = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width))

    def forward(self, planes: Tensor) -> Tensor:
        return planes + self.mix(self.spread(planes).permute(0, 2, 3, 1)).permute(0, 3, 1, 2)


class SceneHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches, self.whole, self.memory = nn.Linear(1536, WIDTH), nn.Linear(1536, WIDTH), nn.Linear(256, WIDTH)
        self.place = nn.Conv2d(2, WIDTH, 1)
        self.blocks = nn.Sequential(*[Mixer(WIDTH) for _ in range(3)])
        self.norm = nn.LayerNorm(WIDTH)
        self.read = nn.Linear(WIDTH, COARSE + 2 + 2 * KEY_WIDTH + 2)
        self.middle, self.fine = nn.Linear(KEPT_CHANNELS["middle"], MIDDLE), nn.Linear(KEPT_CHANNELS["fine"], FINE)

    def forward(self, patches: Tensor, whole: Tensor, memory: Tensor, middle: Tensor, fine: Tensor) -> Scene:
        """The features are (1, rows, columns, channels), each on its own grid."""
        patches, whole, memory = (without_some_channels(values, self.training) for values in (patches, whole, memory))
        planes = (self.patches(patches) + 0.3 * self.whole(whole)).permute(0, 3, 1, 2)
        remembered = self.memory(memory).permute(0, 3, 1, 2)
        places = coordinates(planes)
        planes = planes + functional.interpolate(remembered, planes.shape[2:], mode="bilinear") + self.place(places)
        read = self.read(self.norm(self.blocks(planes).permute(0, 2, 3, 1)))
        coarse, maps, pairing = read.split([COARSE, 2, 2 * KEY_WIDTH + 2], 3)
        queries, keys, reach, bias = pairing.flatten(0, 2).split([KEY_WIDTH, KEY_WIDTH, 1, 1], 1)
        points = places.flatten(2)[0].T
        squares = (points**2).sum(1, keepdim=True)
        distances = (squares + squares.T - 2 * points @ points.T).clamp(min=1e-4).sqrt()
        affinity = queries @ keys.T * KEY_WIDTH**-0.5 + 3 * bias - 5 * functional.softplus(reach) * distances
        levels = (level.permute(0, 3, 1, 2) for level in (coarse, self.middle(middle), self.fine(fine), maps))
        return Scene(*levels, affinity)


def grids(windows: Tensor, side: int) -> Tensor:
    """(n, side, side, 2) for `grid_sample`, from windows of left, top, right and bottom as shares of the image."""
    steps = (torch.arange(side) + 0.5) / side
    across, down = (windows[:, axis, None] + steps * (windows[:, axis + 2, None] - windows[:, axis, None]) for axis in (0, 1))
    return 2 * torch.stack([across[:, None].expand(-1, side, -1), down[:, :, None].expand(-1, -1, side)], 3) - 1


def cut_out(planes: Tensor, windows: Tensor, side: int) -> Tensor:
    """One image's planes in each window, as (n, channels, side, side)."""
    column = functional.grid_sample(
        planes, grids(windows, side).reshape(1, -1, side, 2), padding_mode="border", align_corners=False
    )
    return column.reshape(planes.shape[1], -1, side, side).transpose(0, 1)


def read_windows(
    coarse: Tensor, middle: Tensor, fine: Tensor, colours: Tensor, windows: Tensor, attention: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """What the mask head sees of each window, on its three grids. `colours` are the image's planes from 0 to 255."""
    grid = grids(windows, SIDE)
    looked = functional.grid_sample(torch.log(1 + attention), grid, align_corners=False)
    inside = (grid.abs().amax(3)[:, None] < 1).float()
    first = cut_out(coarse, windows, SIDE)
    sizes = torch.log(windows[:, 2:] - windows[:, :2])[:, :, None, None] / 2 * torch.ones_like(inside)
    places = coordinates(first) * torch.ones_like(inside)
    last = torch.cat([cut_out(fine, windows, 4 * SIDE), cut_out(colours, windows, 4 * SIDE) / 64 - 2], 1)
    return torch.cat([first, looked, inside, sizes, places, places.abs()], 1), cut_out(middle, windows, 2 * SIDE), last


def _layer(inputs: int, outputs: int, size: int = 3, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=dilation * (size // 2), dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _doubled(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2.0, mode="bilinear")


class MaskHead(nn.Module):
    """A first guess says what the thing looks like; likeness to that, and finer features, then correct it."""

    def __init__(self) -> None:
        super().__init__()
        self.enter, self.kind = _layer(COARSE + 8 + 7, 56, 1), nn.Linear(92, 56, bias=False)
        self.first = nn.ModuleList([_layer(56, 56), _layer(56, 56, dilation=3)])
        self.guess, self.compare = nn.Conv2d(56, 1, 1), nn.Conv2d(COARSE, COARSE, 1)
        self.likeness, self.context = nn.Conv2d(9, 56, 1), nn.Linear(56, 56)
        self.second = nn.ModuleList([_layer(56, 56, dilation=2), _layer(56, 56)])
        self.narrow = nn.Conv2d(56, MIDDLE, 1)
        self.middle = nn.Sequential(_layer(2 * MIDDLE, 24, 1), _layer(24, 24))
        self.narrower = nn.Conv2d(24, 6, 1)
        self.fine = nn.Sequential(_layer(5 + FINE + 3, 8), nn.Conv2d(8, 1, 3, padding=1))
        self.judge = nn.Sequential(nn.Linear(2 * 56 + 2, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, coarse: Tensor, middle: Tensor, fine: Tensor, kinds: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The mask's log odds, the log odds of its expected IoU, and the first guess. `kinds` are DETR's chances, or 0."""
        planes = self.enter(coarse) + self.kind(kinds)[:, :, None, None]
        for layer in self.first:
            planes = planes + layer(planes)
        guess = self.guess(planes)
        inside, looks = guess.sigmoid(), self.compare(coarse[:, :COARSE])
        contrast = _mean(looks, inside**2) - 0.5 * _mean(looks, (1 - inside) ** 2)
        alike = (looks * contrast[:, :, None, None]).reshape(-1, 8, COARSE // 8, SIDE, SIDE).mean(2)
        planes = planes + self.likeness(torch.cat([alike, inside], 1)) + self.context(_mean(planes, inside))[:, :, None, None]
        for layer in self.second:
            planes = planes + layer(planes)
        doubled = _doubled(self.narrow(planes))
        narrowed = _doubled(self.narrower(doubled + self.middle(torch.cat([doubled, middle], 1))))
        mask = narrowed[:, :1] + self.fine(torch.cat([narrowed[:, 1:], fine], 1))
        chances = mask.detach().sigmoid()
        shares = torch.stack([chances.mean((1, 2, 3)), (chances**2).sum((1, 2, 3)) / (chances.sum((1, 2, 3)) + 1)], 1)
        quality = self.judge(torch.cat([_mean(planes, inside), planes.mean((2, 3)), 4 * shares], 1))
        return mask[:, 0], quality[:, 0], guess[:, 0]


def _mean(planes: Tensor, weights: Tensor) -> Tensor:
    return (planes * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1e-3)
