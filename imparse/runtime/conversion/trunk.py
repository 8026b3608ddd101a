"""DINOv2 small (Oquab and others): a vision transformer over patches of 14 pixels."""

from __future__ import annotations

import numpy as np

from .graph import CONTRIB, Graph, Tensors

_TAPPED = (3, 6, 9, 12)  # the layers whose tokens the heads read
_WIDTH, _HEADS, _PATCH, _TRAINED_SIDE, _EPSILON = 384, 6, 14, 37, 1e-6


def convert(tensors: Tensors) -> bytes:
    """The graph gives "tokens", (1, 1 + patches, 4 * 384): the tapped layers side by side, the class token first."""
    graph = Graph(tensors)
    tokens, tapped = _embedded(graph), []
    for number in range(1, _TAPPED[-1] + 1):
        tokens = _block(graph, tokens, f"encoder.layer.{number - 1}")
        if number in _TAPPED:
            tapped.append(graph.add("LayerNormalization", tokens, np.ones(_WIDTH), epsilon=_EPSILON))
    return graph.finished({"tokens": graph.add("Concat", *tapped, axis=2)})


def _embedded(graph: Graph) -> str:
    tensors, name = graph.tensors, "embeddings.patch_embeddings.projection"
    image = graph.standardised("image")
    patches = graph.add("Conv", image, tensors[f"{name}.weight"], tensors[f"{name}.bias"], strides=[_PATCH, _PATCH])
    places = tensors["embeddings.position_embeddings"]
    first = tensors["embeddings.cls_token"] + places[:, :1]
    return graph.add("Concat", first, graph.add("Add", graph.tokens(patches), _stretched(graph, places[0, 1:], patches)), axis=1)


def _stretched(graph: Graph, places: np.ndarray, patches: str) -> str:
    """The table of places, resized to the patches. Resizing two identity matrices and multiplying is fifty times quicker."""

    def weights(axis: int) -> str:
        count = graph.add("Shape", patches, start=axis, end=axis + 1)
        size = graph.add("Concat", count, np.array([_TRAINED_SIDE]), axis=0)
        return graph.add("Resize", np.eye(_TRAINED_SIDE), "", "", size, mode="cubic")

    rows = graph.add("MatMul", weights(2), places.reshape(_TRAINED_SIDE, -1))
    return graph.reshape(graph.add("MatMul", weights(3), graph.reshape(rows, -1, _TRAINED_SIDE, _WIDTH)), 1, -1, _WIDTH)


def _block(graph: Graph, tokens: str, name: str) -> str:
    normed = graph.norm(tokens, f"{name}.norm1", _EPSILON)
    queries, keys, values = (graph.linear(normed, f"{name}.attention.attention.{part}") for part in ("query", "key", "value"))
    attended = graph.attention(queries, keys, values, _HEADS)
    change = graph.linear(attended, f"{name}.attention.output.dense", graph.tensors[f"{name}.layer_scale1.lambda1"])
    tokens = graph.add("Add", tokens, change)
    hidden = graph.linear(graph.norm(tokens, f"{name}.norm2", _EPSILON), f"{name}.mlp.fc1")
    change = graph.linear(
        graph.add("Gelu", hidden, domain=CONTRIB), f"{name}.mlp.fc2", graph.tensors[f"{name}.layer_scale2.lambda1"]
    )
    return graph.add("Add", tokens, change)
