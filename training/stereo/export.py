"""From a PyTorch checkpoint to the 8-bit ONNX file that imparse ships."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import torch
from onnxruntime import quantization

from training.quantising import export_8_bit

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
    export_8_bit(network, ["descriptor"], _Calibration(data), lambda name: not name.startswith(("/trunk", "/head")), target)
