"""From a PyTorch network to an 8-bit ONNX file."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization


def export_8_bit(
    network: torch.nn.Module,
    outputs: Sequence[str],
    calibration: quantization.CalibrationDataReader,
    stays_exact: Callable[[str], bool],
    target: Path,
    batches: bool = False,
) -> None:
    """The network takes one RGB "image" of any size, or `batches`. Nodes whose names `stays_exact` accepts stay floats."""
    with tempfile.TemporaryDirectory() as scratch:
        full, sample = f"{scratch}/full.onnx", (torch.zeros(1, 3, 64, 64),)
        axes = {name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in ["image", *outputs]}
        axes = {name: free | {0: "count"} for name, free in axes.items()} if batches else axes
        torch.onnx.export(network, sample, full, input_names=["image"], output_names=outputs, dynamic_axes=axes, dynamo=False)
        quantise(Path(full), calibration, stays_exact, target)


def quantise(
    full: Path, calibration: quantization.CalibrationDataReader, stays_exact: Callable[[str], bool], target: Path
) -> None:
    """The same for a network that is already an ONNX file of floats."""
    quantization.quantize_static(
        full,
        target,
        calibration,
        per_channel=True,
        reduce_range=True,  # 7-bit weights cannot overflow on processors without VNNI
        activation_type=quantization.QuantType.QUInt8,
        nodes_to_exclude=[node.name for node in onnx.load(full).graph.node if stays_exact(node.name)],
        extra_options={"CalibMovingAverage": True},
    )
