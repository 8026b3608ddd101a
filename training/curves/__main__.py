"""Search for the weights of the curves stage, and print them for `CurveSettings`. Each step tries one weight."""

from __future__ import annotations

from collections.abc import Sequence

from training.arguments import trainer_parser

from .search import STEPS, search


def main(arguments: Sequence[str] | None = None) -> None:
    parser = trainer_parser(__doc__, ("cracks", "wires", "photos"), 2 * len(STEPS))
    parser.add_argument("--scenes", type=int, default=50, help="how many to draw with groups of curves")
    options = parser.parse_args(arguments)
    print(search(options.data, options.steps, options.scenes))


if __name__ == "__main__":
    main()
