"""From a PyTorch checkpoint to the 8-bit ONNX file that imparse ships."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from . import examples
from .network import Descriptor


class _Calibration(quantization.CalibrationDataReader):
    """Training crops, from which the range of each activation is taken."""

    def __init__(self, data: Path) -> None:
        rng, pairs, posters = np.random.default_rng(1), examples.read_pairs(data), examples.read_posters(data)
        views = [examples.example(pairs, posters, rng).left for _ in range(60)]
        self.feeds = iter({"image": view[None].transpose(0, 3, 1, 2).astype(np.float32)} for view in views)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def export(checkpoint: Path, data: Path, target: Path) -> None:
    network = Descriptor().eval()
    network.load_state_dict(torch.load(checkpoint))
    with tempfile.TemporaryDirectory() as scratch:
        full = f"{scratch}/full.onnx"
        torch.onnx.export(
            network,
            (torch.zeros(1, 3, 32, 32),),
            full,
            input_names=["image"],
            output_names=["descriptor"],
            dynamic_axes={name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in ("image", "descriptor")},
            dynamo=False,
        )
        quantization.quantize_static(
            full,
            target,
            _Calibration(data),
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_quantize=[node.name for node in onnx.load(full).graph.node if node.name.startswith(("/trunk", "/head"))],
            extra_options={"CalibMovingAverage": True},
        )
