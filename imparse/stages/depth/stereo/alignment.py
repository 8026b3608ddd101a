"""Find and undo a vertical offset or a slight turn between two views."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.image import resized

# How these were set is not recorded.
_CORNER_AREA = 160_000  # pixels of the pictures in which corners are paired
_FEWEST = 12  # pairs of corners that make an estimate
_NARROWEST = 48  # pixels across a picture in which corners are sought
_MOST_TURN = 0.1  # radians
_AGREES = 1  # pixels within which a pair agrees with an estimate
_QUORUM = 0.15  # the share of the pairs that must
_SPREADS = (1.5, 1, 0.7, 0.5, 0.4)  # pixels beyond which a pair fades, in each round of least squares
_PRIORS = (1e-6, 1e-3, 0.02, 0.02, 0.02)  # against each of `_terms`
_EXTENTS = (1, 0.4, 0.3, 0.1, 0.1)  # about how large each gets within the picture
_NEGLIGIBLE = 0.25  # pixels of vertical error that are left as they are


def texture(rgb: np.ndarray) -> np.ndarray:
    """Brightness as float32 deviations from its surroundings, in units of their contrast. Exposure hardly changes it."""
    grey = cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = grey - cv2.blur(grey, (7, 7))
    return detail / (cv2.blur(abs(detail), (7, 7)) + 2)


def shrunk(picture: np.ndarray, area: float) -> np.ndarray:
    """The picture with at most about this many pixels."""
    rows, columns = picture.shape[:2]
    zoom = min((area / (rows * columns)) ** 0.5, 1)
    return resized(picture, (max(round(columns * zoom), 1), max(round(rows * zoom), 1)))


def _texture_bytes(rgb: np.ndarray) -> np.ndarray:
    return (texture(rgb) * 40 + 128).clip(0, 255).astype(np.uint8)


def _paired_corners(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The places of ORB corners that are each other's best match, refined to a fraction of a pixel."""
    views = [_texture_bytes(view) for view in (left, right)]
    small = [shrunk(view, _CORNER_AREA) for view in views]
    orb = cv2.ORB_create(700, nlevels=1, edgeThreshold=16, patchSize=21, scoreType=cv2.ORB_FAST_SCORE, fastThreshold=40)
    (ours, our_codes), (theirs, their_codes) = (orb.detectAndCompute(view, None) for view in small)
    if not (ours and theirs):
        return np.empty((0, 2)), np.empty((0, 2))
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True).match(our_codes, their_codes)
    places = np.array([(ours[pair.queryIdx].pt, theirs[pair.trainIdx].pt) for pair in pairs])
    here, guess = np.ascontiguousarray(places.swapaxes(0, 1) * left.shape[1] / small[0].shape[1], np.float32)
    there, found, _ = cv2.calcOpticalFlowPyrLK(
        *views, here, guess.copy(), winSize=(13, 13), maxLevel=0, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    return here[found[:, 0] > 0], there[found[:, 0] > 0]


def _terms(x: np.ndarray, y: np.ndarray, shape: tuple[int, ...]) -> list[np.ndarray]:
    """What a vertical error is made of: offset, turn, zoom, and the keystones of a pan and a tilt."""
    u, v = (x - (shape[1] - 1) / 2) / max(shape), (y - (shape[0] - 1) / 2) / max(shape)
    return [np.ones_like(u), u, v, u * v, v * v]


@dataclass(frozen=True)
class Misalignment:
    """How much lower the right view shows each point, as weights of `_terms` in units of the longer side."""

    weights: np.ndarray

    @classmethod
    def between(cls, left: np.ndarray, right: np.ndarray, rng: np.random.Generator) -> Misalignment | None:
        """RANSAC over offset and turn, then reweighted least squares. None if too few corners agree."""
        side = max(left.shape[:2])
        if min(shrunk(left, _CORNER_AREA).shape[:2]) < _NARROWEST:
            return None
        here, there = _paired_corners(left, right)
        if len(here) < _FEWEST:
            return None
        terms = np.stack(_terms(there[:, 0], here[:, 1], left.shape[:2]), 1)
        drop = there[:, 1] - here[:, 1]
        a, b = rng.integers(len(drop), size=(2, 100))
        turns = ((drop[a] - drop[b]) / (terms[a, 1] - terms[b, 1] + 1e-6)).clip(-_MOST_TURN * side, _MOST_TURN * side)
        misses = drop - drop[a, None] - turns[:, None] * (terms[:, 1] - terms[a, 1:2])
        miss = misses[(abs(misses) < _AGREES).sum(1).argmax()]
        if (abs(miss) < _AGREES).sum() < max(_FEWEST, _QUORUM * len(drop)):
            return None
        for spread in _SPREADS:
            trusted = terms.T / (1 + (miss / spread) ** 2) ** 2
            weights = np.linalg.solve(trusted @ terms + np.diag(_PRIORS), trusted @ drop)
            miss = drop - terms @ weights
        return cls(weights / side)

    def undone(self, right: np.ndarray) -> np.ndarray:
        """The right view, at any size, with its rows level with the left view's."""
        shape, side = right.shape[:2], max(right.shape[:2])
        if abs(self.weights) @ _EXTENTS * side < _NEGLIGIBLE or side >= 2**15:  # the limit of cv2.remap
            return right
        x = np.arange(shape[1], dtype=np.float32)[None]
        y = np.arange(shape[0], dtype=np.float32)[:, None]
        terms, weights = _terms(x, y, shape), (self.weights * side).tolist()
        down = y + sum(weight * term for weight, term in zip(weights, terms, strict=True))
        # Under a pixel, a turn cannot be told from faults of rectification, which leave the columns right.
        across = x - (weights[1] if abs(weights[1]) > 2 else 0) * terms[2]
        return cv2.remap(right, across, down, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
