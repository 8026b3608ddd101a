"""Phase 1: candidate edges, ridges and blobs from the boundary cue and from Gaussian derivative filters."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.geometry.rasters import at_points, bilinear
from imparse.geometry.tracing import crests, trace
from imparse.image import Image, resized
from imparse.runtime.kernel import kernel
from imparse.stages.cues.filters import derivative, magnitude

from .chains import Chains

_FAINTEST_CUE = 0.07
_LINE_CUE = 0.75
_MOST = 0.1  # of the pixels may lie on the crests of one map, which bounds the work on noise and dense patterns
_CUE_AS_STEP = 250.0  # the height of step that shows as clearly as a boundary cue of 1
_SUM = np.ones((1, 3), np.float32)
_SHIFTS = np.arange(-3.0, 4.0)


@dataclass(frozen=True)
class Proposals:
    contours: Chains
    """Along the crests of the boundary cue, moved onto the image's own edge where it has one."""
    cue: np.ndarray
    """The boundary cue at each point of the contours, before the move."""
    edges: Chains
    ridges: Chains
    sure: np.ndarray
    """From 0 to 1 at each point of the ridges, how sure the ridge cue is of a line on it, and of one on or beside it."""
    blobs: np.ndarray
    """(n, 2) centres."""
    clutter: np.ndarray
    """A map of the median step height around."""
    ground: np.ndarray
    """A map of the median grey around."""
    traces: np.ndarray
    """Two maps of how strongly an edge, and a line, shows at each pixel."""


def propose(image: Image, boundary: np.ndarray, ridge: np.ndarray, faintest: float) -> Proposals:
    """`faintest` is the least contrast, in grey levels, that the filters report."""
    smooth = _blurred(image.opponent, 0.9)
    steps = 2.8 * np.sqrt(cv2.transform(derivative(smooth, 1, 0) ** 2 + derivative(smooth, 0, 1) ** 2, _SUM))
    clutter = typical(steps)
    ground = typical(image.grey)
    apart = abs(cv2.GaussianBlur(image.grey, (3, 3), 0) - ground)
    allowed = cv2.dilate(image.opaque.view(np.uint8), None).view(bool)
    floor = faintest + 0.8 * clutter
    thin, wide, spots = _lines_and_spots(smooth)
    contours = _crest_chains(boundary, allowed, _FAINTEST_CUE, 3).smoothed(1, 1).evened()
    # Where the curvature's sign disagrees with the side of the ground that a pixel is on, it is a gap between two things.
    stands_out = (cv2.Laplacian(cv2.extractChannel(smooth, 0), -1) * (image.grey - ground) < 0) & (apart > 0.2 * thin)
    thin_lines = _axes(thin, image.opaque & stands_out & (thin > 1.4 * floor), 4)
    gaps = _axes(thin, image.opaque & ~stands_out & (thin > 3 * floor), 14)
    wide_lines = _axes(wide, image.opaque & (wide > 1.4 * floor), 6)
    cued = _crest_chains(ridge, image.opaque, _LINE_CUE, 16).smoothed(1, 1).evened()
    lines = Chains.joined(
        [Chains.joined([thin_lines.smoothed(1), gaps.smoothed(1, 1), wide_lines.smoothed(1, 1)]).evened(), cued]
    )
    return Proposals(
        _snapped(contours, steps, floor),
        contours.blurred(at_points(cv2.dilate(boundary, np.ones((2, 2), np.uint8)), contours.points + 0.5), 1),
        _crest_chains(steps, allowed & (steps > 1.4 * floor), faintest, 6).smoothed(1).evened(),
        lines,
        np.stack([_sureness(ridge, lines, window) for window in (2, 7)]),
        _peaks(spots, image.opaque & (spots > 1.5 * floor)),
        clutter,
        ground,
        np.stack([steps + _CUE_AS_STEP * boundary, apart]),
    )


def _sureness(ridge: np.ndarray, lines: Chains, window: int) -> np.ndarray:
    peaks = at_points(cv2.dilate(ridge, np.ones((window, window), np.uint8)), lines.points + 0.5 * (window % 2 == 0))
    return ((lines.blurred(peaks, 1, 2) - _LINE_CUE) / 0.12).clip(0, 1)


def _blurred(values: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(values, (2 * round(2.7 * sigma) + 1,) * 2, sigma, borderType=cv2.BORDER_REPLICATE)


def typical(values: np.ndarray) -> np.ndarray:
    """The median within about 14 pixels, of values from 0 to 255."""
    median = cv2.medianBlur(cv2.convertScaleAbs(values[::4, ::4]), 7).astype(np.float32)
    return resized(median, (values.shape[1], values.shape[0]))


def _lines_and_spots(smooth: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The contrast of the thin line, of the wide line and of the spot centred on each pixel. Only the wide ones see hue."""
    brightness, size = cv2.extractChannel(smooth, 0), (smooth.shape[1], smooth.shape[0])
    thin, small = _curvatures(brightness, 1)
    half = _blurred(resized(smooth, ((size[0] + 1) // 2, (size[1] + 1) // 2)), 1.0)
    in_hue = np.max([_curvatures(hue, 1) for hue in cv2.split(half)[1:]], axis=0)
    wide, large = (
        np.maximum(a, resized(b, size)) for a, b in zip(_curvatures(_blurred(brightness, 2.1), 2), in_hue, strict=True)
    )
    return thin, wide, np.maximum(small, large)


def _curvatures(plane: np.ndarray, scale: float) -> tuple[np.ndarray, np.ndarray]:
    """From the Hessian's eigenvalues, less the slope, since the shoulders of a step curve too."""
    xx, xy, yy = (derivative(plane, *order) for order in ((2, 0), (1, 1), (0, 2)))
    spread, mean = magnitude((xx - yy) / 2, xy), abs(xx + yy) / 2
    slope = magnitude(derivative(plane, 1, 0), derivative(plane, 0, 1)) / scale
    slope = magnitude(slope, 0.7 * (mean + spread))  # rounds off the cusp on the axis, which would misplace the crest
    return 9 * scale**2 * (mean + spread - 0.9 * slope), 12 * scale**2 * (mean - spread - 0.5 * slope)


def _crest_chains(strength: np.ndarray, allowed: np.ndarray, faintest: float, shortest: int) -> Chains:
    mask, offsets = crests(strength * cv2.dilate(allowed.view(np.uint8), None), faintest)
    return _strongest_chains(mask & allowed, offsets, strength, shortest)


def _axes(lines: np.ndarray, allowed: np.ndarray, shortest: int) -> Chains:
    """Thinning the whole top of each line, not just its crest, keeps lines joined where they cross."""
    top = allowed & (lines > 0.55 * cv2.dilate(lines, None))
    return _strongest_chains(top, crests(lines * cv2.dilate(top.view(np.uint8), None), 0)[1], lines, shortest)


def _strongest_chains(mask: np.ndarray, offsets: np.ndarray, strength: np.ndarray, shortest: int) -> Chains:
    pixels, starts = trace(_without_spurs(*trace(mask, strength), mask.shape), strength)
    places = pixels[:, 1] * strength.shape[1] + pixels[:, 0]
    chains = Chains(pixels + offsets.reshape(-1, 2).take(places, 0), starts)
    totals = chains.sums(strength.ravel().take(places)) * (chains.counts >= shortest)
    order = np.argsort(-totals, kind="stable")
    totals[order[chains.counts[order].cumsum() > _MOST * strength.size + 1000]] = 0
    return chains.only(totals > 0)


def _without_spurs(pixels: np.ndarray, starts: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The mask of the chains that are not short with a free end. Those would cut the lines that they branch from."""
    places, counts = pixels[:, 1] * shape[1] + pixels[:, 0], np.diff(starts)
    _, tips, arms = np.unique(places[np.stack([starts[:-1], starts[1:] - 1])], return_inverse=True, return_counts=True)
    mask = np.zeros(shape, bool)
    mask.ravel()[places[np.repeat((counts > 4) | (arms[tips].min(0) > 1), counts)]] = True
    return mask


def _snapped(contours: Chains, steps: np.ndarray, floor: np.ndarray) -> Chains:
    """Each contour moved across itself to the nearest clear peak of the gradient. Between textures it stays."""
    if not len(contours):
        return contours
    across = contours.blurred(_across(steps, contours.points, contours.normals, _SHIFTS), 1)
    peak = (across[:, 1:-1] * np.exp(-(_SHIFTS[1:-1] ** 2) / 10)).argmax(1) + 1
    before, here, after = (across[np.arange(len(peak)), peak + k] for k in (-1, 0, 1))
    shift = _SHIFTS[peak] + (0.5 * (after - before) / np.maximum(2 * here - before - after, 1e-3)).clip(-0.7, 0.7)
    clear = contours.blurred((here / at_points(floor, contours.points) - 1.1).clip(0, 1), 1, 2)
    moved = Chains(contours.points + (contours.blurred(shift, 1) * clear)[:, None] * contours.normals, contours.starts)
    sharp, soft = moved.smoothed(1), moved.smoothed(1, 2, 3)
    return Chains(soft.points + clear[:, None] * (sharp.points - soft.points), contours.starts)


@kernel
def _across(values: np.ndarray, points: np.ndarray, normals: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    result = np.empty((len(points), len(shifts)), np.float32)
    for i in range(len(points)):
        for k in range(len(shifts)):
            result[i, k] = bilinear(values, points[i, 0] + shifts[k] * normals[i, 0], points[i, 1] + shifts[k] * normals[i, 1])
    return result


def _peaks(strength: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """The strongest local maxima, each moved to the centroid of its top."""
    places = np.flatnonzero(allowed & (strength >= cv2.dilate(strength, np.ones((5, 5), np.uint8))))
    places = places[np.argsort(-strength.ravel()[places], kind="stable")[: 50 + strength.size // 600]]
    around = np.stack(np.divmod(places, strength.shape[1])[::-1], 1)[:, None] + np.mgrid[-2:3, -2:3].reshape(2, -1).T
    weights = at_points(strength, around).clip(0)
    return (around * weights[..., None]).sum(1) / weights.sum(1)[:, None]
