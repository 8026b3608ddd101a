"""Learning a template by EM, with each example's pose and alternative as the missing data.

An example is always matched with a template that was pursued without it. One that it had a share in would hold it where it
lies, and would promise more than new objects keep.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.template import Template
from imparse.errors import InputError

from .calibration import thresholds
from .describing import deform
from .energy import Evidence, Model, climb, ratios
from .examples import LATTICE, SMALLEST_LATTICE, Crop, Example, prepare
from .poses import MIRROR, SCALE, STRETCH, TURN, axes, framing, placed
from .responses import stroke_responses
from .selection import Aligned, align, select
from .settings import TemplateSettings
from .statistics import statistics
from .trunk import trunk_responses

_FOLDS = 5
_ROUNDS = 2
_TURNS = np.radians([0, -25, 25, -50, 50, -90, 90, 180])  # at which an example is tried; the climb covers those between
UPRIGHT = _TURNS[:1]
_CLIMBED = 4  # of the starts, which are those turns with both mirrorings
_TURN_COST = 0.12  # of the ratio, for a quarter turn or more: most examples are upright
_SEEDS = 3
_LONE = 0.65  # what another object is expected to reach, as a share of a lone example's own ratio
_LEAST_EXAMPLES = 3  # of an alternative
_SPLIT_GAIN = 0.05  # by this share a split must raise the held-out ratio


class Cluster(NamedTuple):
    """Examples that one alternative explains."""

    model: Model
    examples: list[Example]
    poses: np.ndarray
    held_out: np.ndarray
    """(examples, 2): each one's log likelihood ratio when it is left out, with all elements and without the trunk's."""


class Learned(NamedTuple):
    template: Template
    clusters: list[Cluster]
    """One for each alternative."""


def evidence_of(model: Model, example: Example) -> Evidence:
    has_trunk = example.tokens is not None and len(model.prototypes)
    return Evidence(example.maps, trunk_responses(example.tokens, model.prototypes) if example.tokens and has_trunk else None)


def sketch_of(model: Model, example: Example, pose: np.ndarray) -> list[np.ndarray]:
    """The ends of the template's strokes, deformed to fit an example."""
    return deform(model, evidence_of(model, example), stroke_responses(example.rgb), pose).strokes


def match_example(
    model: Model, example: Example, turns: np.ndarray = _TURNS, turn_cost: float = _TURN_COST
) -> tuple[np.ndarray, np.ndarray]:
    """The E step for one example: its best pose, and its two ratios there."""
    evidence, size = evidence_of(model, example), np.array(model.alternative.size)
    starts = np.array([framing(example.outline, size, turn, mirror) for turn in turns for mirror in (1, -1)])

    def ranked(poses: np.ndarray, found: np.ndarray) -> np.ndarray:
        return np.argsort(turn_cost * abs(found).max() * np.minimum(abs(poses[:, TURN]) / (np.pi / 2), 1) - found)

    poses, found = climb(model, evidence, starts[ranked(starts, ratios(model, evidence, starts))[:_CLIMBED]])
    best = ranked(poses, found)[0]
    return poses[best], np.array([found[best], ratios(model, Evidence(example.maps), poses[best, None])[0]])


def _model(aligned: Sequence[Aligned], size: np.ndarray, settings: TemplateSettings) -> Model:
    return Model.of(select(aligned, size, settings))


def _first_poses(examples: Sequence[Example], settings: TemplateSettings) -> np.ndarray:
    """Match all with the template of one: of a few with a usual shape, the one that the others agree with best."""
    aspects = np.log([example.box[2] / example.box[3] for example in examples])
    tried = []
    for seed in np.argsort(abs(aspects - np.median(aspects)), kind="stable")[:_SEEDS]:
        size = examples[seed].box[2:]
        model = _model([align(examples[seed], framing(examples[seed].outline, size), size)], size, settings)
        agreement = np.median([match_example(model, example, UPRIGHT)[1][0] for example in examples[: 4 * _FOLDS]])
        tried.append((agreement, model))
    model = max(tried, key=lambda entry: entry[0])[1]
    return np.array([match_example(model, example)[0] for example in examples])


def _recentred(examples: Sequence[Example], poses: np.ndarray, root: float) -> tuple[np.ndarray, np.ndarray]:
    """A lattice that frames the typical example, upright and as most of them face, and the same alignment on that."""
    poses = poses.copy()
    poses[:, MIRROR] *= 1 if poses[:, MIRROR].sum() >= 0 else -1
    turns = poses[:, TURN] * poses[:, MIRROR]
    usual = turns[(1 - np.cos(turns[:, None] - turns)).clip(0, 0.3).sum(1).argmin()]
    poses[:, TURN] = (poses[:, TURN] - usual * poses[:, MIRROR] + np.pi) % (2 * np.pi) - np.pi
    poses[:, STRETCH] *= np.cos(2 * usual)
    seen = [(example.outline - pose[:2]) @ np.linalg.inv(axes(pose)) for example, pose in zip(examples, poses, strict=True)]
    low, high = np.median([(points.min(0), points.max(0)) for points in seen], axis=0)
    poses[:, :2] = placed((low + high)[None] / 2, poses)[:, 0]
    growth = (high - low).prod() ** 0.5 / root
    usual_stretch = np.median(poses[:, STRETCH])
    poses[:, SCALE] += np.log(growth)
    poses[:, STRETCH] -= usual_stretch
    return poses, ((high - low) / growth * np.exp([usual_stretch, -usual_stretch])).round(1).clip(4)


def fit(
    examples: list[Example], poses: np.ndarray, root: float, settings: TemplateSettings, turns: np.ndarray = _TURNS
) -> Cluster:
    """EM for one alternative, from these poses."""
    held_out = np.zeros((len(examples), 2))
    folds = np.arange(len(examples)) % _FOLDS
    for _ in range(_ROUNDS if len(examples) > 1 else 0):
        poses, size = _recentred(examples, poses, root)
        aligned = [align(example, pose, size) for example, pose in zip(examples, poses, strict=True)]
        for fold in np.unique(folds):
            model = _model([aligned[index] for index in np.flatnonzero(folds != fold)], size, settings)
            for index in np.flatnonzero(folds == fold):
                poses[index], held_out[index] = match_example(model, examples[index], turns)
                aligned[index] = align(examples[index], poses[index], size)
    poses, size = _recentred(examples, poses, root)
    model = _model([align(example, pose, size) for example, pose in zip(examples, poses, strict=True)], size, settings)
    if len(examples) == 1:
        held_out[0] = _LONE * match_example(model, examples[0], UPRIGHT)[1]
    return Cluster(model, examples, poses, held_out)


def _halves(cluster: Cluster) -> np.ndarray:
    """For each example, on which side it lies of the direction in which their aligned responses differ most."""
    size = np.array(cluster.model.alternative.size)
    rows = []
    for example, pose in zip(cluster.examples, cluster.poses, strict=True):
        aligned = align(example, pose, size)
        pieces = [aligned.pooled[::2, ::2, ::2] * cv2.blur(aligned.mask, (5, 5))[::2, ::2], aligned.tokens]
        rows.append(np.hstack([piece.ravel() / (np.linalg.norm(piece) + 1e-9) for piece in pieces if piece is not None]))
    centred = np.array(rows) - np.mean(rows, axis=0)
    places = np.linalg.eigh(centred @ centred.T)[1][:, -1]
    ordered = np.sort(places)
    return places > np.clip(0, ordered[_LEAST_EXAMPLES - 1], ordered[-_LEAST_EXAMPLES - 1])


def _split(cluster: Cluster, root: float, settings: TemplateSettings) -> list[Cluster]:
    """Two alternatives if they explain held-out examples better than the one, and else none."""
    if len(cluster.examples) < 2 * _LEAST_EXAMPLES:
        return []

    def fitted(sides: np.ndarray) -> list[Cluster]:
        groups = [[cluster.examples[index] for index in np.flatnonzero(sides == side)] for side in (False, True)]
        return [fit(group, _first_poses(group, settings), root, settings) for group in groups]

    sides = _halves(cluster)
    halves = fitted(sides)
    moved = sides.copy()
    for side, half in enumerate(halves):
        elsewhere = [match_example(halves[1 - side].model, example)[1][0] for example in half.examples]
        moved[sides == side] ^= elsewhere > half.held_out[:, 0]
    if (moved != sides).any() and _LEAST_EXAMPLES <= moved.sum() <= len(moved) - _LEAST_EXAMPLES:
        halves = fitted(moved)
    before = cluster.held_out[:, 0].sum()
    return halves if sum(half.held_out[:, 0].sum() for half in halves) > before + _SPLIT_GAIN * abs(before) else []


def assembled(clusters: list[Cluster], name: str, example_size: float, settings: TemplateSettings) -> Learned:
    """The Or-node over the clusters' alternatives, each with its thresholds."""
    template = Template(
        format="imparse-template",
        version=1,
        name=name,
        example_size=round(float(example_size), 1),
        turn=settings.turn,
        basis=statistics().basis if any(len(one.model.prototypes) for one in clusters) else None,
        alternatives=[replace(one.model.alternative, threshold=thresholds(one.model, one.held_out)) for one in clusters],
    )
    return Learned(template, clusters)


def learn_template(crops: Sequence[Crop], name: str, settings: TemplateSettings, with_trunk: bool) -> Learned:
    """A template of the object that each picture is cropped around."""
    sizes = [crop.size for crop in crops]
    root = float(np.clip(np.median(sizes), SMALLEST_LATTICE, LATTICE))
    examples = [prepare(crop, root, with_trunk and settings.trunk_weight > 0) for crop in crops]
    waiting = [fit(examples, _first_poses(examples, settings), root, settings)]
    clusters: list[Cluster] = []
    while waiting:
        cluster = waiting.pop(0)
        halves = _split(cluster, root, settings) if len(waiting) + len(clusters) + 1 < settings.alternatives else []
        waiting += halves
        clusters += [] if halves else [cluster]
    clusters = sorted((one for one in clusters if one.model.alternative.elements), key=lambda one: -len(one.examples))
    if not clusters:
        raise InputError("the examples have nothing in common that natural images lack")
    return assembled(clusters, name, float(np.median(sizes)), settings)
