"""Train the stereo descriptor on the public sets in a folder and write the weights."""

from __future__ import annotations

import argparse
from pathlib import Path

from .export import export
from .train import train

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder with photos/images and stereo/{images,right,truth}")
parser.add_argument("--steps", type=int, default=8000, help="0 only exports the checkpoint")
parser.add_argument("--checkpoint", type=Path, default=Path("stereo.pt"))
parser.add_argument("--out", type=Path, default=Path("imparse/weights/stereo.onnx"))
options = parser.parse_args()
if options.steps:
    train(options.data, options.steps, options.checkpoint)
export(options.checkpoint, options.data, options.out)
