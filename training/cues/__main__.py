"""Train the cue network on the public sets in a folder and write the weights.

The first network is trained from ImageNet's weights. Then it is frozen, and a branch is trained on it with DINOv2 as its teacher.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import onnx

from training.features import feature_parser

from .export import export
from .graft import first_network, grafted
from .lessons import MASKED
from .readings import Reader
from .refine import refine
from .train import train

_CALIBRATION = 48  # pictures from which the ranges of the branch's activations are taken


def main(arguments: Sequence[str] | None = None) -> None:
    parser = feature_parser(__doc__, ("photos", "figure", "horses", "cracks", "wires", *MASKED), 12000, "cues.onnx")
    parser.add_argument("--scenes", type=int, default=600, help="how many to draw with shapes, and how many with curves")
    parser.add_argument("--first", type=Path, metavar="ONNX", help="keep this file's first network, and train only the branch")
    parser.add_argument("--branch-steps", type=int, default=2400, help="default: 2400; 0 leaves the first network alone")
    options = parser.parse_args(arguments)
    if not options.first:
        if options.steps:
            train(options.data, options.steps, options.scenes, options.checkpoint)
        export(options.checkpoint, options.data, options.out)
    network = first_network(options.first or options.out)
    if options.branch_steps:
        reader = Reader(network)
        branch, taught = refine(options.data, options.cache, reader, options.branch_steps)
        network = grafted(network, branch, reader, [lesson.reading for lesson in taught[:: len(taught) // _CALIBRATION + 1]])
    onnx.save(network, options.out)


if __name__ == "__main__":
    main()
