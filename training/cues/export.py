"""From a PyTorch checkpoint to the 8-bit ONNX file that imparse ships."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from onnxruntime import quantization

from training.quantising import export_8_bit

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
    # The last layers stay in floating point, so that the maps are smooth enough to locate peaks between pixels.
    heads = ("/lines", "/figure", "/embedding", "/DepthToSpace", "/Sub", "/Mul")
    export_8_bit(network.load(str(checkpoint)), OUTPUTS, _Calibration(data), lambda name: name.startswith(heads), target)
