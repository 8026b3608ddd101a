"""From the trained heads to ONNX files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .masking import MARKS, MaskHead, Windows
from .network import COARSE, DETAIL, FINE, KINSHIPS, MIDDLE, SceneHead, affinities, kinships, likenesses

FEATURES = {
    "patches": (torch.zeros(1, 21, 28, 1536), (1, 2)),
    "memory": (torch.zeros(1, 3, 4, 256), (1, 2)),
    "middle": (torch.zeros(1, 12, 16, 512), (1, 2)),
    "fine": (torch.zeros(1, 24, 32, 256), (1, 2)),
}


def export_head(head: nn.Module, inputs: dict[str, tuple[Tensor, Sequence[int]]], outputs: Sequence[str], target: Path) -> None:
    """`inputs` holds a sample of each, and the axes along which its size varies."""
    axes = {name: {axis: f"{name}_{axis}" for axis in varying} for name, (_, varying) in inputs.items()}
    samples = tuple(sample for sample, _ in inputs.values())
    torch.onnx.export(
        head.eval(), samples, target, input_names=list(inputs), output_names=outputs, dynamic_axes=axes, dynamo=False
    )


def fold_in(head: nn.Module, projections: dict[str, np.ndarray]) -> None:
    """Make a head that was trained on principal components read the detector's own features."""
    for level, matrix in projections.items():
        layer, folded = getattr(head, level), nn.Linear(len(matrix) - 1, getattr(head, level).out_features)
        folded.weight.data, folded.bias.data = layer.weight @ torch.tensor(matrix[:-1]).T, layer(torch.tensor(matrix[-1]))
        setattr(head, level, folded)


class _WholeScene(nn.Module):
    def __init__(self, head: SceneHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, patches: Tensor, memory: Tensor, middle: Tensor, fine: Tensor) -> tuple[Tensor, ...]:
        scene, alike = self.head(patches, memory, middle, fine), likenesses(patches, memory)
        return scene.thing, affinities(scene, alike), kinships(alike), scene.coarse, scene.detail, scene.middle, scene.fine


class _WholeMask(nn.Module):
    def __init__(self, head: MaskHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, windows: Tensor, kinds: Tensor, kin: Tensor, coarse: Tensor, *others: Tensor) -> tuple[Tensor, Tensor]:
        image = Windows(windows, coarse, kin)
        return self.head(image.read(*others), kinds, image.votes)[:2]


def export(scene: SceneHead, mask: MaskHead, projections: dict[str, np.ndarray], target: Path) -> None:
    fold_in(scene, projections)
    levels = {"coarse_planes": COARSE, "detail_planes": DETAIL, "middle_planes": MIDDLE, "fine_planes": FINE}
    export_head(_WholeScene(scene), FEATURES, ["thing", "affinity", "kinships", *levels], target.with_name("scene.onnx"))
    inputs = {
        "windows": (torch.tensor([[0.0, 0, 1, 1]] * 3), (0,)),
        "kinds": (torch.zeros(3, 92), (0,)),
        "kinships": (torch.zeros(KINSHIPS, 21 * 28, 21 * 28), (1, 2)),
        **{name: (torch.zeros(1, channels, 21, 28), (2, 3)) for name, channels in (levels | {"colours": 3}).items()},
        "attention": (torch.zeros(3, 8, 3, 4), (0, 2, 3)),
        "marks": (torch.zeros(3, MARKS, 21, 28), (0, 2, 3)),
    }
    export_head(_WholeMask(mask), inputs, ["masks", "qualities"], target)
