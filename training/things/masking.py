"""The head that draws the mask in a box."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .network import COARSE, DETAIL, FINE, KINSHIPS, MIDDLE, coordinates

SIDE = 20  # of a box's coarsest grid; the mask has four times as many
MARKS, _SPREAD_MARKS = 7, 5  # see `prompts.encode`; the first so many are also passed on to the patches that look alike
_WIDTH, _NARROW = 48, 24


def _steps(windows: Tensor, side: int) -> tuple[Tensor, Tensor]:
    """(n, side) each: the x and the y of the cells' centres, in windows of left, top, right and bottom as shares of the image."""
    steps = (torch.arange(side) + 0.5) / side
    across, down = (windows[:, axis, None] + steps * (windows[:, axis + 2, None] - windows[:, axis, None]) for axis in (0, 1))
    return across, down


def grids(windows: Tensor, side: int) -> Tensor:
    """(n, side, side, 2), for `grid_sample`."""
    across, down = _steps(windows, side)
    return 2 * torch.stack([across[:, None].expand(-1, side, -1), down[:, :, None].expand(-1, -1, side)], 3) - 1


def cut_out(planes: Tensor, windows: Tensor, side: int) -> Tensor:
    """One image's planes in each window, as (n, channels, side, side). Axis by axis, it takes a third of `grid_sample`'s time."""
    (across, down), (_, channels, rows, columns) = _steps(windows, side), planes.shape
    x = (across * columns - 0.5).clamp(min=0).clamp(max=columns - 1)
    y = (down * rows - 0.5).clamp(min=0).clamp(max=rows - 1).flatten()
    above, below = (planes[0].index_select(1, row.long()) for row in (y.floor(), y.ceil()))
    strips = (above + (below - above) * (y - y.floor())[:, None]).reshape(channels, -1, side, columns)
    return (strips @ (1 - (torch.arange(columns)[:, None] - x[:, None]).abs()).relu()).transpose(0, 1)


class Seen(NamedTuple):
    """What the mask head sees of each window, on its three grids."""

    coarse: Tensor
    middle: Tensor
    fine: Tensor


class Windows:
    """Some windows on one image. One whose left is greater than its right is seen in a mirror."""

    def __init__(self, windows: Tensor, coarse: Tensor, kinships: Tensor) -> None:
        self.windows, self.coarse, self.kinships, self.grid = windows, coarse, kinships, grids(windows, SIDE)

    def _sampled(self, maps: Tensor) -> Tensor:
        return functional.grid_sample(maps, self.grid, padding_mode="border", align_corners=False)

    def _passed_on(self, maps: Tensor) -> Tensor:
        """Each patch takes the mean of its kin's values: (n, c, rows, columns) gives (n, KINSHIPS * c, SIDE, SIDE)."""
        count, channels, rows, columns = maps.shape
        means = self.kinships @ maps.reshape(count * channels, -1).T
        return self._sampled(means.permute(2, 0, 1).reshape(count, channels * KINSHIPS, rows, columns))

    def read(self, detail: Tensor, middle: Tensor, fine: Tensor, colours: Tensor, attention: Tensor, marks: Tensor) -> Seen:
        """`colours` are the image's planes from 0 to 255."""
        windows, inside = self.windows, (self.grid.abs().amax(3)[:, None] < 1).float()
        sizes = torch.log((windows[:, 2:] - windows[:, :2]).abs())[:, :, None, None] / 2 * torch.ones_like(inside)
        places = coordinates(inside) * torch.ones_like(inside)
        told = self._sampled(attention), 2 * self._sampled(marks[:, 2:]), 3 * self._passed_on(marks[:, :_SPREAD_MARKS])
        return Seen(
            torch.cat([cut_out(self.coarse, windows, SIDE), *told, inside, sizes, places, places.abs()], 1),
            torch.cat([cut_out(middle, windows, 2 * SIDE), cut_out(detail, windows, 2 * SIDE)], 1),
            torch.cat([cut_out(fine, windows, 4 * SIDE), cut_out(colours, windows, 4 * SIDE) / 64 - 2], 1),
        )

    def votes(self, guess: Tensor) -> Tensor:
        """How much of each place's kin the guess has, and the log of that over how much it leaves out."""
        shares = (coordinates(self.coarse).permute(0, 2, 3, 1) + 1) / 2
        low, high = self.windows[:, None, None, :2], self.windows[:, None, None, 2:]
        sides = torch.cat([guess**2, (1 - guess) ** 2], 1)
        on_patches = functional.grid_sample(sides, 2 * (shares - low) / (high - low) - 1, align_corners=False)
        inside, outside = self._passed_on(on_patches).split(KINSHIPS, 1)
        return torch.cat([3 * inside, torch.log((inside + 0.02) / (outside + 0.02)) / 2], 1)


def votes_of(images: Sequence[Windows]) -> Callable[[Tensor], Tensor]:
    """For the windows of several images, one after another."""
    counts = [len(image.windows) for image in images]
    return lambda guesses: torch.cat([image.votes(part) for image, part in zip(images, guesses.split(counts), strict=True)])


def _layer(inputs: int, outputs: int, size: int = 3, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, padding=dilation * (size // 2), dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


def _doubled(planes: Tensor) -> Tensor:
    return functional.interpolate(planes, scale_factor=2.0, mode="bilinear")


class MaskHead(nn.Module):
    """A first guess says what the thing looks like; likeness to that, and finer features, then correct it."""

    def __init__(self) -> None:
        super().__init__()
        self.enter = _layer(COARSE + 8 + MARKS - 2 + KINSHIPS * _SPREAD_MARKS + 7, _WIDTH, 1)
        self.kind = nn.Linear(92, _WIDTH, bias=False)
        self.first = nn.ModuleList([_layer(_WIDTH, _WIDTH), _layer(_WIDTH, _WIDTH, dilation=3)])
        self.guess, self.compare = nn.Conv2d(_WIDTH, 1, 1), nn.Conv2d(COARSE, COARSE, 1)
        self.likeness, self.context = nn.Conv2d(9 + 2 * KINSHIPS, _WIDTH, 1), nn.Linear(_WIDTH, _WIDTH)
        self.second = nn.ModuleList([_layer(_WIDTH, _WIDTH, dilation=2), _layer(_WIDTH, _WIDTH)])
        self.narrow = nn.Conv2d(_WIDTH, _NARROW, 1)
        self.middle = nn.Sequential(_layer(_NARROW + MIDDLE + DETAIL, _NARROW, 1), _layer(_NARROW, _NARROW))
        self.narrower = nn.Conv2d(_NARROW, 6, 1)
        self.fine = nn.Sequential(_layer(5 + FINE + 3, 8), nn.Conv2d(8, 1, 3, padding=1))
        self.judge = nn.Sequential(nn.Linear(2 * _WIDTH + 2, 64), nn.ReLU(), nn.Linear(64, 1))

    def forward(self, seen: Seen, kinds: Tensor, votes: Callable[[Tensor], Tensor]) -> tuple[Tensor, Tensor, Tensor]:
        """The mask's log odds, the log odds of its expected IoU, and the first guess. `kinds` are DETR's chances, or 0."""
        planes = self.enter(seen.coarse) + self.kind(kinds)[:, :, None, None]
        for layer in self.first:
            planes = planes + layer(planes)
        guess = self.guess(planes)
        inside, looks = guess.sigmoid(), self.compare(seen.coarse[:, :COARSE])
        contrast = _mean(looks, inside**2) - 0.5 * _mean(looks, (1 - inside) ** 2)
        alike = (looks * contrast[:, :, None, None]).reshape(-1, 8, COARSE // 8, SIDE, SIDE).mean(2)
        heard = self.likeness(torch.cat([alike, inside, votes(inside.detach())], 1))
        planes = planes + heard + self.context(_mean(planes, inside))[:, :, None, None]
        for layer in self.second:
            planes = planes + layer(planes)
        doubled = _doubled(self.narrow(planes))
        narrowed = _doubled(self.narrower(doubled + self.middle(torch.cat([doubled, seen.middle], 1))))
        mask = narrowed[:, :1] + self.fine(torch.cat([narrowed[:, 1:], seen.fine], 1))
        chances = mask.detach().sigmoid()
        shares = torch.stack([chances.mean((1, 2, 3)), (chances**2).sum((1, 2, 3)) / (chances.sum((1, 2, 3)) + 1)], 1)
        quality = self.judge(torch.cat([_mean(planes, inside), planes.mean((2, 3)), 4 * shares], 1))
        return mask[:, 0], quality[:, 0], guess[:, 0]


def _mean(planes: Tensor, weights: Tensor) -> Tensor:
    return (planes * weights).sum((2, 3)) / (weights.sum((2, 3)) + 1e-3)
