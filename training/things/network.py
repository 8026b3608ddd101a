"""The head that reads the whole scene once, and the layers that the other heads share with it."""

from __future__ import annotations

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from training.features import KEPT_CHANNELS

WIDTH, KEY_WIDTH = 96, 32
COARSE, DETAIL, MIDDLE, FINE = 64, 8, 16, 8  # channels of the levels that a box is read from
KINSHIPS = 3
_SHARPNESS = 10.0  # log odds for each unit of cosine


class Scene(NamedTuple):
    """Each level is (1, channels, rows, columns), on its own grid."""

    coarse: Tensor
    detail: Tensor
    """Four values for each patch, which knows where within it an outline runs."""
    middle: Tensor
    fine: Tensor
    thing: Tensor
    """(rows, columns): the log odds that a patch lies on one of COCO's kinds of thing."""
    pairing: Tensor
    """(patches, channels), for `affinities`."""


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


def planes_of(tokens: Tensor) -> Tensor:
    return tokens.permute(0, 3, 1, 2)


def stretched(planes: Tensor, like: Tensor) -> Tensor:
    return functional.interpolate(planes, like.shape[2:], mode="bilinear")


def likenesses(patches: Tensor, memory: Tensor) -> Tensor:
    """(KINSHIPS, patches, patches): cosines in the trunk's middle layer, in its last two, and in the detector's memory.

    Nothing here is learned, so it holds for kinds of thing that the heads have never seen.
    """
    tokens, remembered = patches.flatten(0, 2), stretched(planes_of(memory), planes_of(patches))[0].flatten(1).T
    units = [functional.normalize(part - part.mean(0), dim=1) for part in (tokens[:, 384:768], tokens[:, 768:], remembered)]
    return torch.stack([part @ part.T for part in units])


def kinships(alike: Tensor) -> Tensor:
    """Each row says how much a patch listens to each of the others."""
    return (_SHARPNESS * alike).softmax(2)


def affinities(scene: Scene, alike: Tensor, seeds: Tensor | slice = slice(None)) -> Tensor:
    """(seeds, patches): the log odds that each patch lies on the thing at each seed."""
    queries, keys, trust, reach, bias = scene.pairing.split([KEY_WIDTH, KEY_WIDTH, KINSHIPS, 1, 1], 1)
    points = coordinates(scene.coarse).flatten(2)[0].T
    squares = (points**2).sum(1, keepdim=True)
    distances = (squares[seeds] + squares.T - 2 * points[seeds] @ points.T).clamp(min=1e-4).sqrt()
    learned = queries[seeds] @ keys.T * KEY_WIDTH**-0.5 + 3 * bias[seeds] - 5 * functional.softplus(reach[seeds]) * distances
    return learned + (4 * functional.softplus(trust[seeds]).T[:, :, None] * (alike[:, seeds] - 0.3)).sum(0)


class SceneHead(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.patches, self.memory, self.place = nn.Linear(1536, WIDTH), nn.Linear(256, WIDTH), nn.Conv2d(2, WIDTH, 1)
        self.blocks = nn.Sequential(Mixer(WIDTH), Mixer(WIDTH))
        self.norm = nn.LayerNorm(WIDTH)
        self.read = nn.Linear(WIDTH, COARSE + 1 + 2 * KEY_WIDTH + KINSHIPS + 2)
        self.detail = nn.Linear(768, 4 * DETAIL)
        self.middle, self.fine = nn.Linear(KEPT_CHANNELS["middle"], MIDDLE), nn.Linear(KEPT_CHANNELS["fine"], FINE)

    def forward(self, patches: Tensor, memory: Tensor, middle: Tensor, fine: Tensor) -> Scene:
        """The features are (1, rows, columns, channels), each on its own grid."""
        patches, memory = (without_some_channels(values, self.training) for values in (patches, memory))
        planes = planes_of(self.patches(patches))
        planes = planes + stretched(planes_of(self.memory(memory)), planes) + self.place(coordinates(planes))
        read = self.read(self.norm(self.blocks(planes).permute(0, 2, 3, 1)))
        coarse, thing, pairing = read.split([COARSE, 1, 2 * KEY_WIDTH + KINSHIPS + 2], 3)
        detail = 0.3 * functional.pixel_shuffle(planes_of(self.detail(patches[..., 384:1152])), 2)
        levels = planes_of(coarse), detail, planes_of(self.middle(middle)), planes_of(self.fine(fine))
        return Scene(*levels, thing[0, :, :, 0], pairing.flatten(0, 2))
