"""A second opinion on a doubtful face: a linear reading of DINOv2, which has seen far more people, prints and animals."""

from __future__ import annotations

from functools import cache

import numpy as np

from imparse.runtime.store import path_of
from imparse.stages.features.stage import PATCH, run_trunk

from .proposer import Proposal, Window, view

_PATCHES = 7
_RIM = 2  # patches on each side that show what is around the face
REFEREE = Window(_PATCHES * PATCH, 56)


@cache
def _weights() -> np.ndarray:
    return np.load(path_of("face-referee"))


def description(rgb: np.ndarray) -> np.ndarray:
    """Of a view: the trunk's class token, and the mean of the patches on the face."""
    trunk = run_trunk(rgb, _PATCHES**2)
    return np.r_[trunk.whole, trunk.patches[_RIM:-_RIM, _RIM:-_RIM].mean((0, 1))]


def opinion(rgb: np.ndarray, proposal: Proposal) -> float:
    """The log odds that it is a person's face, and not one of the things that fool the verifier."""
    weights = _weights()
    return float(description(view(rgb, proposal.pose, REFEREE)) @ weights[:-1] + weights[-1])
