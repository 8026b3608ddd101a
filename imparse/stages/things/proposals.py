"""Bottom-up proposals of things: the detector's named boxes, and nameless ones from the trunk."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from . import subject
from .boxes import areas, box_of, overlaps
from .heads import Heads, Mask, chance
from .names import COCO
from .prompts import NO_QUERY, Prompt, Queries

# The limits bound the time. Lower thresholds added nothing on the photos that were kept aside.
_LEAST_CHANCE, _MOST_NAMED, _MOST_NAMELESS = 0.5, 32, 8
_LEAST_AREA = 0.0004  # of the picture, for a box
_LEAST_LIKELY = 0.3  # of the patches under a nameless mask
_SAME_BOX, _SAME_MASK = 0.88, 0.55  # IoU beyond which a second proposal says nothing new
_SURE, _CLAIMED = 0.8, 0.35  # a nameless mask is not tried if this share of it lies under names as sure as that
_FINER = 4  # a mask over patches is enlarged so much before its box is taken

Origin = Literal["detector", "subject", "patch", "stretch", "template", "hint"]


@dataclass(frozen=True)
class Proposal:
    origin: Origin
    mask: Mask
    quality: float
    """The log odds of the mask's expected IoU."""
    sureness: float = 0.0
    """The detector's chance that there is any thing in the box."""
    name: str | None = None
    name_chance: float = 0.0


def propose(heads: Heads, stuff: np.ndarray) -> list[Proposal]:
    """`stuff` is each patch's chance of showing stuff with a name."""
    queries = likeliest(heads.queries, areas(heads.queries.boxes) > _LEAST_AREA, _LEAST_CHANCE)[:_MOST_NAMED]
    proposals = asked(heads, [Prompt(heads.queries.boxes[query], query) for query in queries], "detector")
    claimed = np.zeros(heads.thing.shape)
    for proposal in proposals:
        claimed = np.maximum(claimed, chance(proposal.mask.whole(claimed.shape)) * (proposal.name_chance > _SURE))
    pieces = subject.pieces(heads.outline)
    others = _patch_boxes(heads, stuff, claimed.ravel())
    taken = np.array([box_of(piece.whole(heads.outline.shape) > 0) for piece in pieces]).reshape(-1, 4)
    proposals += nameless(heads, others[overlaps(others, taken).max(1, initial=0) < _SAME_BOX], "patch")
    return proposals + [Proposal("subject", piece, subject.quality(piece)) for piece in pieces]


def asked(heads: Heads, prompts: Sequence[Prompt], origin: Origin) -> list[Proposal]:
    """The mask for each prompt, with the name that its query gives, if it has one."""
    proposals, pieces = [], [piece.whole(heads.outline.shape) for piece in subject.pieces(heads.outline)]
    for prompt, drawn, quality in zip(prompts, *heads.masks(prompts), strict=True):
        mask = subject.sharpened(drawn, pieces)
        if prompt.query == NO_QUERY:
            proposals.append(Proposal(origin, mask, quality))
        else:
            chances = heads.queries.chances[prompt.query]
            kind = int(chances[:-1].argmax())
            proposals.append(Proposal(origin, mask, quality, float(1 - chances[-1]), COCO[kind] or None, float(chances[kind])))
    return proposals


def nameless(heads: Heads, boxes: np.ndarray, origin: Origin) -> list[Proposal]:
    return asked(heads, [Prompt(box) for box in boxes], origin)


def likeliest(queries: Queries, allowed: np.ndarray, least: float) -> np.ndarray:
    """The allowed queries that are surer than `least`, the surest first, without those that repeat a surer one's box."""
    sureness, boxes = 1 - queries.chances[:, -1], queries.boxes
    order = np.argsort(-sureness, kind="stable")
    order = order[allowed[order] & (sureness[order] > least)]
    return order[np.tril(overlaps(boxes[order], boxes[order]), -1).max(1, initial=0) <= _SAME_BOX]


def _enlarged(values: np.ndarray) -> np.ndarray:
    return cv2.resize(values, None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_LINEAR)


def box_at(heads: Heads, patch: int, looseness: float = 0.0) -> np.ndarray:
    """The box of the thing at a patch: of those pieces of its mask that hold the patch or are not small."""
    row, column = divmod(patch, heads.thing.shape[1])
    log_odds = heads.affinity[patch] + np.float32(looseness)
    log_odds[row, column] = max(log_odds[row, column], 3.0)
    mask = _enlarged(log_odds) > 0
    mask[row * _FINER + _FINER // 2, column * _FINER + _FINER // 2] = True
    pieces = cv2.connectedComponents(mask.view(np.uint8))[1]
    sizes, own = np.bincount(pieces.ravel()), pieces[row * _FINER + _FINER // 2, column * _FINER + _FINER // 2]
    return box_of(mask & (sizes >= 0.3 * sizes[own])[pieces])


def _patch_boxes(heads: Heads, stuff: np.ndarray, claimed: np.ndarray) -> np.ndarray:
    """Every patch proposes the thing that it lies on. The crispest masks on the likeliest unclaimed patches are kept."""
    likely = np.maximum(np.maximum(heads.thing, heads.subject), 0.6 * (1 - stuff)).ravel()
    chances = chance(heads.affinity.reshape(len(likely), -1))
    masks = (chances > 0.5).astype(np.float32)
    sizes = masks.sum(1)
    crispness, support = (chances * masks).sum(1) / (chances.sum(1) + 1), masks @ likely / (sizes + 1e-6)
    scores = np.where((masks.diagonal() > 0) & (sizes >= 2) & (support > _LEAST_LIKELY), crispness * support, 0)
    scores *= masks @ claimed < _CLAIMED * sizes
    boxes: list[np.ndarray] = []
    while len(boxes) < _MOST_NAMELESS and scores.any():
        best = int(scores.argmax())
        common = masks @ masks[best]
        scores[common > _SAME_MASK * (sizes + sizes[best] - common)] = 0
        scores *= 1 - 0.6 * masks[best]  # a patch within a chosen mask is less likely to start another
        boxes.append(box_at(heads, best))
    return np.array(boxes).reshape(-1, 4)
