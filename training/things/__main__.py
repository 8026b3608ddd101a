"""Train the heads for things, and write `masks.onnx`, and `scene.onnx` beside it.

python -m training.things DATA
"""

from __future__ import annotations

from collections.abc import Sequence

import torch

from training.features import feature_parser, projections

from .export import export
from .train import SHARES, Heads, train


def main(words: Sequence[str] | None = None) -> None:
    options = feature_parser(__doc__, list(SHARES), 5000, "masks.onnx").parse_args(words)
    if options.steps:
        train(options.data, options.cache, options.steps, options.checkpoint)
    heads = Heads()
    heads.load_state_dict(torch.load(options.checkpoint))
    export(heads.scene, heads.mask, projections(options.data, options.cache), options.out)


if __name__ == "__main__":
    main()
