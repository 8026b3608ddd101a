"""Fit the weights of the cues to order in `LayerSettings`, and print them.

The shape cues are fitted on all figure-ground photos. The network is over-confident on those that it was trained on, so its
weight, and how much of the shape cues to keep beside it, are fitted on the held-out ones alone.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from imparse.geometry.rasters import at_points
from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.layers.evidence import OrderCues
from imparse.stages.layers.scene import build_scene
from imparse.stages.layers.settings import LayerSettings

from .arguments import trainer_parser
from .cues.examples import HELD_OUT, read_rgb
from .logistic import logistic

SHAPE_CUES = ("junction", "convexity", "lower", "enclosure", "grain")
RIDGE = 0.5


def border_rows(path: Path) -> np.ndarray:
    """For each border of a photo: the share of votes for its first region, its weight, the figure cue and the shape cues."""
    folder, image = path.parent.parent, Image.of(read_rgb(path))
    labels = cv2.imread(str(folder / "given" / f"{path.stem}.png"), cv2.IMREAD_UNCHANGED).astype(np.int32)
    truth = np.load(folder / "truth" / f"{path.stem}.npz")
    scene = build_scene(image.rgb, labels, OrderCues(find_cues(image, CueSettings()).figure), LayerSettings())
    votes, borders = np.zeros((len(scene.looks.areas),) * 2), scene.borders
    np.add.at(votes, tuple(at_points(scene.contours.nodes, truth["points"] + k * truth["towards_figure"]) for k in (3, -3)), 1)
    ahead, total = votes[*borders.pairs.T], (votes + votes.T)[*borders.pairs.T]
    weights = np.minimum(total, borders.lengths) / borders.lengths**0.5 / 10
    return np.stack([ahead / total.clip(1), weights, *(borders.cues[name] for name in ("figure", *SHAPE_CUES))], 1)


def fit(data: Path) -> dict[str, float]:
    held_out = {path.stem for path in sorted((data / "photos" / "images").iterdir())[HELD_OUT]}
    rows = {path.stem: border_rows(path) for path in sorted((data / "figure" / "images").iterdir())}
    every, unseen = np.vstack(list(rows.values())), np.vstack([rows[name] for name in rows if name in held_out])
    shape = logistic(every[:, 3:], every[:, 0], every[:, 1], RIDGE)
    figure, kept = logistic(np.stack([unseen[:, 2], unseen[:, 3:] @ shape], 1), unseen[:, 0], unseen[:, 1], RIDGE)
    return {"figure": figure} | dict(zip(SHAPE_CUES, kept * shape, strict=True))


def main(arguments: Sequence[str] | None = None) -> None:
    options = trainer_parser(__doc__, ("figure", "photos")).parse_args(arguments)
    for name, weight in fit(options.data).items():
        print(f"{name} = {weight:.2f}")


if __name__ == "__main__":
    main()
