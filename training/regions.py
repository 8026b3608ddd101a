"""Fit the weights of the region chain on the photos that the cue network has not seen, and print them.

Each step is a trial of random weights.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks.metrics import table_scores
from imparse.image import Image
from imparse.settings import read_preset, resolve
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.regions.chain import sample_and_anneal
from imparse.stages.regions.problem import Evidence, gather_evidence, start_chain
from imparse.stages.regions.settings import RegionSettings

from .arguments import trainer_parser
from .cues.examples import HELD_OUT, read_rgb

_LOSS = np.array([-4, -6, 1, 0])  # covering, PRI and VI, each by how little it varies between good settings
# How far the logarithm of each setting is moved in the trials.
_START_SPREADS = {"start_threshold": 0.3, "smallest": 1.5}
_CHAIN_SPREADS = {"border": 0.25, "embedding": 0.9, "pixels": 1.2, "area": 1.0}
_START_TRIALS = 30  # at most
Case = tuple[Evidence, list[np.ndarray]]
"""An image's evidence, and for each person the table of pixels by atom and by segment."""


def cases(data: Path, cues: CueSettings) -> list[Case]:
    """Each photo and its mirror image."""
    found = []
    for path in sorted((data / "photos" / "images").iterdir())[HELD_OUT]:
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


def fit(examples: Sequence[Case], settings: RegionSettings, spreads: dict[str, float], trials: int) -> RegionSettings:
    """The best settings within the given spreads of their logarithms.

    A single run is noisy, so a quadratic is fitted to many random trials, and its lowest point is taken.
    """

    def moved(offsets: np.ndarray) -> RegionSettings:
        factors = np.exp(offsets * list(spreads.values()))
        return replace(
            settings, **{name: float(f"{getattr(settings, name) * f:.2g}") for name, f in zip(spreads, factors, strict=True)}
        )

    def terms(offsets: np.ndarray) -> np.ndarray:
        padded, (i, j) = np.column_stack([np.ones(len(offsets)), offsets]), np.triu_indices(len(spreads) + 1)
        return padded[:, i] * padded[:, j]

    tried, anywhere = np.split(np.random.default_rng(0).uniform(-1, 1, (trials + 20000, len(spreads))), [trials])
    losses = [scores(examples, moved(offsets)) @ _LOSS for offsets in tried]
    predicted = terms(anywhere) @ np.linalg.lstsq(terms(tried), losses)[0]
    best = moved(anywhere[np.argsort(predicted)[:200]].mean(0))
    print({name: getattr(best, name) for name in spreads}, "covering, PRI, VI, regions:", scores(examples, best).round(3))
    return best


def main(arguments: Sequence[str] | None = None) -> None:
    parser = trainer_parser(__doc__, ("photos",), 70)
    parser.add_argument("--pipeline", default="default", help="the preset to start from")
    options = parser.parse_args(arguments)
    preset = resolve(read_preset(options.pipeline), {})
    examples = cases(options.data, preset.cues)
    start = fit(examples, replace(preset.regions, steps=0), _START_SPREADS, min(options.steps, _START_TRIALS))
    fit(examples, replace(start, steps=preset.regions.steps), _CHAIN_SPREADS, options.steps)


if __name__ == "__main__":
    main()
