"""One image's posterior, and the moves that its proposals suggest."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from imparse.document.objects import Object
from imparse.image import Image
from imparse.stages.features.readings import Nearness
from imparse.stages.features.stage import Detections, Trunk

from .context import face_gains
from .energy import Posterior
from .evidence import Evidence, Maps, gather_evidence
from .heads import Heads
from .moves import NONE, Offers
from .odds import log_odds
from .proposals import Proposal, propose
from .settings import ThingSettings

_LEAST_COVER = 0.12  # of an atom, below which a mask does not claim it
SUREST = 2.0  # log odds; beyond them, two masks are equally sure of a place
_SMALL_FIRST = 0.3  # the power of a mask's area by which its claims weaken: a cup on a table wins its pixels. Fitted.
_FIRMNESS = 0.25  # nats for each unit of a claim's log odds and each pixel of its atom's side
_RIVALS, _PART_OF = 0.3, 0.7  # the IoU at which two may swap, and the share of a mask inside another that makes it a piece
_MOST_SPLITS = 6


@dataclass(frozen=True)
class Sight:
    """All that is seen bottom-up, before any setting of this stage or any hint has a say."""

    heads: Heads
    maps: Maps
    evidence: Evidence
    proposals: list[Proposal]
    covers: np.ndarray
    """(proposals, atoms): the mean chance of each mask on each atom."""

    @classmethod
    def of(cls, image: Image, boundary: np.ndarray, trunk: Trunk, detections: Detections, nearness: Nearness) -> Sight:
        heads = Heads(image.rgb, trunk, detections)
        maps = Maps.read(heads, nearness)
        evidence, proposals = gather_evidence(image, boundary, maps), propose(heads, maps.named_stuff)
        return cls(heads, maps, evidence, proposals, evidence.covers([proposal.mask for proposal in proposals]))

    def with_proposals(self, more: list[Proposal]) -> Sight:
        covers = np.vstack([self.covers, self.evidence.covers([proposal.mask for proposal in more])])
        return replace(self, proposals=self.proposals + more, covers=covers)


@dataclass(frozen=True)
class Problem:
    sight: Sight
    odds: np.ndarray
    posterior: Posterior
    offers: Offers


def problem_of(sight: Sight, objects: Sequence[Object], settings: ThingSettings, odds: np.ndarray | None = None) -> Problem:
    odds = log_odds(sight.proposals, sight.covers, sight.evidence) if odds is None else odds
    faces = face_gains(objects, sight.proposals, sight.evidence.atoms.labels, settings.lone_face)
    posterior = posterior_of(sight.evidence, sight.covers, odds, faces, settings)
    return Problem(sight, odds, posterior, offers_of(sight.covers, sight.evidence.shares, odds))


def priorities(extents: np.ndarray) -> np.ndarray:
    return np.maximum(extents, 1e-3) ** -_SMALL_FIRST


def posterior_of(
    evidence: Evidence, covers: np.ndarray, odds: np.ndarray, faces: np.ndarray, settings: ThingSettings
) -> Posterior:
    """`covers` and `faces` are (proposals, atoms): what each mask expects of each atom, and what a face there gains by it."""
    shares = evidence.shares
    atoms, claimants = np.nonzero(covers.T > _LEAST_COVER)
    expected, extents = covers[claimants, atoms], (covers * (covers > _LEAST_COVER)) @ shares
    sureness = np.minimum(np.log(expected / (1 - expected + 1e-6)), SUREST)
    return Posterior(
        births=settings.birth - odds,
        extents=extents,
        fit=float(settings.fit),
        areas=shares,
        starts=np.searchsorted(atoms, np.arange(len(shares) + 1)),
        claimants=np.ascontiguousarray(claimants),
        covers=expected,
        strengths=_FIRMNESS * np.sqrt(evidence.atoms.areas[atoms]) * sureness * priorities(extents)[claimants],
        faces=faces[claimants, atoms],
    )


def offers_of(covers: np.ndarray, shares: np.ndarray, odds: np.ndarray) -> Offers:
    """Any proposal may be born. Two that overlap may swap, and one may split into two that lie apart inside it."""
    inside = covers > 0.5
    common = (inside * shares) @ inside.T
    sizes = common.diagonal() + 1e-9
    overlaps = common / (sizes[:, None] + sizes - common)
    rows: list[tuple[int, ...]] = [(thing, NONE, NONE) for thing in range(len(covers))]
    rows += [(first, second, NONE) for first, second in np.argwhere(np.triu(overlaps > _RIVALS, 1)).tolist()]
    for whole in range(len(covers)):
        pieces = (common[whole] > _PART_OF * sizes) & (sizes > 0.1 * sizes[whole]) & (sizes < 0.9 * sizes[whole])
        splits = np.argwhere(np.triu(pieces[:, None] & pieces & (overlaps < _RIVALS), 1))
        rows += [(whole, *pair) for pair in splits[np.argsort(-odds[splits].sum(1), kind="stable")[:_MOST_SPLITS]].tolist()]
    doubtful = (covers > _LEAST_COVER) & (covers < 1 - _LEAST_COVER)
    contested = np.flatnonzero((doubtful & (odds > 0)[:, None]).any(0))
    return Offers(np.array(rows, np.int64).reshape(-1, 3), contested)
