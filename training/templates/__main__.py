"""Make the statistics of natural images that templates are learned against, and the network that outlines what they find.

python -m training.templates DATA
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from imparse.runtime.manifest import WEIGHTS
from training.features import feature_parser

from . import figures, natural


def main(words: Sequence[str] | None = None) -> None:
    parser = feature_parser(__doc__, list(natural.EVERY), steps=1000)
    parser.add_argument("--out", type=Path, default=WEIGHTS / "templates.npz", help="default: imparse/weights/templates.npz")
    options = parser.parse_args(words)
    rng = np.random.default_rng(0)
    network = figures.trained(figures.gathered(options.data, options.cache, rng), options.steps, rng)
    np.savez_compressed(options.out, **network, **natural.measured(options.data, options.cache, np.random.default_rng(0)))


if __name__ == "__main__":
    main()
