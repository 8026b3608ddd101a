"""Train the cue network on the public sets in a folder and write the weights."""

from __future__ import annotations

from collections.abc import Sequence

from training.arguments import trainer_parser

from .export import export
from .train import train


def main(arguments: Sequence[str] | None = None) -> None:
    parser = trainer_parser(__doc__, ("photos", "figure", "horses", "cracks", "wires"), 12000, "cues.onnx")
    parser.add_argument("--scenes", type=int, default=600, help="how many to draw with shapes, and how many with curves")
    options = parser.parse_args(arguments)
    if options.steps:
        train(options.data, options.steps, options.scenes, options.checkpoint)
    export(options.checkpoint, options.data, options.out)


if __name__ == "__main__":
    main()
