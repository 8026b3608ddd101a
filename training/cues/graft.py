"""Joining the branch to the first network's ONNX file, whose own nodes stay as they are, and taking it off again."""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn import functional as F

from training.quantising import quantise

from .branch import Branch
from .network import EMBEDDING
from .readings import TAPS, Reader, Reading

_PREFIX = "branch/"
_CORRECTED = {"lines": "first_lines", "embedding": "first_embedding"}  # what the first network's outputs are called within
_ADDED = ["boundary_offset", "embedding_offset"]


class _Offsets(nn.Module):
    """The branch's corrections in the shapes of the outputs. That of the ridge is 0."""

    def __init__(self, branch: Branch) -> None:
        super().__init__()
        self.branch = branch

    def forward(self, *taps: Tensor) -> tuple[Tensor, Tensor]:
        boundary, embedding = self.branch(*taps).split([1, EMBEDDING], 1)
        boundary = F.interpolate(boundary, scale_factor=8.0, mode="bilinear")
        return boundary * torch.tensor([1.0, 0.0]).view(2, 1, 1), embedding


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, reader: Reader, readings: Sequence[Reading]) -> None:
        self.feeds = (reader.floats([reading]) for reading in readings)

    def get_next(self) -> dict | None:
        return next(self.feeds, None)


def _exported(branch: Branch, reader: Reader, readings: Sequence[Reading]) -> onnx.ModelProto:
    sample = tuple(map(torch.from_numpy, reader.floats(readings[:1]).values()))
    axes = {name: {2: f"{name}_rows", 3: f"{name}_columns"} for name in (*TAPS, *_ADDED)}
    with tempfile.TemporaryDirectory() as scratch:
        full = Path(scratch, "full.onnx")
        small = Path(scratch, "small.onnx")
        offsets = _Offsets(branch).eval()
        torch.onnx.export(offsets, sample, full, input_names=list(TAPS), output_names=_ADDED, dynamic_axes=axes, dynamo=False)
        quantise(full, _Calibration(reader, readings), lambda name: "corrections" in name or "branch" not in name, small)
        return onnx.load(small)


def _rename(graph: onnx.GraphProto, names: dict[str, str]) -> None:
    for node in graph.node:
        node.input[:] = [names.get(name, name) for name in node.input]
        node.output[:] = [names.get(name, name) for name in node.output]


def grafted(first: onnx.ModelProto, branch: Branch, reader: Reader, readings: Sequence[Reading]) -> onnx.ModelProto:
    """The whole network. The ranges of the branch's activations are taken from the `readings`."""
    added = onnx.compose.add_prefix(_exported(branch, reader, readings), _PREFIX).graph
    _rename(added, {_PREFIX + tap: f"{name}_DequantizeLinear_Output" for tap, name in TAPS.items()})
    whole = onnx.ModelProto.FromString(first.SerializeToString())
    _rename(whole.graph, _CORRECTED)
    whole.graph.node.extend(added.node)
    whole.graph.initializer.extend(added.initializer)
    for (name, own), offset in zip(_CORRECTED.items(), _ADDED, strict=True):
        whole.graph.node.append(onnx.helper.make_node("Add", [own, _PREFIX + offset], [name], _PREFIX + name))
    return whole


def first_network(path: Path) -> onnx.ModelProto:
    """The network in a file, without its branch if it has one."""
    model = onnx.load(path)
    for parts in (model.graph.node, model.graph.initializer):
        while parts[-1].name.startswith(_PREFIX):
            parts.pop()
    _rename(model.graph, {own: name for name, own in _CORRECTED.items()})
    return model
