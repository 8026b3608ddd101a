"""Regions by data-driven Markov chain Monte Carlo (Tu and Zhu; Yuille and Kersten)."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from msgspec.structs import replace

from imparse.document.regions import Alternative, Partition, Region, RegionBorder, Snapshot
from imparse.geometry.borders import find_borders
from imparse.image import Image
from imparse.mcmc.sampling import chain_record
from imparse.stages.cues.stage import Cues
from imparse.stages.rival import Rival

from .atoms import atoms_of
from .chain import Moment, Sampler, consensus, other_modes, run_from, samples_of
from .consensus import cut_shares
from .describing import describe, numbered
from .diffusion import diffuse
from .models import best_models
from .moves import MOVES
from .problem import Evidence, gather_evidence, start_chain
from .samples import take_samples
from .settings import RegionSettings


@dataclass(frozen=True)
class Regions:
    regions: list[Region]
    partition: Partition
    gains: list[float]
    """Each rival's log odds against the final regions. Those above 0 live."""


def find_regions(
    image: Image,
    cues: Cues,
    settings: RegionSettings,
    detail: float,
    rng: np.random.Generator,
    rivals: Sequence[Rival] = (),
) -> Regions:
    """Partition the opaque pixels into connected regions, which compete with the rivals.

    A higher `detail`, from 0 to 1, makes borders and regions cheaper, and so gives more of them.
    """
    if not image.opaque.any():
        chain = chain_record([], np.zeros((0, 2), int), 0.0, 0.0)
        return Regions([], Partition(borders=[], chain=chain), [rival.gain for rival in rivals])
    evidence = gather_evidence(image, cues, rivals)
    sampler, starts = start_chain(evidence, settings, detail, rng)
    runs = run_from(sampler, starts, settings)
    samples = samples_of(runs)
    best = consensus(sampler, samples, evidence.atoms)
    sweeps = settings.diffusion if settings.steps else 0
    labels, regions, diffused = _finish(image, evidence, sampler, best, sweeps)
    chain = chain_record([*MOVES, "diffusion"], np.vstack([sampler.tally, diffused]), runs[0][0].energy, best.energy)
    partition = Partition(
        borders=_borders(evidence, labels, best, samples if settings.steps else []),
        chain=replace(chain, steps=settings.steps),
        trace=[_snapshot(evidence, moment) for moment in (*itertools.chain(*runs), best)] if settings.trace else None,
    )
    if settings.alternatives:
        modes, weights = other_modes(sampler, best, evidence.atoms, settings)
        others = [
            Alternative(weight=weight, energy=mode.energy, regions=_finish(image, evidence, sampler, mode, sweeps)[1])
            for mode, weight in zip(modes, weights[1:], strict=True)
        ]
        partition = replace(partition, weight=weights[0], alternatives=sorted(others, key=lambda other: -other.weight))
    return Regions(regions, partition, (sampler.gains(sampler.restored(best)) / max(settings.rivals, 1e-9)).tolist())


def describe_labels(image: Image, given: np.ndarray) -> list[Region]:
    """A user's full-size label image as regions, each with its best model. One value is one region, even in several pieces."""
    return describe_numbered(image, *numbered(given, image))


def describe_numbered(image: Image, labels: np.ndarray, names: Sequence[int] = ()) -> list[Region]:
    """The same for labels at the working size that run from 1."""
    samples, count = take_samples(image), len(names) or int(labels.max())
    borders = cv2.morphologyEx(labels.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    sums = samples.sums(samples.unmixed(labels, borders, count), count)
    return describe(image, samples, labels, sums, best_models(sums).tolist(), names)


def _by_size(evidence: Evidence, moment: Moment) -> tuple[np.ndarray, np.ndarray]:
    """The slots in use, largest region first, and each atom's place among them."""
    areas = np.bincount(moment.labels, evidence.atoms.areas)
    slots = np.argsort(-areas, kind="stable")
    return slots[: np.count_nonzero(areas)], np.argsort(slots)[moment.labels]


def _finish(
    image: Image, evidence: Evidence, sampler: Sampler, moment: Moment, sweeps: int
) -> tuple[np.ndarray, list[Region], np.ndarray]:
    """The label image after diffusion, its regions, and the tally of the diffusion."""
    state, (slots, places) = sampler.restored(moment), _by_size(evidence, moment)
    labels, tally = diffuse(image, evidence.atoms, places, evidence.sums, sweeps, sampler.rng)
    return labels, describe(image, evidence.samples, labels, state.sums[slots], best_models(state.sums[slots]).tolist()), tally


def _borders(evidence: Evidence, labels: np.ndarray, best: Moment, samples: Sequence[Moment]) -> list[RegionBorder]:
    """The borders of the label image, each with the share of its length that the samples cut."""
    regions = atoms_of(labels)
    count = len(regions.areas)
    chances = {}
    if samples:
        lengths = evidence.atoms.along()
        cut = lengths * cut_shares(evidence.atoms.pairs, np.array([sample.labels for sample in samples]))
        sides = np.sort(_by_size(evidence, best)[1][evidence.atoms.pairs], axis=1)
        codes, inverse = np.unique(sides[:, 0] * count + sides[:, 1], return_inverse=True)
        shares = np.bincount(inverse, cut) / np.bincount(inverse, lengths)
        chances = dict(zip(codes.tolist(), shares.clip(0, 1), strict=True))
    return [
        RegionBorder(regions=(a + 1, b + 1), length=length, probability=chances.get(a * count + b, 1.0 if samples else None))
        for (a, b), length in zip(regions.pairs.tolist(), regions.along() / regions.unit, strict=True)
    ]


def _snapshot(evidence: Evidence, moment: Moment) -> Snapshot:
    borders = [
        border.points for border in find_borders(evidence.atoms.painted(moment.labels)) if min(border.left, border.right) > 0
    ]
    return Snapshot(
        step=moment.step,
        temperature=moment.temperature,
        energy=moment.energy,
        regions=len(set(moment.labels.tolist())),
        borders=borders,
    )
