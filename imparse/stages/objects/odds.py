"""The log odds of each proposed face before the generative model has its say."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .proposer import Proposal
from .referee import opinion
from .settings import ObjectSettings

DOUBT = 4.0
"""Nats. Beyond this the referee hardly ever overturns the verifier, and is not asked."""
_SURE = 1.0  # nats from the verifier alone, with which a face counts as company
_ALIKE = 2.0  # the largest ratio of sizes within a company
_LARGEST_COMPANY = 6  # a larger one says no more


def verified_odds(proposal: Proposal, settings: ObjectSettings) -> float:
    return settings.face_prior + settings.proposer_weight * proposal.evidence - settings.blur_weight * proposal.blur


def company_odds(sizes: np.ndarray, odds: np.ndarray) -> np.ndarray:
    """Faces come in groups. Under an exponential prior on their rate, n sure ones make another n + 1 times as likely."""
    is_sure = odds > _SURE
    sure = np.sort(sizes[is_sure])
    others = np.searchsorted(sure, sizes * _ALIKE) - np.searchsorted(sure, sizes / _ALIKE) - is_sure
    return np.log1p(np.minimum(others, _LARGEST_COMPANY))


def prior_odds(rgb: np.ndarray, proposals: Sequence[Proposal], settings: ObjectSettings, has_trunk: bool) -> list[float]:
    """From the verifier, from the other faces in the picture, and where those leave doubt from the referee."""
    odds = np.array([verified_odds(proposal, settings) for proposal in proposals])
    company = settings.company_weight * company_odds(np.array([proposal.size for proposal in proposals]), odds)
    if has_trunk and settings.referee_weight:
        for index in np.flatnonzero(abs(odds + company) < DOUBT).tolist():
            expected = settings.referee_bias + settings.referee_agreement * odds[index]
            odds[index] += settings.referee_weight * (opinion(rgb, proposals[index]) - expected)
    return (odds + company).tolist()
