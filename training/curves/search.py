"""Coordinate search over the weights, on cracks, wires, drawn curves, drawn groups and ordinary photos together."""

from __future__ import annotations

from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.curves import Curves
from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import Cues, find_cues
from imparse.stages.curves.settings import CurveSettings
from imparse.stages.curves.stage import find_curves
from training.cues import examples, scenes

from .scenes import KINDS, tangle

STEPS = {
    "image_weight": 0.08,
    "length_cost": 0.15,
    "cue_weight": 0.1,
    "clutter_cost": 0.3,
    "gain_limit": 0.25,
    "end_cost": 1.0,
    "inertia": 1.0,
    "gap_cost": 0.08,
    "bending": 0.6,
    "straight_reward": 1.0,
    "change_cost": 0.6,
    "branch_reward": 1.0,
    "crossing_cost": 0.25,
}
PHOTO_COST = 1e-4  # of F, for each pixel of curve in an average photo: photos have no labels, but few thin structures
_CLEAR_RISE = 0.004  # of the summed scores; anything less is taken for the chain's noise
_NEAR = (np.hypot(*np.mgrid[-3:4, -3:4]) <= 3).astype(np.uint8)


class Case(NamedTuple):
    image: Image
    cues: Cues
    truth: list[np.ndarray]
    """One mask of all axes, or one for each of `KINDS`."""

    @classmethod
    def of(cls, rgb: np.ndarray, truth: list[np.ndarray]) -> Case:
        image = Image.of(rgb)
        return cls(image, find_cues(image, CueSettings()), truth)

    def curves(self, settings: CurveSettings) -> Curves:
        return find_curves(self.image, self.cues, CueSettings(), settings, 0.5, np.random.default_rng(0)).curves


def _degraded(rng: np.random.Generator, example: examples.Example) -> examples.Example:
    """Blurred, faded, noisy and recoloured, because the network is too sure on the images that it was trained on."""
    image = cv2.GaussianBlur(example.image.astype(np.float32), (0, 0), rng.uniform(0.3, 1))[..., rng.permutation(3)]
    image = image.mean() + (image - image.mean()) * rng.uniform(0.5, 1) + rng.normal(0, rng.uniform(1, 5), (*image.shape[:2], 1))
    return examples.Example(image.clip(0, 255).astype(np.uint8), ridge=example.ridge)


def _cases(data: Path, tangles: int) -> dict[str, list[Case]]:
    rng = np.random.default_rng(1)
    photos = [examples.read_rgb(path) for path in sorted((data / "photos" / "images").iterdir())[examples.HELD_OUT]]
    labelled = {name: examples.thin_structures(data / name)[::2] for name in ("cracks", "wires")}
    labelled["wires"] = [_degraded(rng, item) for item in labelled["wires"]]
    labelled["drawn"] = [scenes.curves(rng, photo) for photo in photos[:20]]
    cases = {name: [Case.of(item.image, [np.asarray(item.ridge) > 0.99]) for item in items] for name, items in labelled.items()}
    cases["groups"] = [Case.of(*tangle(rng, photos[i % len(photos)])) for i in range(tangles)]
    return cases | {"photos": [Case.of(photo, []) for photo in photos[:16]]}


def _counts(case: Case, settings: CurveSettings) -> np.ndarray:
    """Found pixels near the truth, found pixels, true pixels near a found one, and true pixels."""
    curves, counts = case.curves(settings), np.zeros(4)
    kinds = {group.id: group.kind for group in curves.groups}
    for kind, truth in zip(KINDS, case.truth, strict=False):
        chosen = [curve for curve in curves.curves if len(case.truth) == 1 or kinds.get(curve.group or 0) == kind]
        found = cv2.polylines(np.zeros(truth.shape, np.uint8), [np.rint(c.points).astype(np.int32) for c in chosen], False, 1)
        near_truth, near_found = cv2.dilate(truth.astype(np.uint8), _NEAR), cv2.dilate(found, _NEAR)
        counts += [np.count_nonzero(mask) for mask in (found & near_truth, found, truth & near_found, truth)]
    return counts


def _scores(cases: dict[str, list[Case]], settings: CurveSettings) -> dict[str, float]:
    scores = {"photos": -PHOTO_COST * np.mean([sum(c.length for c in case.curves(settings).curves) for case in cases["photos"]])}
    for name in ("cracks", "wires", "drawn", "groups"):
        used = replace(settings, polarity="dark") if name == "cracks" else settings
        right, found, recalled, true = np.sum([_counts(case, used) for case in cases[name]], 0)
        scores[name] = 2 / (found / right + true / recalled)
    return {name: round(float(score), 4) for name, score in scores.items()}


def search(data: Path, steps: int, tangles: int) -> CurveSettings:
    """Step each weight up or down from its default while the sum of the scores clearly rises."""
    cases = _cases(data, tangles)
    best = CurveSettings()
    scores = _scores(cases, best)
    for name, step in islice(cycle(STEPS.items()), steps):
        for sign in (1, -1):
            trial = replace(best, **{name: max(round(getattr(best, name) + sign * step, 2), 0)})
            tried = _scores(cases, trial)
            if sum(tried.values()) > sum(scores.values()) + _CLEAR_RISE:
                best, scores = trial, tried
                break
        print(name, getattr(best, name), scores, flush=True)
    return best
