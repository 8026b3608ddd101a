"""One image's posterior, its data-driven proposals and its greedy start."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from imparse.image import Image
from imparse.stages.cues.stage import Cues

from .atoms import Atoms, find_atoms
from .chain import Sampler
from .energy import Posterior, Rivals, State, Weights
from .merging import merge_heights, merged
from .models import AREA, COLOUR, COUNT, EMBEDDING, SCATTER, SQUARES, TERMS
from .moves import Offers
from .rivals import Rival, pack_rivals
from .samples import Samples, add_embedding, take_samples
from .settings import RegionSettings

_MIXED = 0.4  # where the boundary cue is above this, a pixel may mix two regions, and no model is fitted to it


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


def gather_evidence(image: Image, cues: Cues, rivals: Sequence[Rival]) -> Evidence:
    atoms, samples = find_atoms(image, cues.boundary), take_samples(image)
    owners = samples.on_grid(atoms.labels) - 1
    pure = np.where(samples.on_grid(cues.boundary) < _MIXED, owners, -1)
    thin = np.r_[np.bincount(pure.ravel() + 1, minlength=len(atoms.areas) + 1)[1:] < 2, False]
    sampled = np.where(thin[owners], owners, pure)
    sums, at_cracks = samples.sums(sampled, len(atoms.areas)), atoms.at_cracks(cues.boundary)
    add_embedding(sums, owners, atoms.areas, cues.embedding)
    packed = pack_rivals(rivals, atoms, samples, sampled, sums, at_cracks)
    return Evidence(atoms, samples, sums, atoms.along(at_cracks), packed, np.array([rival.gain for rival in rivals], float))


def start_chain(evidence: Evidence, settings: RegionSettings, detail: float, rng: np.random.Generator) -> tuple[Sampler, State]:
    """The sampler, and the state from which it starts: greedy regions behind the rivals that their own stages accept."""
    atoms, rivals, live = evidence.atoms, evidence.rivals._replace(costs=np.zeros(len(evidence.gains))), evidence.gains > 0
    lengths, coarse = atoms.along(), 4 ** (0.5 - detail)
    border = settings.border * coarse ** (1.5 if coarse < 1 else 0.8)
    weights = Weights(
        *map(
            float, (settings.pixels / coarse, settings.embedding / coarse, settings.area * coarse**2, settings.region * coarse**2)
        )
    )
    posterior = Posterior(atoms.pairs, evidence.sums, border * lengths - evidence.cues, weights, rivals)

    explained = np.repeat(live, np.diff(rivals.relief_starts)) * rivals.reliefs
    cues = evidence.cues - np.bincount(rivals.relief_edges[:, 0], explained, len(lengths))
    heights = merge_heights(atoms.pairs, lengths, cues, atoms.areas, settings.smallest * coarse**2)
    threshold = min(settings.start_threshold * border / max(settings.border, 1e-9), 0.9)
    state = posterior.state(merged(len(atoms.areas), atoms.pairs, heights <= threshold), live)

    sampler = Sampler(posterior, _offers(evidence, lengths, cues, heights, rng), rng)
    # A rival's own stage measured its gain against the surface behind it, which here is the starting regions.
    rivals.costs[:] = sampler.gains(state) - settings.rivals * evidence.gains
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
