"""Running the frozen trunk and the detector, each at its own size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imparse.image import resized
from imparse.runtime.networks import network

PATCH, CELL = 14, 32
_LONGEST = 4  # times the other side; a longer picture is squeezed


@dataclass(frozen=True)
class Trunk:
    """DINOv2's layers 3, 6, 9 and 12 side by side, each scaled to unit variance."""

    patches: np.ndarray
    """(rows, columns, 1536), stretched over the image."""
    whole: np.ndarray
    """(1536,): the class token."""


@dataclass(frozen=True)
class Detections:
    """DETR's hundred queries, and the features that it computed on the way, each as (rows, columns, channels)."""

    chances: np.ndarray
    """(queries, 92): over COCO's category ids, and last that there is nothing."""
    boxes: np.ndarray
    """(queries, 4): left, top, right and bottom, as shares of the image."""
    attention: np.ndarray
    """(queries, heads, rows, columns): where each query looked."""
    fine: np.ndarray
    middle: np.ndarray
    memory: np.ndarray


def fitted(rgb: np.ndarray, count: int, side: int) -> np.ndarray:
    """The image as a batch of one, resized to about `count` squares of this side."""
    aspect = np.clip(rgb.shape[1] / rgb.shape[0], 1 / _LONGEST, _LONGEST)
    rows, columns = round((count / aspect) ** 0.5), round((count * aspect) ** 0.5)
    return np.ascontiguousarray(resized(rgb, (columns * side, rows * side)))[None]


def run_trunk(rgb: np.ndarray, patches: int) -> Trunk:
    image = fitted(rgb, patches, PATCH)
    tokens = network("dinov2-small").run(None, {"image": image})[0][0]
    return Trunk(tokens[1:].reshape(image.shape[1] // PATCH, image.shape[2] // PATCH, -1), tokens[0])


def run_detector(rgb: np.ndarray, cells: int) -> Detections:
    image = fitted(rgb, cells, CELL)
    rows, columns = image.shape[1] // CELL, image.shape[2] // CELL
    outputs = network("detr-resnet-50").run(None, {"image": image, "places": _places(rows, columns)})
    logits, boxes, attention, fine, middle, memory = (output[0] for output in outputs)
    odds = np.exp(logits - logits.max(1, keepdims=True))
    centres, sizes = boxes[:, :2], boxes[:, 2:]
    return Detections(
        chances=odds / odds.sum(1, keepdims=True),
        boxes=np.hstack([centres - sizes / 2, centres + sizes / 2]).clip(0, 1),
        attention=attention.swapaxes(0, 1).reshape(len(boxes), -1, rows, columns),
        fine=fine.reshape(8 * rows, 8 * columns, -1),
        middle=middle.reshape(4 * rows, 4 * columns, -1),
        memory=memory.reshape(rows, columns, -1),
    )


def _places(rows: int, columns: int) -> np.ndarray:
    """DETR's code for the position of each cell: sines and cosines of its row, then of its column."""

    def waves(count: int) -> np.ndarray:
        angles = np.outer(np.arange(1, count + 1) * 2 * np.pi / count, 10000 ** (-np.arange(64) / 64))
        return np.stack([np.sin(angles), np.cos(angles)], -1).reshape(count, -1)

    return np.hstack([np.repeat(waves(rows), columns, 0), np.tile(waves(columns), (rows, 1))])[None].astype(np.float32)
