"""DETR (Carion and others): a ResNet-50 under a transformer, whose hundred queries each give a named box."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from .graph import CONTRIB, Graph, Tensors, quantised

_BACKBONE = "model.backbone.conv_encoder.model"
_BLOCKS = (3, 4, 6, 3)
_WIDTH, _HEADS, _LAYERS = 256, 8, 6
Ranges = Mapping[str, tuple[float, float]]
"""The lowest and highest value of each of the backbone's activations."""


class _Planes(NamedTuple):
    """An activation, with what its bytes mean if it is quantised."""

    name: str
    scale: np.ndarray
    zero: np.ndarray


class _Backbone:
    """In 8 bits within `ranges`. Without them it is exact, and `watched` lists the activations to measure."""

    def __init__(self, graph: Graph, ranges: Ranges | None) -> None:
        self.graph, self.ranges = graph, ranges
        self.watched: dict[str, str] = {}

    def _coding(self, label: str) -> tuple[np.ndarray, np.ndarray]:
        low, high = self.ranges[label] if self.ranges else (0, 1)
        scale = (high - low) / 255
        return np.array(scale, np.float32), np.array(round(-low / scale), np.uint8)

    def _exact(self, result: str, label: str, rectified: bool) -> _Planes:
        self.watched[label] = self.graph.add("Relu", result) if rectified else result
        return _Planes(self.watched[label], *self._coding(label))

    def entering(self, planes: str) -> _Planes:
        if not self.ranges:
            return self._exact(planes, "image", False)
        return _Planes(self.graph.add("QuantizeLinear", planes, *self._coding("image")), *self._coding("image"))

    def leaving(self, planes: _Planes) -> str:
        return self.graph.add("DequantizeLinear", *planes) if self.ranges else planes.name

    def convolved(self, planes: _Planes, name: str, norm: str, stride: int = 1, rectified: bool = True) -> _Planes:
        """A convolution with its batch norm folded in. In 8 bits, a range that starts at 0 does the rectifying."""
        gain, shift, mean, variance = (
            self.graph.tensors[f"{_BACKBONE}.{norm}.{part}"] for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + 1e-5)
        weights, bias = self.graph.tensors[f"{_BACKBONE}.{name}.weight"] * gain[:, None, None, None], shift - mean * gain
        shape = {"strides": [stride] * 2, "pads": [weights.shape[2] // 2] * 4}
        if not self.ranges:
            return self._exact(self.graph.add("Conv", planes.name, weights, bias, **shape), name, rectified)
        whole, scales = quantised(weights)
        scales = np.where(whole.any((1, 2, 3)), scales, scales.max()).clip(abs(bias) / planes.scale / 2**30)
        whole_bias = np.rint(bias / (scales * planes.scale)).astype(np.int32)
        inputs = *planes, whole, scales, np.zeros(len(scales), np.int8), *self._coding(name), whole_bias
        return _Planes(self.graph.add("QLinearConv", *inputs, **shape), *self._coding(name))

    def bottleneck(self, planes: _Planes, name: str, stride: int, first: bool) -> _Planes:
        inner = self.convolved(planes, f"{name}.conv1", f"{name}.bn1")
        inner = self.convolved(inner, f"{name}.conv2", f"{name}.bn2", stride)
        inner = self.convolved(inner, f"{name}.conv3", f"{name}.bn3", rectified=False)
        if first:
            planes = self.convolved(planes, f"{name}.downsample.0", f"{name}.downsample.1", stride, rectified=False)
        if not self.ranges:
            return self._exact(self.graph.add("Add", inner.name, planes.name), name, True)
        return _Planes(self.graph.add("QLinearAdd", *inner, *planes, *self._coding(name), domain=CONTRIB), *self._coding(name))

    def levels(self) -> list[str]:
        """The activations at strides 4, 8, 16 and 32."""
        planes = self.convolved(self.entering(self.graph.standardised("image")), "conv1", "bn1", 2)
        planes = planes._replace(name=self.graph.add("MaxPool", planes.name, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4))
        levels = []
        for level, count in enumerate(_BLOCKS, 1):
            for block in range(count):
                planes = self.bottleneck(planes, f"layer{level}.{block}", 2 if block == 0 and level > 1 else 1, block == 0)
            levels.append(planes)
        return [self.leaving(planes) for planes in levels]


def probe(tensors: Tensors) -> bytes:
    """The exact backbone, giving every activation whose range `convert` needs."""
    backbone = _Backbone(Graph(tensors), None)
    backbone.levels()
    return backbone.graph.finished({f"range:{label}": name for label, name in backbone.watched.items()})


def convert(tensors: Tensors, ranges: Ranges | None) -> bytes:
    """The graph takes the image and its cells' "places".

    It gives each query's class "logits", its box as centre and size, and its "attention" over the cells; and three
    levels of features, as (1, cells, channels): "fine" at stride 4, "middle" at 8, and the encoder's "memory" at 32.
    """
    graph = Graph(tensors)
    fine, middle, _, top = (graph.tokens(level) for level in _Backbone(graph, ranges).levels())
    memory = graph.linear(top, "model.input_projection")
    for number in range(_LAYERS):
        name, placed = f"model.encoder.layers.{number}", graph.add("Add", memory, "places")
        memory = _fed_forward(graph, _attended(graph, memory, f"{name}.self_attn", placed, placed, memory), name)
    queries, attention = _decoded(graph, memory)
    boxes = queries
    for number in range(3):
        boxes = graph.add("Relu" if number < 2 else "Sigmoid", graph.exact_linear(boxes, f"bbox_predictor.layers.{number}"))
    logits = graph.exact_linear(queries, "class_labels_classifier")
    outputs = {"logits": logits, "boxes": boxes, "attention": attention, "fine": fine, "middle": middle, "memory": memory}
    return graph.finished(outputs, ["places"])


def _decoded(graph: Graph, memory: str) -> tuple[str, str]:
    """The queries after the last layer, and that layer's attention as (1, heads, queries, cells)."""
    slots = graph.tensors["model.query_position_embeddings.weight"][None]
    queries, placed_memory = graph.add("Identity", np.zeros_like(slots)), graph.add("Add", memory, "places")
    for number in range(_LAYERS):
        name, placed = f"model.decoder.layers.{number}", graph.add("Add", queries, slots)
        queries = _attended(graph, queries, f"{name}.self_attn", placed, placed, queries)
        placed = graph.add("Add", queries, slots)
        queries = _fed_forward(graph, _attended(graph, queries, f"{name}.encoder_attn", placed, placed_memory, memory), name)
    depth = _WIDTH // _HEADS
    asked = graph.reshape(graph.linear(placed, f"{name}.encoder_attn.q_proj", depth**-0.5), 1, -1, _HEADS, depth)
    keys = graph.reshape(graph.linear(placed_memory, f"{name}.encoder_attn.k_proj"), 1, -1, _HEADS, depth)
    scores = graph.add(
        "MatMul", graph.add("Transpose", asked, perm=[0, 2, 1, 3]), graph.add("Transpose", keys, perm=[0, 2, 3, 1])
    )
    return graph.norm(queries, "model.decoder.layernorm"), graph.add("Softmax", scores)


def _attended(graph: Graph, tokens: str, name: str, queries: str, keys: str, values: str) -> str:
    asked, offered, given = (graph.linear(x, f"{name}.{part}_proj") for x, part in ((queries, "q"), (keys, "k"), (values, "v")))
    change = graph.linear(graph.attention(asked, offered, given, _HEADS), f"{name}.out_proj")
    return graph.norm(graph.add("Add", tokens, change), f"{name}_layer_norm")


def _fed_forward(graph: Graph, tokens: str, name: str) -> str:
    change = graph.linear(graph.add("Relu", graph.linear(tokens, f"{name}.fc1")), f"{name}.fc2")
    return graph.norm(graph.add("Add", tokens, change), f"{name}.final_layer_norm")
