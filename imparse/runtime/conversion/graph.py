"""Writing an ONNX graph around the tensors of a safetensors file."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

Tensors = Mapping[str, np.ndarray]
CONTRIB = "com.microsoft"  # onnxruntime's own fused operators
_LARGEST_WEIGHT = 63  # 7-bit weights cannot overflow on processors without VNNI
_MEAN, _SPREAD = np.array([123.675, 116.28, 103.53]), np.array([58.395, 57.12, 57.375])  # ImageNet's RGB


def quantised(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Integer weights, and the scale of each row."""
    scales = abs(weights).reshape(len(weights), -1).max(1).clip(1e-8) / _LARGEST_WEIGHT
    return np.rint(weights / scales.reshape(-1, *[1] * (weights.ndim - 1))).astype(np.int8), scales.astype(np.float32)


class Graph:
    """Each method adds nodes, and returns the name of their result. Arrays among the inputs become constants."""

    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names, result = [self._named(value) for value in inputs], f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [result], **attributes))
        return result

    def _named(self, value: str | np.ndarray) -> str:
        if isinstance(value, str):
            return value
        array = value.astype(np.float32) if value.dtype == np.float64 else value
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def reshape(self, values: str, *shape: int) -> str:
        return self.add("Reshape", values, np.array(shape))

    def standardised(self, image: str) -> str:
        """(1, rows, columns, 3) uint8 RGB as the planes that an ImageNet model expects."""
        planes = self.add("Cast", self.add("Transpose", image, perm=[0, 3, 1, 2]), to=TensorProto.FLOAT)
        return self.add("Mul", self.add("Sub", planes, _MEAN[:, None, None]), 1 / _SPREAD[:, None, None])

    def tokens(self, planes: str) -> str:
        """(1, channels, rows, columns) as (1, places, channels)."""
        return self.add("Transpose", self.reshape(planes, 1, 0, -1), perm=[0, 2, 1])

    def linear(self, values: str, name: str, gain: np.ndarray | float = 1.0) -> str:
        """A dense layer in 8 bits, whose outputs are multiplied by `gain`."""
        weights, scales = quantised(self.tensors[f"{name}.weight"].reshape(len(self.tensors[f"{name}.bias"]), -1))
        inputs = np.ascontiguousarray(weights.T), scales * gain, "", self.tensors[f"{name}.bias"] * gain
        return self.add("DynamicQuantizeMatMul", values, *inputs, domain=CONTRIB)

    def exact_linear(self, values: str, name: str) -> str:
        product = self.add("MatMul", values, np.ascontiguousarray(self.tensors[f"{name}.weight"].T))
        return self.add("Add", product, self.tensors[f"{name}.bias"])

    def norm(self, values: str, name: str, epsilon: float = 1e-5) -> str:
        return self.add(
            "LayerNormalization", values, self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"], epsilon=epsilon
        )

    def attention(self, queries: str, keys: str, values: str, heads: int) -> str:
        return self.add("MultiHeadAttention", queries, keys, values, num_heads=heads, domain=CONTRIB)

    def finished(self, outputs: Mapping[str, str], floats: Sequence[str] = ()) -> bytes:
        """The model's file. It takes an "image" of bytes, and the `floats`."""
        inputs = [helper.make_tensor_value_info("image", TensorProto.UINT8, [1, "rows", "columns", 3])]
        inputs += [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in floats]
        nodes = self._nodes + [helper.make_node("Identity", [result], [name]) for name, result in outputs.items()]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        graph = helper.make_graph(nodes, "imparse", inputs, results, self._constants)
        return helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString()
