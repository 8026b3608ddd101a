"""Fit the weights of the region chain on the photos that the cue network has not seen, and print them."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.metrics import table_scores
from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.regions.chain import sample_and_anneal
from imparse.stages.regions.problem import Evidence, gather_evidence, start_chain
from imparse.stages.regions.settings import RegionSettings

from .cues.examples import HELD_OUT, read_rgb

Case = tuple[Evidence, list[np.ndarray]]
"""An image's evidence, and for each person the table of pixels by atom and by segment."""


def cases(data: Path, cues: CueSettings, chosen: slice = HELD_OUT) -> list[Case]:
    """Each photo and its mirror image."""
    found = []
    for path in sorted((data / "photos" / "images").iterdir())[chosen]:
        segments = np.load(data / "photos" / "truth" / f"{path.stem}.npz")["segments"].astype(np.int64)
        for way in (1, -1):
            image = Image.of(read_rgb(path)[:, ::way])
            evidence = gather_evidence(image, find_cues(image, cues), [])
            atoms, count = evidence.atoms.labels - 1, len(evidence.sums)
            tables = [
                np.bincount((person[:, ::way] * count + atoms).ravel(), None, (person.max() + 1) * count) for person in segments
            ]
            found.append((evidence, [table.reshape(-1, count).astype(float) for table in tables]))
    return found


def scores(examples: Sequence[Case], settings: RegionSettings) -> np.ndarray:
    """Mean covering, Rand index, variation of information and number of regions."""
    rows = []
    for evidence, tables in examples:
        sampler, state = start_chain(evidence, settings, 0.5, np.random.default_rng(0))
        labels = min(sample_and_anneal(sampler, state, settings)[0], key=lambda moment: moment.energy).labels
        members = (labels[:, None] == np.unique(labels)).astype(float)
        rows.append([*np.mean([table_scores(table @ members) for table in tables], 0), members.shape[1]])
    return np.mean(rows, 0)


def fit(examples: Sequence[Case], settings: RegionSettings, names: Sequence[str], factors: Sequence[float]) -> RegionSettings:
    """Coordinate search. The three measures are weighed by how much each varies between good settings."""

    def loss(candidate: RegionSettings) -> float:
        covering, rand, variation, _ = row = scores(examples, candidate)
        print({name: getattr(candidate, name) for name in names}, row.round(4), flush=True)
        return float(variation - 4 * covering - 8 * rand)

    lowest = loss(settings)
    for factor in factors:
        for name in names:
            for step in (factor, 1 / factor):
                step **= 0.3 if name in ("border", "start_threshold") else 1
                candidate = replace(settings, **{name: float(f"{getattr(settings, name) * step:.3g}")})
                if (value := loss(candidate)) < lowest - 0.003:
                    lowest, settings = value, candidate
                    break
    return settings


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cues", choices=["network", "filters"], default="network")
    options = parser.parse_args()
    examples = cases(options.data, CueSettings(options.cues))
    start = fit(examples, RegionSettings(steps=0), ["start_threshold", "smallest"], [1.8, 1.8, 1.4])
    print(
        fit(
            examples,
            replace(start, steps=RegionSettings().steps),
            ["border", "embedding", "pixels", "area", "region"],
            [1.8, 1.4],
        )
    )
