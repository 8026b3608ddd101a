"""What the first network, frozen, makes of a picture: its inner activations, and the crests of its boundary map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import onnx

from imparse.runtime.networks import session

# The activations that the branch reads, by the names that the exporter gives them.
TAPS = {
    "deep": "/trunk/layer3/layer3.1/Relu_1_output_0",
    "context": "/Add_2_output_0",
    "shallow": "/trunk/layer2/layer2.1/Relu_1_output_0",
    "decoded": "/fuse.0/fuse.0.2/Relu_output_0",
}
SIZES = ((480, 320), (384, 384), (320, 480))  # pictures are stretched to the nearest, so that they can be batched
CRESTS = 1500  # points drawn from each picture
_REACH = 3  # pixels by which a person's border may miss a crest
_FAINTEST = -3.5  # the logit under which a crest counts for little


@dataclass(frozen=True)
class Reading:
    size: tuple[int, int]
    taps: dict[str, np.ndarray]
    """Bytes, as (rows, columns, channels)."""
    embedding: np.ndarray
    """(rows / 8, columns / 8, 8)."""
    points: np.ndarray
    """(CRESTS, 2): x and y of pixels on the crests."""
    normals: np.ndarray
    logits: np.ndarray
    """The boundary's logit at each point."""


class Reader:
    def __init__(self, first: onnx.ModelProto) -> None:
        tapped = onnx.ModelProto.FromString(first.SerializeToString())
        self.names = [f"{name}_QuantizeLinear_Output" for name in TAPS.values()]
        tapped.graph.output.extend(onnx.helper.make_tensor_value_info(name, onnx.TensorProto.UINT8, None) for name in self.names)
        self.session = session(tapped.SerializeToString())
        constants = {constant.name: constant for constant in first.graph.initializer}
        self.steps, self.zeros = (
            {tap: onnx.numpy_helper.to_array(constants[f"{name}_{part}"]).item() for tap, name in TAPS.items()}
            for part in ("scale", "zero_point")
        )

    def floats(self, readings: Sequence[Reading]) -> dict[str, np.ndarray]:
        """The activations of some pictures of one size as a batch, in the network's own units."""
        batch = {tap: np.stack([reading.taps[tap] for reading in readings]).astype(np.float32) for tap in TAPS}
        return {tap: ((batch[tap] - self.zeros[tap]) * self.steps[tap]).transpose(0, 3, 1, 2) for tap in TAPS}

    def read(self, rgb: np.ndarray, rng: np.random.Generator) -> Reading:
        size = min(SIZES, key=lambda size: abs(np.log(size[0] / size[1] * rgb.shape[0] / rgb.shape[1])))
        planes = cv2.resize(rgb, size, interpolation=cv2.INTER_CUBIC).transpose(2, 0, 1)[None].astype(np.float32)
        lines, *grids = self.session.run(["lines", "embedding", *self.names], {"image": planes})
        embedding, *taps = (np.ascontiguousarray(grid[0].transpose(1, 2, 0)) for grid in grids)
        points, normals = _crests(lines[0, 0], rng)
        logits = lines[0, 0, points[:, 1], points[:, 0]]
        return Reading(size, dict(zip(TAPS, taps, strict=True)), embedding, points, normals, logits)


def _crests(logits: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Random pixels at which the map peaks across its ridge, and the direction across."""
    smooth = cv2.GaussianBlur(logits, (0, 0), 1.5)
    xx, xy, yy = (cv2.Sobel(smooth, -1, *order) for order in ((2, 0), (1, 1), (0, 2)))
    angles = 0.5 * np.arctan2(-2 * xy, yy - xx)
    across = np.dstack([np.cos(angles), np.sin(angles)])
    places = np.ascontiguousarray(np.indices(logits.shape, np.float32)[::-1].transpose(1, 2, 0))
    beside = (cv2.remap(smooth, places + way * across, None, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE) for way in (1, -1))
    rows, columns = np.nonzero(smooth >= np.maximum(*beside))
    weights = np.where(logits[rows, columns] > _FAINTEST, 1.0, 0.1)
    chosen = rng.choice(len(rows), CRESTS, p=weights / weights.sum())
    return np.column_stack([columns, rows])[chosen], across[rows[chosen], columns[chosen]]


def near_borders(reading: Reading, segments: np.ndarray) -> np.ndarray:
    """For each crest point, the share of the label images that have a border within reach."""
    window = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * _REACH + 1,) * 2)
    columns, rows = reading.points.T
    borders = [cv2.morphologyEx(_stretched(labels, reading.size), cv2.MORPH_GRADIENT, window) for labels in segments]
    return np.mean([border[rows, columns] > 0 for border in borders], 0, np.float32)


def on_cells(reading: Reading, segments: np.ndarray) -> np.ndarray:
    """(label images, cells): the label at the middle of each cell of the embedding."""
    return np.stack([_stretched(labels, reading.size)[4::8, 4::8].ravel() for labels in segments]).astype(np.int16)


def _stretched(labels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    return cv2.resize(labels.astype(np.uint16), size, interpolation=cv2.INTER_NEAREST_EXACT)
