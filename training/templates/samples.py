"""Draw the samples for `learn`, `find` and `discover`.

python -m training.templates.samples
"""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image

from .scenes import example, scattered

FOLDER = Path(__file__).parents[2] / "sample_images" / "templates"


def main() -> None:
    rng = np.random.default_rng(0)
    (FOLDER / "anchors").mkdir(parents=True, exist_ok=True)
    for number, turn in enumerate([0, 0, 0, 30, 0, 0, -90, 0], 1):
        Image.fromarray(example("anchor", rng, turn)).save(FOLDER / "anchors" / f"{number}.jpg", quality=90)
    flotsam = scattered(["anchor", "fish", "key", "anchor", "star", "anchor", "ring", "cross"], (560, 380), 54, 20, rng)[0]
    Image.fromarray(flotsam).save(FOLDER / "flotsam.jpg", quality=90)
    charms = scattered(["star"] * 14 + ["fish"] * 10 + ["moon"] * 7, (520, 360), 25, 180, rng)[0]
    Image.fromarray(charms).save(FOLDER / "charms.jpg", quality=90)


if __name__ == "__main__":
    main()
