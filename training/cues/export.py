"""From a PyTorch checkpoint to the 8-bit ONNX file that imparse ships."""

from __future__ import annotations

import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from . import examples, network, scenes

OUTPUTS = ["lines", "figure", "embedding"]


class _Calibration(quantization.CalibrationDataReader):
    """Photos and drawings, from which the range of each activation is taken."""

    def __init__(self, data: Path) -> None:
        rng = np.random.default_rng(0)
        images = [
            examples.read_rgb(path)
            for name in ("photos", "wires", "cracks")
            for path in sorted((data / name / "images").iterdir())[::12]
        ]
        images += [scenes.shapes(rng).image for _ in range(8)]
        self.feeds = iter({"image": image[None, :320, :320].transpose(0, 3, 1, 2).astype(np.float32)} for image in images)

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def export(checkpoint: Path, data: Path, target: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        full = f"{scratch}/full.onnx"
        axes = {name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in ["image", *OUTPUTS]}
        sample = (torch.zeros(1, 3, 64, 64),)
        torch.onnx.export(
            network.load(str(checkpoint)),
            sample,
            full,
            input_names=["image"],
            output_names=OUTPUTS,
            dynamic_axes=axes,
            dynamo=False,
        )
        # The last layers stay in floating point, so that the maps are smooth enough to locate peaks between pixels.
        heads = ("/lines", "/figure", "/embedding", "/DepthToSpace", "/Sub", "/Mul")
        exact = [node.name for node in onnx.load(full).graph.node if node.name.startswith(heads)]
        quantization.quantize_static(
            full,
            target,
            _Calibration(data),
            per_channel=True,
            reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=exact,
            extra_options={"CalibMovingAverage": True},
        )
