"""Fit the weights of depth from one photo, and print them for `MonocularSettings`.

DATA holds `stereo` (Middlebury views with their disparities) and `photos`, whose pictures pattern the drawn scenes.
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import asdict, replace

from imparse.geometry.rasters import paint_labels
from imparse.image import Image
from imparse.settings import Settings
from imparse.stages.cues.stage import find_cues
from imparse.stages.depth.monocular.evidence import Evidence, gather
from imparse.stages.depth.monocular.scene import nearness_field
from imparse.stages.depth.monocular.settings import MonocularSettings
from imparse.stages.layers.stage import find_layers
from imparse.stages.regions.stage import find_regions
from imparse.stages.sketch.stage import find_sketch

from .scenes import Rng, room

ROOMS, ROOM_WEIGHT = 24, 0.25  # drawn rooms are plentiful, but say less than real scenes


class Example(NamedTuple):
    evidence: Evidence
    nearer: np.ndarray
    farther: np.ndarray
    """Pairs of cells that are at least a tenth apart in depth."""


def parsed(rng: Rng, rgb: np.ndarray) -> Evidence:
    image, settings = Image.of(rgb), Settings()
    cues = find_cues(image, settings.cues)
    regions = find_regions(image, cues, settings.regions, settings.detail, rng, [], []).regions
    layers = find_layers(
        image, cues, paint_labels(image.shape, [(each.id, each.outline) for each in regions]), settings.layers, rng
    )
    owners = {region: surface.id for surface in layers.surfaces for region in surface.regions}
    surfaces = paint_labels(image.shape, [(owners[each.id], each.outline) for each in regions])
    return gather(image, cues, find_sketch(image, cues, settings.sketch), layers, surfaces)


def example(rng: Rng, evidence: Evidence, nearness: np.ndarray) -> Example:
    truth = cv2.resize(nearness, evidence.owners.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT).ravel()
    first, second = rng.integers(len(truth), size=(2, 8000))
    apart = truth[first] > 1.1 * truth[second]
    return Example(evidence, first[apart], second[apart])


def scenes(rng: Rng, data: Path) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """RGB and inverse depth. The real scenes are few, so each also comes mirrored, and cropped."""
    for path in sorted((data / "stereo/images").iterdir()):
        rgb, disparity = cv2.imread(str(path))[..., ::-1], np.load(data / "stereo/truth" / f"{path.stem}.npz")["disparity"]
        views = np.s_[:, :], np.s_[:, ::-1], np.s_[:-70, 30:-30]
        yield from ((rgb[view], disparity[view].astype(float)) for view in views)
    photos = [cv2.imread(str(path))[..., ::-1] for path in sorted((data / "photos/images").iterdir())[::4]]
    yield from (room(rng, photos) for _ in range(ROOMS))


def agreement(examples: list[Example], settings: MonocularSettings) -> float:
    """The share of pairs in the right order, softened so that small changes in the weights show. The rooms come last."""
    fields = (nearness_field(each.evidence, settings).ravel() for each in examples)
    margins = ((field[each.nearer] - field[each.farther]) / field.std() for field, each in zip(fields, examples, strict=True))
    weights = np.where(np.arange(len(examples)) < len(examples) - ROOMS, 1, ROOM_WEIGHT)
    return float(np.average([np.tanh(3 * margin).mean() for margin in margins], weights=weights) + 1) / 2


def fit(examples: list[Example], start: MonocularSettings) -> MonocularSettings:
    """Coordinate ascent in shrinking steps. A step must gain a little, so that weights the data leave open stay put."""
    best, score = start, agreement(examples, start)
    for ratio in (1.8, 1.6, 1.4, 1.25):
        for name, value in asdict(best).items():
            for factor in (ratio, 1 / ratio):
                trial = replace(best, **{name: float(f"{value * factor:.2g}")})
                if (tried := agreement(examples, trial)) > score + 0.0007:
                    best, score = trial, tried
                    break
    return best


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rng = np.random.default_rng(0)
    examples = [example(rng, parsed(rng, rgb), nearness) for rgb, nearness in scenes(rng, parser.parse_args().data)]
    print(fit(examples, MonocularSettings()))
