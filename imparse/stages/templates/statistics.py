"""What `training.templates` makes: the natural statistics that elements are ranked against, and the figures' network."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import numpy as np

from imparse.runtime.files import content_hash
from imparse.runtime.store import path_of

LEVELS = np.linspace(0, 1, 21)
"""The responses at the bins of a histogram."""


class Statistics(NamedTuple):
    histograms: np.ndarray
    """(channels, levels): the shares of each channel's responses."""
    means: np.ndarray
    """Of the trunk's last two layers: over whole photos, and over close looks."""
    whitening: np.ndarray
    """From those layers, less their mean, to features of equal variance that say nothing of position."""
    words: np.ndarray
    """(words, features): the unit centres of the clusters that natural images' whitened features fall into."""
    word_shares: np.ndarray
    figure_hidden: np.ndarray
    figure_output: np.ndarray
    """The two layers of the network in `figures`, each with its biases as a last row."""
    basis: str
    """Identifies `whitening`."""


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)


def binned(responses: np.ndarray) -> np.ndarray:
    return np.rint(responses * (len(LEVELS) - 1)).astype(np.intp)


@cache
def statistics() -> Statistics:
    with np.load(path_of("templates")) as stored:
        arrays = {name: stored[name].astype(np.float32) for name in stored}
    return Statistics(**arrays | {"words": unit(arrays["words"])}, basis=content_hash(arrays["whitening"].tobytes())[:16])
