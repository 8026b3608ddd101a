"""How likely each proposal is a whole thing, before it has met the others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .evidence import Evidence
from .proposals import Proposal

# Two logistic regressions on the photos that the heads did not see: `python -m training.things.fit DATA` prints them.
WEIGHTS = {
    "named": {"constant": -1.7, "name": 0.39, "quality": 1.14, "size": 0.5, "inside": -0.42},
    "nameless": {"constant": -2.39, "outline": 1.29, "size": 0.53, "subject": 4.64, "claimed": -6.63},
}
_OWN_TEMPLATE = 1.5  # nats, so that the user's name wins where the detector has one too
_HOST = 6  # a named thing so many times as large as a nameless one may just be what that lies on


def family(proposal: Proposal) -> str:
    return "named" if proposal.sureness else "nameless"


def _log_odds(chances: np.ndarray) -> np.ndarray:
    chances = chances.clip(0.002, 0.998)
    return np.log(chances / (1 - chances))


def signs(proposals: Sequence[Proposal], covers: np.ndarray, evidence: Evidence) -> dict[str, np.ndarray]:
    """What speaks for or against each proposal, by the names of the weights."""
    shares, inside = evidence.shares, covers > 0.5
    held = inside * shares
    sizes, common = held.sum(1) + 1e-6, held @ inside.T
    named = np.array([proposal.name_chance for proposal in proposals])
    cut = inside[:, evidence.atoms.pairs[:, 0]] != inside[:, evidence.atoms.pairs[:, 1]]
    on_subject = held @ evidence.subject
    larger = (sizes > sizes[:, None]) * (1 - common / (sizes[:, None] + sizes - common))
    return {
        "constant": np.ones(len(proposals)),
        "name": _log_odds(named),
        "quality": np.array([proposal.quality for proposal in proposals]),
        "outline": cut @ evidence.cues / (cut @ evidence.lengths + 1),
        "size": np.log(sizes.clip(0.002) / 0.05),
        "subject": on_subject / (sizes + shares @ evidence.subject - on_subject),
        "claimed": np.minimum((common * named**4 * (sizes < _HOST * sizes[:, None])).sum(1) / sizes, 1),
        "inside": (common / sizes[:, None] * larger * named**2).max(1, initial=0) * (1 - named**4),
    }


def log_odds(proposals: Sequence[Proposal], covers: np.ndarray, evidence: Evidence) -> np.ndarray:
    values = signs(proposals, covers, evidence)
    return _OWN_TEMPLATE * np.array([one.origin == "template" for one in proposals]) + np.array(
        [sum(weight * values[name][i] for name, weight in WEIGHTS[family(one)].items()) for i, one in enumerate(proposals)]
    )
