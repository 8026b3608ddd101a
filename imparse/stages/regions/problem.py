"""One image's posterior, its data-driven proposals and its greedy starts."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from imparse.geometry.graphs import merged
from imparse.image import Image
from imparse.stages.cues.stage import Cues
from imparse.stages.rival import Rival

from .atoms import Atoms, atoms_of, find_atoms
from .chain import Sampler
from .drawn_shapes import drawn_shapes
from .energy import Posterior, Rivals, State, border_costs, border_price, coarseness, region_weights, rival_costs
from .flat_art import flat_cues, level_embedding
from .merging import merge_heights
from .models import AREA, COLOUR, COUNT, EMBEDDING, SCATTER, SQUARES, TERMS
from .moves import Offers
from .rivals import pack_rivals
from .samples import Samples, add_embedding, take_samples
from .settings import RegionSettings

# How these were set is not recorded.
_BLANK = 1.0  # the cue against a border across blank paper
_DOUBT = 1.0  # nats of gain under which a face or line is doubtful
_BORDER_WORTH = 0.4  # about the share of its cue that a clear border keeps after the prior's cost
_MIXED = 0.4  # next to a boundary cue above this, a pixel may mix two regions, and no model is fitted to it
_HIGHEST_START = 0.9  # the start's threshold at the least detail

# Multiples of `start_threshold` at which each hierarchy is cut for the runs' starts. They lean to the coarse side, because
# the chain finds a split more easily than a merge. Chosen among three sets, on the photos that the cue network has not seen.
_CUE_STARTS = (1.0, 1.35, 1.85)
_LOOK_STARTS = (1.35, 1.85)

# These shape only the proposals, and so how fast the chain mixes. How they were set is not recorded.
_COLOUR_UNIT = 120  # the difference in colour that counts as much as one unit of the embedding
_LEVELS = np.array([0.08, 0.13, 0.18, 0.23, 0.28, 0.36, 0.5])[:, None]  # the heights at which the hierarchies are cut
_SOFT_LEVELS = _LEVELS[1:5:2]  # the mean cues under which soft bonds form
_FIRMEST = 4  # nats against cutting a soft bond, at most
_THINNING = 0.6  # the power of a cluster's size by which its seeds are thinned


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
    if drawing := drawn_shapes(image, boundary, rivals):
        atoms, boundary, mixed = atoms_of(drawing.labels), drawing.boundary, drawing.mixed
    else:
        atoms, mixed = find_atoms(image, boundary), cv2.dilate(boundary, None) > _MIXED
    samples = take_samples(image)
    sampled = samples.unmixed(atoms.labels, mixed, len(atoms.areas))
    sums = samples.sums(sampled, len(atoms.areas))
    add_embedding(sums, samples.on_grid(atoms.labels) - 1, atoms.areas, cues.embedding)
    at_cracks = atoms.at_cracks(boundary)
    packed = pack_rivals(rivals, atoms, samples, sampled, at_cracks)
    gains = np.array([rival.gain for rival in rivals], float)
    level_embedding(sums, packed.beneath(sums, gains > 0))
    return Evidence(
        atoms=atoms,
        samples=samples,
        sums=sums,
        cues=atoms.along(at_cracks - _BLANK * atoms.at_cracks(blank)),
        rivals=packed,
        gains=gains,
        objects=np.array([rival.has_body for rival in rivals], bool),
    )


def start_chain(
    evidence: Evidence, settings: RegionSettings, detail: float, rng: np.random.Generator
) -> tuple[Sampler, list[State]]:
    """The sampler, and the states from which it starts: greedy regions behind the rivals that their own stages accept.

    The first is the best that greedy merging can do alone.
    """
    atoms = evidence.atoms
    lengths = atoms.along()
    rivals = evidence.rivals._replace(costs=np.zeros(len(evidence.gains)))
    coarse = coarseness(detail)
    price = border_price(settings, coarse)
    borders = border_costs(price, lengths, evidence.cues)
    posterior = Posterior(atoms.pairs, evidence.sums, borders, region_weights(settings, coarse), rivals)

    # A doubtful rival does not get to shape the start, and has to hold its own against the borders that it would explain.
    sure = evidence.gains > np.where(evidence.objects, _DOUBT, _BORDER_WORTH * rivals.each(rivals.reliefs))
    cues = evidence.cues - rivals.explained(len(lengths), sure)
    heights = merge_heights(atoms.pairs, lengths, cues, atoms.areas, settings.smallest * coarse**2)
    by_looks = _heights_by_looks(evidence, lengths, cues)
    threshold = settings.start_threshold * price / max(settings.border, 1e-9)
    cuts = [(heights, factor) for factor in _CUE_STARTS] + [(by_looks, factor) for factor in _LOOK_STARTS]
    joined = [hierarchy <= min(factor * threshold, _HIGHEST_START) for hierarchy, factor in cuts]
    starts = [posterior.state(merged(len(atoms.areas), atoms.pairs, edges), evidence.gains > 0) for edges in joined]
    state = starts[0]

    sampler = Sampler(posterior, _offers(atoms, cues, (heights, by_looks), rng), rng)
    # Each rival's own stage measured its gain against the surface behind it, which here is the starting regions.
    saved = sampler.gains(state) + rivals.each(rivals.reliefs * posterior.cut(state.labels)[rivals.relief_edges[:, 0]])
    earned = rivals.each(rivals.reliefs)
    credited = evidence.objects & np.where(earned > 0, sure, evidence.gains > 0)
    rivals.costs[:] = rival_costs(evidence.gains, saved, earned, credited, settings.rivals)
    return sampler, starts


def _heights_by_looks(evidence: Evidence, lengths: np.ndarray, cues: np.ndarray) -> np.ndarray:
    """A second hierarchy, in which a border also counts for how unlike its sides are in embedding and colour."""
    atoms = evidence.atoms
    sums = evidence.sums
    embeddings = sums[:, EMBEDDING:SCATTER] / sums[:, AREA, None]
    colours = sums[:, COLOUR:SQUARES:TERMS] / (sums[:, COUNT, None] + 1e-9)
    first, second = atoms.pairs.T
    unlike = sum(((values[first] - values[second]) ** 2).sum(1) for values in (embeddings, colours / _COLOUR_UNIT))
    return merge_heights(atoms.pairs, lengths, 0.5 * cues + 0.5 * lengths * np.tanh(unlike), atoms.areas, 0)


def _offers(atoms: Atoms, cues: np.ndarray, hierarchies: Sequence[np.ndarray], rng: np.random.Generator) -> Offers:
    """Sure bonds cut out the clusters of the hierarchies, soft ones stray from them, and none move single atoms.

    The seeds of large clusters are thinned, or most of the time would go into growing the same few again and again.
    """
    lengths = atoms.along()
    soft = 1 - np.exp(-np.minimum(lengths * (_SOFT_LEVELS - cues / lengths).clip(0), _FIRMEST))
    bonds = np.vstack([np.zeros(len(lengths)), soft, *(heights <= _LEVELS for heights in hierarchies)])
    clusters = [merged(len(atoms.areas), atoms.pairs, row > 0.5) for row in bonds]
    sizes = np.array([np.bincount(cluster)[cluster] for cluster in clusters])
    return Offers(bonds, np.ascontiguousarray(np.argwhere(rng.random(sizes.shape) < sizes**-_THINNING)))
