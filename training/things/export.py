"""From the trained heads to ONNX files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from .network import COARSE, FINE, MIDDLE, MaskHead, Scene, SceneHead, read_windows


def export_head(head: nn.Module, inputs: dict[str, tuple[Tensor, Sequence[int]]], outputs: Sequence[str], target: Path) -> None:
    """`inputs` holds a sample of each, and the axes along which its size varies."""
    axes = {name: {axis: f"{name}_{axis}" for axis in varying} for name, (_, varying) in inputs.items()}
    samples = tuple(sample for sample, _ in inputs.values())
    torch.onnx.export(
        head.eval(), samples, target, input_names=list(inputs), output_names=outputs, dynamic_axes=axes, dynamo=False
    )


class _WholeScene(nn.Module):
    """The scene head on the detector's own features, with the principal components folded into its first layers."""

    def __init__(self, head: SceneHead, projections: dict[str, np.ndarray]) -> None:
        super().__init__()
        self.head = head
        for level, matrix in projections.items():
            layer, folded = getattr(head, level), nn.Linear(len(matrix) - 1, getattr(head, level).out_features)
            folded.weight.data, folded.bias.data = layer.weight @ torch.tensor(matrix[:-1]).T, layer(torch.tensor(matrix[-1]))
            setattr(head, level, folded)

    def forward(self, *features: Tensor) -> Scene:
        return self.head(*features)


class _WholeMask(nn.Module):
    def __init__(self, head: MaskHead) -> None:
        super().__init__()
        self.head = head

    def forward(self, *inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.head(*read_windows(*inputs[:-1]), inputs[-1])[:2]


def export(scene: SceneHead, mask: MaskHead, projections: dict[str, np.ndarray], target: Path) -> None:
    features = {
        "patches": (torch.zeros(1, 21, 28, 1536), (1, 2)),
        "whole": (torch.zeros(1536), ()),
        "memory": (torch.zeros(1, 3, 4, 256), (1, 2)),
        "middle": (torch.zeros(1, 12, 16, 512), (1, 2)),
        "fine": (torch.zeros(1, 24, 32, 256), (1, 2)),
    }
    outputs = ["coarse_planes", "middle_planes", "fine_planes", "maps", "affinity"]
    export_head(_WholeScene(scene, projections), features, outputs, target.with_name("scene.onnx"))
    levels = {"coarse": COARSE, "middle": MIDDLE, "fine": FINE, "colours": 3}
    prompts = {
        "windows": (torch.tensor([[0.0, 0, 1, 1]] * 3), (0,)),
        "attention": (torch.zeros(3, 8, 3, 4), (0, 2, 3)),
        "kinds": (torch.zeros(3, 92), (0,)),
    }
    planes = {name: (torch.zeros(1, channels, 21, 28), (2, 3)) for name, channels in levels.items()}
    export_head(_WholeMask(mask), planes | prompts, ["masks", "qualities"], target)
