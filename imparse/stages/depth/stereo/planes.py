"""A plane for every patch, so that surfaces continue, slanted, through what is blank or hidden."""

from __future__ import annotations

import numpy as np

from imparse.runtime.kernel import kernel, vector_kernel

from .energy import CANDIDATES, Evidence
from .fusion import fused
from .patches import Patches
from .settings import StereoSettings

# How these were set is not recorded.
_DIFFUSIONS = (0, 2, 6, 16)  # further rounds before each fit, which so draws on ever more of a surface
_CELLS = ((30, 60, 160), (30, 90, 400))  # pixels across the cells in which one patch's plane is offered to all, in turn
_TILT = np.array([0.06, 0.3])  # the spread of the random slopes tried in the smallest cells, across and down
_TRIED = 64  # planes among which the dominant ones are sought
_ON_PLANE = 0.4  # pixels of disparity within which a patch lies on such a plane
_FIRST_SPREADS = (1e4, 3.0)  # pixels of disparity beyond which a match fades from the first two fits
_SPREAD = 1.0  # and from later ones
_HALF_FLOW = 30  # the squared strength of a border that lets half as much diffuse as the firmest
_STEEPEST_ACROSS = 0.8  # of a plane, in disparity a pixel
_STEEPEST_DOWN = 2


def planar_disparity(patches: Patches, evidence: Evidence, settings: StereoSettings, rng: np.random.Generator) -> np.ndarray:
    """The piecewise planar surface that best explains the costs. The first matches and the guide propose the planes."""
    labels, planes = patches.labels, np.zeros((len(patches.centres), 3))
    disparity, trust = evidence.disparity, evidence.trust * evidence.weights
    for spread in _FIRST_SPREADS:
        planes = _fitted(_moments(labels, planes, disparity, trust + np.float32(1e-3), spread))
    for number in range(settings.rounds):
        moments = _moments(labels, planes, disparity, trust, _SPREAD)
        fits = _widening_fits(moments.copy(), planes, patches)
        if evidence.guess and number % 2 == 0:
            fits[2] = evidence.guess.planes
        offers = [
            _offered(fits[1] if (k + number) % 2 else planes, moments[:, 0], patches, size, _TILT * (k == 0), rng)
            for k, size in enumerate(_CELLS[number // 2 % 2])
        ]
        planes = fused(np.stack([planes, *fits, *offers], 2), patches, evidence, settings)
        if number % 2 == 0:
            dominant = _dominant(planes, _moments(labels, planes, disparity, trust, _SPREAD), patches, rng)
            planes = fused(np.stack(np.broadcast_arrays(planes, *dominant), 2), patches, evidence, settings)
    across, down, level = (values[labels] for values in planes.T.astype(np.float32))
    x, y = np.arange(labels.shape[1], dtype=np.float32), np.arange(len(labels), dtype=np.float32)[:, None]
    return (across * x + down * y + level).clip(0, evidence.costs.shape[2] - 1)


def _widening_fits(moments: np.ndarray, planes: np.ndarray, patches: Patches) -> list[np.ndarray]:
    """Planes through each patch's own matches, then through those that diffuse to it over borders that are not torn."""
    difference = planes[patches.pairs[:, 0]] - planes[patches.pairs[:, 1]]
    gaps = difference[:, 0] * patches.middles[:, 0] + difference[:, 1] * patches.middles[:, 1] + difference[:, 2]
    flow, fits = patches.strengths**2 / (1 + gaps**2), []
    for rounds in _DIFFUSIONS:
        _diffuse(moments, patches.pairs, 0.5 * flow / (flow + _HALF_FLOW), rounds)
        fits.append(_fitted(moments))
    return fits


def _dominant(planes: np.ndarray, moments: np.ndarray, patches: Patches, rng: np.random.Generator) -> list[np.ndarray]:
    """The planes that hold the most matches, by RANSAC over the patches. A wall so reaches parts of it that are cut off."""
    places, support, found = np.c_[patches.centres, np.ones(len(planes))], moments[:, 0] ** 2 + 1e-30, []
    levels, tried = (planes * places).sum(1), planes[rng.choice(len(planes), _TRIED, p=support / support.sum())]
    holds = (abs(tried @ places.T - levels) < _ON_PLANE).astype(float)
    for _ in range(CANDIDATES - 1):
        held = inliers = holds[(holds @ support).argmax()]
        for _ in range(2):
            plane = _fitted((inliers @ moments)[None])[0]
            inliers = abs(places @ plane - levels) < _ON_PLANE
        found.append(plane)
        support = support * (1 - held) * ~inliers
    return found


def _offered(
    planes: np.ndarray, support: np.ndarray, patches: Patches, size: int, tilt: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """In each cell of a shifted grid, the plane of one patch, drawn by its `support` and tilted at random."""
    x, y = (patches.centres * [1, 1.5] / size + rng.random(2)).astype(int).T
    cell, waits = x * (y.max() + 1) + y, rng.exponential(size=len(planes)) / (support + 1e-9)
    soonest, seeds = np.full(cell.max() + 1, np.inf), np.zeros(cell.max() + 1, int)
    np.minimum.at(soonest, cell, waits)
    seeds[cell[waits == soonest[cell]]] = np.flatnonzero(waits == soonest[cell])
    tilts = rng.standard_normal((len(seeds), 2)) * tilt
    return (planes[seeds] + np.c_[tilts, -(tilts * patches.centres[seeds]).sum(1)])[cell]


@kernel
def _moments(labels: np.ndarray, planes: np.ndarray, disparity: np.ndarray, trust: np.ndarray, spread: float) -> np.ndarray:
    """(patches, 9) sums for a least-squares plane, in which matches fade beyond `spread` from the present one."""
    sums = np.zeros((len(planes), 9))
    for y in range(labels.shape[0]):
        for x in range(y & 1, labels.shape[1], 2):
            i, d = np.uint32(labels[y, x]), disparity[y, x]
            plane = planes[i, 0] * x + planes[i, 1] * y + planes[i, 2]
            w = trust[y, x] / (1 + ((d - plane) / spread) ** 2) ** 2
            w, wd = w + 1e-7, w * d + 1e-7 * plane  # a patch without matches keeps its plane
            terms = (w, w * x, w * y, w * x * x, w * x * y, w * y * y, wd, wd * x, wd * y)
            for k in range(9):
                sums[i, k] += terms[k]
    return sums


def _fitted(moments: np.ndarray) -> np.ndarray:
    x, y, xx, xy, yy, d, dx, dy = moments.T[1:] / np.maximum(moments[:, 0], 1e-30)
    # Moments about the centre. A little is added to the variances, so that matches on one line give a level plane.
    xx = xx - x * x + 0.1
    yy = yy - y * y + 0.1
    xy = xy - x * y
    dx = dx - d * x
    dy = dy - d * y
    determinant = xx * yy - xy * xy
    across = ((dx * yy - dy * xy) / determinant).clip(-_STEEPEST_ACROSS, _STEEPEST_ACROSS)
    down = ((dy * xx - dx * xy) / determinant).clip(-_STEEPEST_DOWN, _STEEPEST_DOWN)
    return np.stack([across, down, d - across * x - down * y], 1)


@vector_kernel
def _diffuse(moments: np.ndarray, pairs: np.ndarray, shares: np.ndarray, rounds: int) -> None:
    for number in range(rounds):
        for n in range(len(pairs)):
            e = len(pairs) - 1 - n if number & 1 else n
            i, j, share = np.uint64(pairs[e, 0]), np.uint64(pairs[e, 1]), shares[e]
            for k in range(9):
                change = share * (moments[j, k] - moments[i, k])
                moments[i, k] += change
                moments[j, k] -= change
