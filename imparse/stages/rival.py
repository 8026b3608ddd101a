"""What a stage sends into the regions' chain, to compete for pixels there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rival:
    gain: float
    """Its own stage's log odds for it, against the surface behind it."""
    paths: Sequence[np.ndarray]
    has_body: bool
    """Whether the paths are rings around its pixels. Otherwise they are lines of this `width`."""
    width: int = 0
    explains: float = 0.0
    """The share of the boundary cue under it that it explains away."""
    explains_slivers: float = 0.0
    """The same, on the borders of atoms that it nearly covers."""
