"""One image's posterior, its data-driven proposals and its greedy start."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from imparse.geometry.graphs import merged
from imparse.image import Image
from imparse.stages.cues.stage import Cues
from imparse.stages.rival import Rival

from .atoms import Atoms, find_atoms
from .chain import Sampler
from .energy import Posterior, Rivals, State, Weights
from .flat_art import flat_cues, level_embedding
from .merging import merge_heights
from .models import AREA, COLOUR, COUNT, EMBEDDING, SCATTER, SQUARES, TERMS
from .moves import Offers
from .rivals import pack_rivals
from .samples import Samples, add_embedding, take_samples
from .settings import RegionSettings

_BLANK = 1.0  # the cue against a border across blank paper
_DOUBT = 1.0  # nats of gain under which a face or line is doubtful
_BORDER_WORTH = 0.4  # about the share of its cue that a clear border keeps after the prior's cost
_MIXED = 0.4  # next to a boundary cue above this, a pixel may mix two regions, and no model is fitted to it


@dataclass(frozen=True)
class Evidence:
    """All that the chain knows of an image."""

    atoms: Atoms
    samples: Samples
    sums: np.ndarray
    cues: np.ndarray
    """The integral of the boundary cue along each edge."""
    rivals: Rivals
    gains: np.ndarray
    """Each rival's own log odds against the surface behind it."""
    objects: np.ndarray
    """Which rivals have a body, and are not just lines."""


def gather_evidence(image: Image, cues: Cues, rivals: Sequence[Rival]) -> Evidence:
    steps, blank = flat_cues(image.rgb)
    boundary = np.maximum(cues.boundary, steps) * ~blank
    atoms, samples = find_atoms(image, boundary), take_samples(image)
    owners = samples.on_grid(atoms.labels) - 1
    sampled = samples.unmixed(atoms.labels, cv2.dilate(boundary, None) > _MIXED, len(atoms.areas))
    sums, at_cracks = samples.sums(sampled, len(atoms.areas)), atoms.at_cracks(boundary)
    add_embedding(sums, owners, atoms.areas, cues.embedding)
    packed = pack_rivals(rivals, atoms, samples, sampled, at_cracks)
    gains, objects = np.array([r.gain for r in rivals], float), np.array([r.has_body for r in rivals], bool)
    level_embedding(sums, packed.beneath(sums, gains > 0))
    return Evidence(atoms, samples, sums, atoms.along(at_cracks - _BLANK * atoms.at_cracks(blank)), packed, gains, objects)


def start_chain(evidence: Evidence, settings: RegionSettings, detail: float, rng: np.random.Generator) -> tuple[Sampler, State]:
    """The sampler, and the state from which it starts: greedy regions behind the rivals that their own stages accept."""
    atoms, rivals, live = evidence.atoms, evidence.rivals._replace(costs=np.zeros(len(evidence.gains))), evidence.gains > 0
    lengths, coarse = atoms.along(), 4 ** (0.5 - detail)
    border = settings.border * coarse ** (1.5 if coarse < 1 else 0.8)
    weights = Weights(
        settings.pixels / coarse, settings.embedding / coarse, settings.area * coarse**2, settings.region * coarse**2
    )
    posterior = Posterior(atoms.pairs, evidence.sums, border * lengths - evidence.cues, weights, rivals)

    # A doubtful rival does not get to shape the start, and has to hold its own against the borders that it would explain.
    sure = evidence.gains > np.where(evidence.objects, _DOUBT, _BORDER_WORTH * rivals.each(rivals.reliefs))
    cues = evidence.cues - rivals.explained(len(lengths), sure)
    heights = merge_heights(atoms.pairs, lengths, cues, atoms.areas, settings.smallest * coarse**2)
    threshold = min(settings.start_threshold * border / max(settings.border, 1e-9), 0.9)
    state = posterior.state(merged(len(atoms.areas), atoms.pairs, heights <= threshold), live)

    sampler = Sampler(posterior, _offers(evidence, lengths, cues, heights, rng), rng)
    # Each rival's own stage measured its gain against the surface behind it, which here is the starting regions. A sure face
    # or line has also beaten the best region that its pixels could form, which would earn the cue along its outlines.
    saved = sampler.gains(state) + rivals.each(rivals.reliefs * posterior.cut(state.labels)[rivals.relief_edges[:, 0]])
    earned = rivals.each(rivals.reliefs)
    credited = evidence.objects & np.where(earned > 0, sure, live)
    rivals.costs[:] = np.where(credited, saved.clip(max=0) - earned, saved) - settings.rivals * evidence.gains
    return sampler, state


def _offers(evidence: Evidence, lengths: np.ndarray, cues: np.ndarray, heights: np.ndarray, rng: np.random.Generator) -> Offers:
    """Sure bonds cut out the clusters of two hierarchies, soft ones stray from them, and none move single atoms.

    The seeds of large clusters are thinned, or most of the time would go into growing the same few again and again.
    """
    atoms, sums = evidence.atoms, evidence.sums
    embeddings = sums[:, EMBEDDING:SCATTER] / sums[:, AREA, None]
    colours = sums[:, COLOUR:SQUARES:TERMS] / (sums[:, COUNT, None] + 1e-9)
    unlike = sum(((values[atoms.pairs[:, 0]] - values[atoms.pairs[:, 1]]) ** 2).sum(1) for values in (embeddings, colours / 120))
    by_looks = merge_heights(atoms.pairs, lengths, 0.5 * cues + 0.5 * lengths * np.tanh(unlike), atoms.areas, 0)
    levels = np.array([0.08, 0.13, 0.18, 0.23, 0.28, 0.36, 0.5])[:, None]
    soft = 1 - np.exp(-np.minimum(lengths * (levels[1:5:2] - cues / lengths).clip(0), 4))
    bonds = np.vstack([np.zeros(len(lengths)), soft, heights <= levels, by_looks <= levels])
    clusters = [merged(len(sums), atoms.pairs, row > 0.5) for row in bonds]
    sizes = np.array([np.bincount(cluster)[cluster] for cluster in clusters])
    return Offers(bonds, np.ascontiguousarray(np.argwhere(rng.random(sizes.shape) < sizes**-0.6)))
