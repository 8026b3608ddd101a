"""Fit the weights of the region chain on the photos that the cue network has not seen, cross-validate the fit, and print both.

Each step is a trial of random weights. The network's other photos are of no use here: it knows them by heart.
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
from imparse.stages.regions.chain import consensus, run_from, samples_of
from imparse.stages.regions.problem import Evidence, gather_evidence, start_chain
from imparse.stages.regions.settings import RegionSettings

from .arguments import trainer_parser
from .cues.examples import HELD_OUT, read_rgb

_LOSS = np.array([-4, -6, 1, 0])  # covering, PRI and VI, each by how little it varies between good settings
# How far the logarithm of each setting is moved in the trials.
_SPREADS = {"border": 0.18, "embedding": 0.9, "pixels": 0.9, "area": 0.9}
_FOLDS = 5
_BEST_SHARE = 0.2  # of the trials are averaged: a single run is noisy, and the very best trial is mostly lucky
Case = tuple[Evidence, list[np.ndarray]]
"""An image's evidence, and for each person the table of pixels by segment and by atom."""


def cases(data: Path, cues: CueSettings) -> list[Case]:
    found = []
    for path in sorted((data / "photos" / "images").iterdir())[HELD_OUT]:
        segments = np.load(data / "photos" / "truth" / f"{path.stem}.npz")["segments"].astype(np.int64)
        image = Image.of(read_rgb(path))
        evidence = gather_evidence(image, find_cues(image, cues), [])
        atoms = evidence.atoms.labels - 1
        count = len(evidence.sums)
        tables = [np.bincount((person * count + atoms).ravel(), None, (person.max() + 1) * count) for person in segments]
        found.append((evidence, [table.reshape(-1, count).astype(float) for table in tables]))
    return found


def scores(examples: Sequence[Case], settings: RegionSettings, seed: int = 0) -> np.ndarray:
    """For each example: covering, Rand index, variation of information and number of regions."""
    rows = []
    for evidence, tables in examples:
        sampler, starts = start_chain(evidence, settings, 0.5, np.random.default_rng(seed))
        labels = consensus(sampler, samples_of(run_from(sampler, starts, settings)), evidence.atoms).labels
        members = (labels[:, None] == np.unique(labels)).astype(float)
        rows.append([*np.mean([table_scores(table @ members) for table in tables], 0), members.shape[1]])
    return np.array(rows)


def fit(examples: Sequence[Case], settings: RegionSettings, spreads: dict[str, float], trials: int) -> RegionSettings:
    """The best settings within the given spreads of their logarithms."""
    tried = np.random.default_rng(0).uniform(-1, 1, (trials, len(spreads))) * list(spreads.values())

    def moved(offsets: np.ndarray) -> RegionSettings:
        values = np.exp(offsets) * [getattr(settings, name) for name in spreads]
        return replace(settings, **{name: float(f"{value:.2g}") for name, value in zip(spreads, values, strict=True)})

    losses = np.array([scores(examples, moved(offsets), seed) @ _LOSS for seed, offsets in enumerate(tried)])

    def best_on(chosen: np.ndarray) -> RegionSettings:
        return moved(tried[np.argsort(losses[:, chosen].sum(1))[: max(round(_BEST_SHARE * trials), 1)]].mean(0))

    folds = np.arange(len(examples)) % _FOLDS
    validated = [scores(examples[fold::_FOLDS], best_on(folds != fold)) for fold in np.unique(folds)]
    best = best_on(folds >= 0)
    print({name: getattr(best, name) for name in spreads})
    print("  covering, PRI, VI and regions, before:", scores(examples, settings).mean(0).round(3))
    print("  fitted to the other folds:", np.vstack(validated).mean(0).round(3))
    return best


def main(arguments: Sequence[str] | None = None) -> None:
    parser = trainer_parser(__doc__, ("photos",), 20)
    parser.add_argument("--pipeline", default="default", help="the preset to start from")
    options = parser.parse_args(arguments)
    preset = resolve(read_preset(options.pipeline), {})
    examples = cases(options.data, preset.cues)
    fit(examples, preset.regions, _SPREADS, options.steps)


if __name__ == "__main__":
    main()
