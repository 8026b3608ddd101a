"""Depth from one photo, fitted to the sure matches, as a guide to where nothing can be matched.

That depth has the shapes and the order of surfaces about right, but neither their distances nor a common scale. So one robust
fit brings it to pixels of disparity, and a local one corrects each place by the sure matches that seem to lie on its surface.
"""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.image import resized

# Nearness is in standard deviations of the one-photo map, and places are in mean sides of the picture. The span is that of the
# middle nine tenths of the sure disparities. Set on the hard pairs that `StereoSettings` names.
_ANCHORS = 500  # cells with sure matches that are fitted to, at most
_FEWEST = 30  # and at least
_COVERED = 0.1  # the share of a cell that they must cover
_EDGE = 0.5  # the range of nearness around a cell at which it counts half, since the map is blurred at jumps
_LEAST_SPAN = 4  # pixels
_LEAST_CORRELATION = 0.5  # with the sure matches; below it the photo misleads, as a poster or a stereogram of dots does
_SPREADS = (0.5, 0.3, 0.2, 0.15, 0.15)  # of the span: beyond these an anchor fades from the overall fit, in turn
_LOCAL_SPREADS = (0.08,) * 3  # and from the local ones, if its neighbours do not bear it out
_OVERALL_RIDGE = np.diag([1e-6, 1e-3, 0.02, 0.02])  # for each anchor: against level, nearness, x and y
_LOCAL_RIDGE = np.diag([0.02, 1, 0.3, 0.3]) * 2e-4
_REACHES = np.array([0.3, 0.25, 0.25, 40, 40, 40], np.float32)  # differences in nearness, x, y and colour that part two surfaces
_KEPT = 0.3  # the share of its weight that an anchor has left if the fit explains it
_TOLERANCE = 0.06  # of the span: the guide's usual error inside a surface
_CONTRADICTION = 2  # tolerances from the guide at which a match is dropped; for a sure one, twice as many
_TEAR = 0.15  # the difference in nearness at which the link between two patches is halfway between
_TORN, _WHOLE = 0.2, 1.5  # these factors


class Guess(NamedTuple):
    """What the guide expects of each patch."""

    planes: np.ndarray
    levels: np.ndarray
    """At the patch's centre."""
    tolerances: np.ndarray


class Guide(NamedTuple):
    """Float32 maps on the coarse grid of the one-photo depth, which is stretched over a view of this `size`."""

    nearness: np.ndarray
    disparity: np.ndarray
    tolerance: np.ndarray
    size: tuple[int, int]
    explained: np.ndarray
    """A sample of the sure disparities that it bears out."""

    def contradicts(self, disparity: np.ndarray, sure: np.ndarray) -> np.ndarray:
        """A reflection matches surely, but always behind its surface. A sure match in front may be a thing too thin to guess."""
        behind = (resized(self.disparity, self.size) - disparity) / resized(self.tolerance, self.size)
        return np.where(sure, behind / 2, abs(behind)) > _CONTRADICTION

    def guess(self, centres: np.ndarray) -> Guess:
        """For the patches at these places. The blurred rise at a jump is no slope."""
        down, across = np.gradient(cv2.GaussianBlur(self.disparity, (0, 0), 1))
        smooth = 1 / (1 + (_ranges(self.nearness) / _EDGE) ** 4)
        slopes = np.stack([self._at(slope * smooth, centres) for slope in (across, down)], 1)
        slopes = slopes * self.disparity.shape[::-1] / self.size
        levels = self._at(self.disparity, centres)
        return Guess(np.c_[slopes, levels - (slopes * centres).sum(1)], levels, self._at(self.tolerance, centres))

    def holds(self, centres: np.ndarray, pairs: np.ndarray) -> np.ndarray:
        """What the link between each pair of patches is multiplied by."""
        steps = np.ptp(self._at(self.nearness, centres)[pairs], axis=1)
        return _TORN + (_WHOLE - _TORN) / (1 + (steps / _TEAR) ** 2)

    def _at(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        x, y = np.rint(places).astype(int).clip(0, np.subtract(self.size, 1)).T
        return resized(values, self.size)[y, x]


def fit_guide(log_disparity: np.ndarray, rgb: np.ndarray, disparity: np.ndarray, sureness: np.ndarray) -> Guide | None:
    """None if the matches, each weighted by its `sureness`, are too few, or show that the one-photo depth is wrong."""
    grid = log_disparity.shape[1], len(log_disparity)
    nearness = np.exp(log_disparity - log_disparity.max())
    nearness = (nearness - nearness.mean()) / (nearness.std() + 1e-3)
    ranges = _ranges(nearness)
    covered = _cells(sureness, grid).ravel()
    anchors = np.flatnonzero(covered > _COVERED)
    anchors = anchors[:: len(anchors) // _ANCHORS + 1]
    if len(anchors) < _FEWEST:
        return None
    measured = _cells(disparity * sureness, grid).ravel()[anchors] / covered[anchors]
    trust = covered[anchors] / (1 + (ranges.ravel()[anchors] / _EDGE) ** 2)
    span = max(float(np.ptp(np.quantile(measured, [0.05, 0.95]))), _LEAST_SPAN)

    y, x = np.indices(nearness.shape).reshape(2, -1) / nearness.size**0.5
    terms = np.stack([np.ones_like(x), nearness.ravel(), x - x.mean(), y - y.mean()], 1)
    overall, weights = _overall_fit(terms[anchors], measured, trust, span)
    moments = np.cov(terms[anchors, 1], measured, aweights=weights)
    if moments[0, 1] <= _LEAST_CORRELATION * np.sqrt(moments[0, 0] * moments[1, 1]):
        return None

    kinship = _kinship(np.c_[terms[:, 1:], _cells(rgb, grid).reshape(-1, 3)], anchors)
    residuals, others = measured - terms[anchors] @ overall, kinship[anchors] * ~np.eye(len(anchors), dtype=bool)
    for spread in _LOCAL_SPREADS:
        misses = residuals - _local_fits(others * weights, terms[anchors], residuals, terms[anchors])
        weights = trust * _fading(misses / (spread * span))
    fitted = terms @ overall + _local_fits(kinship * weights, terms[anchors], residuals, terms)
    explained = measured[weights > _KEPT * trust]
    if len(explained) < _FEWEST:
        return None
    tolerance = _TOLERANCE * span + float(abs(overall[1])) * ranges / 2
    return Guide(nearness, fitted.reshape(nearness.shape).astype(np.float32), tolerance, (rgb.shape[1], len(rgb)), explained)


def _cells(values: np.ndarray, grid: tuple[int, int]) -> np.ndarray:
    return cv2.resize(values.astype(np.float32), grid, interpolation=cv2.INTER_AREA)


def _ranges(nearness: np.ndarray) -> np.ndarray:
    return cv2.morphologyEx(nearness, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def _fading(misses: np.ndarray) -> np.ndarray:
    return 1 / (1 + misses**2) ** 2


def _overall_fit(terms: np.ndarray, measured: np.ndarray, trust: np.ndarray, span: float) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients of the terms by reweighted least squares, and the weight that is left to each anchor."""
    weights = trust
    for spread in _SPREADS:
        weighted = terms.T * weights
        coefficients = np.linalg.solve(weighted @ terms + _OVERALL_RIDGE * weights.sum(), weighted @ measured)
        weights = trust * _fading((measured - terms @ coefficients) / (spread * span))
    return coefficients, weights


def _kinship(features: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """(cells, anchors): how likely two lie on one surface. The tail is long, so that a wall reaches its cut-off parts."""
    scaled = features.astype(np.float32) / _REACHES
    squares = (scaled**2).sum(1)
    closeness = 1 / (1 + squares[:, None] + squares[anchors] - 2 * scaled @ scaled[anchors].T)
    return closeness * closeness * closeness


def _local_fits(weights: np.ndarray, terms: np.ndarray, residuals: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """At each row of `wanted` terms, the value of a linear fit to the anchors' residuals under that row's weights."""
    products = weights @ (terms[:, :, None] * terms[:, None]).reshape(len(terms), -1)
    centring = np.tile(np.eye(4), (len(wanted), 1, 1))
    centring[:, 1:, 0] = -wanted[:, 1:]
    normal = centring @ products.reshape(-1, 4, 4) @ centring.swapaxes(1, 2) + _LOCAL_RIDGE * len(terms)
    return np.linalg.solve(normal, centring @ (weights @ (terms * residuals[:, None]))[..., None])[:, 0, 0]
