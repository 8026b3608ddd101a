"""Train the stereo descriptor on the public sets in a folder and write the weights."""

from __future__ import annotations

from collections.abc import Sequence

from training.arguments import trainer_parser

from .export import export
from .train import train


def main(arguments: Sequence[str] | None = None) -> None:
    options = trainer_parser(__doc__, ("stereo", "photos"), 8000, "stereo.onnx").parse_args(arguments)
    if options.steps:
        train(options.data, options.steps, options.checkpoint)
    export(options.checkpoint, options.data, options.out)


if __name__ == "__main__":
    main()
