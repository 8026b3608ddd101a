"""Fit the proposals' odds and the posterior's weights on the photos that the heads did not see, and print them.

python -m training.things.fit DATA
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from dataclasses import replace as replace_fields
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from sklearn.linear_model import LogisticRegression

from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.features.readings import read_nearness
from imparse.stages.features.stage import Detections, Trunk
from imparse.stages.things import odds
from imparse.stages.things.chain import anneal, greedy
from imparse.stages.things.energy import State
from imparse.stages.things.painting import paint
from imparse.stages.things.problem import Problem, Sight, problem_of
from imparse.stages.things.settings import ThingSettings
from imparse.stages.things.wholes import CALIBRATION
from training.features import TOKEN_STEP, feature_parser, features_of, projections, read_rgb

from .examples import instances, split, truth_of

_LARGE, _NOTICED = 0.01, 0.0025  # of the photo: true things that count, and found pieces that can be strays
_TRIED = {"birth": (-4, -3.5, -3, -2.5, -2), "fit": (6, 7, 8, 10)}


@dataclass
class Case:
    source: str
    sight: Sight
    truth: np.ndarray
    """Large things from 1; -1 where the things are too small or too crowded to count."""


def cached_features(data: Path, cache: Path, image: Path) -> tuple[Trunk, Detections]:
    """The detector's levels are made up from their principal components, which is all that the heads see of them."""
    kept = {name: values.astype(np.float32) for name, values in features_of(data, cache, image).items()}
    levels = {
        level: (kept[level] - matrix[-1]) @ np.linalg.pinv(matrix[:-1]) for level, matrix in projections(data, cache).items()
    }
    detections = Detections(kept["chances"], kept["boxes"], kept["attention"], memory=kept["memory"], **levels)
    return Trunk(kept["patches"] * np.float32(TOKEN_STEP), kept["whole"]), detections


def load(data: Path, cache: Path, path: Path) -> Case:
    image, truth = Image.of(read_rgb(path)), instances(path).astype(np.int16)
    trunk, detections = cached_features(data, cache, path)
    sight = Sight.of(image, find_cues(image, CueSettings()).boundary, trunk, detections, read_nearness(trunk))
    truth[(truth > 0) & (np.bincount(truth.ravel()) < _LARGE * truth.size)[truth] | truth_of(path).get("crowd", False)] = -1
    return Case(path.parent.parent.name, replace_fields(sight, heads=None), truth)


def judged(labels: np.ndarray, truth: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each label from 1: its best IoU with a true thing, and whether it lies on true things enough to be judged."""
    counted = truth >= 0
    joint = np.bincount(truth[counted].astype(int) * (count + 1) + labels[counted], minlength=(truth.max() + 2) * (count + 1))
    joint = joint.reshape(-1, count + 1)
    overlaps = (joint / np.maximum(joint.sum(0) + joint.sum(1, keepdims=True) - joint, 1))[1:, 1:].max(0, initial=0)
    return overlaps, ((joint[1:].sum(0) > joint[0]) & (joint.sum(0) >= _NOTICED * labels.size))[1:]


def fit_odds(cases: list[Case], family: str) -> dict[str, float]:
    """A proposal that lies off the labelled things may be a thing that has no label, so it teaches nothing.

    A subject may be several things, so it says nothing of named ones. A nameless proposal is needed only where no named one fits.
    """
    rows, wholes = [], []
    for case in (case for case in cases if case.sight.proposals and (family, case.source) != ("named", "subjects")):
        proposals = case.sight.proposals
        signs = odds.signs(proposals, case.sight.covers, case.sight.evidence)
        masks = [proposal.mask.whole(case.truth.shape) > 0 for proposal in proposals]
        for index in (index for index, proposal in enumerate(proposals) if odds.family(proposal) == family):
            (overlap,), (on_things,) = judged(masks[index], case.truth, 1)
            if on_things or overlap > 0.3:
                rows.append([signs[name][index] for name in odds.WEIGHTS[family]])
                wholes.append(overlap > 0.6 and (family == "named" or signs["claimed"][index] < 0.6))
    model = LogisticRegression(C=3, fit_intercept=False, max_iter=1000).fit(rows, wholes)
    return dict(zip(odds.WEIGHTS[family], model.coef_[0].round(2).tolist(), strict=True))


def fit_calibration(cases: list[Case], settings: ThingSettings) -> dict[str, float]:
    rows, matched = [], []
    for case in (case for case in cases if case.source != "subjects"):
        problem, state, labels = decided(case, settings)
        overlaps, on_things = judged(labels, case.truth, len(state.alive))
        counted = (overlaps > 0.5) | on_things
        rows += np.column_stack([np.ones(len(counted)), problem.odds])[counted].tolist()
        matched += (overlaps[counted] > 0.5).tolist()
    model = LogisticRegression(C=10, fit_intercept=False).fit(rows, matched)
    return dict(zip(CALIBRATION, model.coef_[0].round(2).tolist(), strict=True))


def decided(case: Case, settings: ThingSettings) -> tuple[Problem, State, np.ndarray]:
    """With each pixel's proposal, from 1."""
    sight, problem = case.sight, problem_of(case.sight, [], settings)
    best = anneal(np.random.default_rng(0), problem.posterior, problem.offers, greedy(problem.posterior), settings.steps)[0]
    return (
        problem,
        best.state,
        paint(
            sight.evidence.atoms.labels,
            [one.mask for one in sight.proposals],
            sight.covers,
            problem.posterior.extents,
            best.state,
        ),
    )


def quality(cases: list[Case], settings: ThingSettings) -> dict[str, float]:
    """Panoptic quality in each set, before any stuff is added."""
    sums = {case.source: np.zeros(2) for case in cases}
    for case in cases:
        overlaps, on_things = judged(decided(case, settings)[2], case.truth, len(case.sight.proposals))
        matched = overlaps > 0.5
        sums[case.source] += (
            2 * overlaps[matched].sum(),
            (matched | on_things).sum() + np.count_nonzero(np.bincount(case.truth.clip(0).ravel())[1:]),
        )
    return {source: round(float(found / max(total, 1)), 4) for source, (found, total) in sums.items()}


def fit_weights(cases: list[Case]) -> ThingSettings:
    """One weight at a time. The set with every thing labelled counts most."""

    def worth(settings: ThingSettings) -> float:
        scores = quality(cases, settings)
        print(settings, scores, flush=True)
        return sum(score * (3 if source == "things" else 1) for source, score in scores.items())

    best = ThingSettings()
    for name, values in _TRIED.items():
        best = max((replace(best, **{name: value}) for value in values), key=worth)
    return best


def main(words: Sequence[str] | None = None) -> None:
    options = feature_parser(__doc__, ["things", "people", "subjects"]).parse_args(words)
    cases = [
        load(options.data, options.cache, path)
        for name in ("things", "people", "subjects")
        for path in split(options.data, name)[1]
    ]
    odds.WEIGHTS.update({family: fit_odds(cases, family) for family in odds.WEIGHTS})
    settings = fit_weights(cases)
    print(odds.WEIGHTS, settings, fit_calibration(cases, settings), sep="\n")


if __name__ == "__main__":
    main()
