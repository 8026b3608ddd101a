"""The cue network: ResNet-18 up to its third stage, a dilated context block and a small decoder."""

from __future__ import annotations

import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional as F

EMBEDDING = 8
PRETRAINED = "timm/resnet18.a1_in1k"
REVISION = "491b427b45c94c7fb0e78b5474cc919aff584bbf"


def conv(inputs: int, outputs: int, size: int = 3, dilation: int = 1) -> nn.Sequential:
    layer = nn.Conv2d(inputs, outputs, size, padding=dilation * (size // 2), dilation=dilation, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Block(nn.Module):
    """A residual block, with the attribute names that the ImageNet checkpoint uses."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1, self.bn1 = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs)
        self.conv2, self.bn2 = nn.Conv2d(outputs, outputs, 3, 1, 1, bias=False), nn.BatchNorm2d(outputs)
        self.downsample: nn.Module = nn.Identity()
        if stride > 1:
            self.downsample = nn.Sequential(nn.Conv2d(inputs, outputs, 1, stride, bias=False), nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.bn2(self.conv2(F.relu(self.bn1(self.conv1(x))))) + self.downsample(x))


class Trunk(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(3, 64, 7, 2, 3, bias=False), nn.BatchNorm2d(64)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))

    def load_imagenet(self) -> None:
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors", revision=REVISION))
        self.load_state_dict({name: weights[name] for name in self.state_dict()})

    def forward(self, x: Tensor) -> list[Tensor]:
        half = F.relu(self.bn1(self.conv1(x)))
        quarter = self.layer1(F.max_pool2d(half, 3, 2, 1))
        eighth = self.layer2(quarter)
        return [half, quarter, eighth, self.layer3(eighth)]


class CueNetwork(nn.Module):
    """From RGB in 0..255, with sides divisible by 16, to three maps.

    `lines` holds the boundary and ridge logits at full size, `figure` a vector towards the nearer side at a quarter of the
    size, and `embedding` a descriptor at an eighth, which is alike within a region.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trunk = Trunk()
        self.narrow = conv(256, 96, 1)
        self.context = nn.ModuleList([conv(96, 96, dilation=d) for d in (2, 4, 3)])
        self.reduce = nn.ModuleList([conv(96, 64, 1), conv(64, 48, 1), conv(48, 16, 1)])
        self.skips = nn.ModuleList([conv(128, 64, 1), conv(64, 48, 1), conv(64, 16, 1)])
        self.fuse = nn.ModuleList([conv(64, 64), conv(48, 48), conv(16, 32)])
        self.embedding = nn.Conv2d(64, EMBEDDING, 1)
        self.figure = nn.Conv2d(48, 2, 1)
        self.lines = nn.Conv2d(32, 8, 3, padding=1)
        nn.init.constant_(self.lines.get_parameter("bias"), -3)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        *finer, x = self.trunk((image - 115) * (1 / 58))
        x = self.narrow(x)
        for block in self.context:
            x = x + block(x)
        levels = []
        for reduce, skip, fuse, detail in zip(self.reduce, self.skips, self.fuse, finer[::-1], strict=True):
            x = fuse(F.interpolate(reduce(x), scale_factor=2.0, mode="nearest") + skip(detail))
            levels.append(x)
        return F.pixel_shuffle(self.lines(x), 2), self.figure(levels[1]), self.embedding(levels[0])


def load(path: str) -> CueNetwork:
    network = CueNetwork()
    network.load_state_dict(torch.load(path))
    return network.eval()
