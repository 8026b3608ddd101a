"""Train the heads for things, and write `scene.onnx` and `masks.onnx`.

python -m training.things DATA
"""

from __future__ import annotations

from pathlib import Path

from training.features import arguments, projections

from .export import export
from .train import train

parser = arguments(__doc__, "")
parser.add_argument("--steps", type=int, default=6000)
parser.add_argument("--checkpoint", type=Path, default=Path("things.pt"))
options = parser.parse_args()
heads = train(options.data, options.cache, options.steps, options.checkpoint)
export(heads.scene, heads.mask, projections(options.data, options.cache), options.out)
