"""Where learning starts: closed level lines, in groups that look alike at some turn and size."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from imparse.image import resized
from imparse.stages.templates.statistics import unit
from imparse.stages.templates.trunk import surroundings

_LEVELS = 11  # of each channel
_LEAST_STEP = 7  # between levels, of 255
_AREAS = (70, 0.08)  # the least in pixels, and the greatest as a share of the image
_MOST_RAGGED = 9.0  # the squared perimeter for the area, as a multiple of a disc's; a five-pointed star has about 4
_LEAST_SLOPE = 3.0  # levels a pixel, along the line
_REPEATED = 0.55  # the share of their boxes' union from which two lines are of one shape
MOST_SEEDS = 900
_LEADERS = 150
_WINDOW = 56  # pixels across the picture that a signature is read from
_REACH = 2.1  # its radius, in radii of gyration
_RADII, _ANGLES = 18, 64
_ALIKE = 0.6  # the least correlation within a group
_NEARLY = 0.9  # and the share of that of the leader's third nearest
LEAST_COPIES = 4


class Seed(NamedTuple):
    image: int
    line: np.ndarray
    """(points, 2)."""
    centre: np.ndarray
    radius: float
    """Of gyration."""
    axis: float
    """The angle of its longest extent."""
    slope: float


class Member(NamedTuple):
    """A seed, and the turn and mirroring at which it shows its group's shape."""

    seed: Seed
    turn: float
    mirror: float


def _slopes(lab: np.ndarray) -> np.ndarray:
    across, down = (cv2.Sobel(lab, cv2.CV_32F, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
    return np.sqrt((across**2 + down**2).sum(2))


def _level_lines(lab: np.ndarray) -> Iterator[np.ndarray]:
    rows, columns = lab.shape[:2]
    for plane in cv2.split(lab):
        low, high = np.percentile(plane[::3, ::3], (0.2, 99.8))
        step = max((high - low) / _LEVELS, _LEAST_STEP)
        for level in np.arange(low + step / 2, high - step / 4, step):
            for line in cv2.findContours((plane > level).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
                area = cv2.contourArea(line) if len(line) ** 2 > 6 * _AREAS[0] else 0
                if _AREAS[0] < area < _AREAS[1] * rows * columns and len(line) ** 2 < _MOST_RAGGED * 4 * np.pi * area:
                    x, y, width, height = cv2.boundingRect(line)
                    if x > 0 and y > 0 and x + width < columns and y + height < rows:
                        yield line[:, 0]


def _seed(image: int, line: np.ndarray, slope: float) -> Seed:
    moments = cv2.moments(line[:, None])
    centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
    radius = ((moments["mu20"] + moments["mu02"]) / moments["m00"]) ** 0.5
    return Seed(image, line, centre, radius, np.arctan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2, slope)


def seeds_of(rgb: np.ndarray, image: int, most: int) -> list[Seed]:
    """Of the lines around each shape, the one that lies on the steepest slope."""
    lab = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2LAB), (0, 0), 0.8)
    slopes, lines = _slopes(lab), list(_level_lines(lab))
    steepness = np.array([np.sqrt(slopes[line[:, 1], line[:, 0]]).mean() ** 2 for line in lines])
    boxes = np.array([cv2.boundingRect(line) for line in lines]).reshape(-1, 4)
    left = np.argsort(-steepness, kind="stable")[: (steepness > _LEAST_SLOPE).sum()]
    seeds: list[Seed] = []
    while len(left) and len(seeds) < most:
        seeds.append(_seed(image, lines[left[0]], steepness[left[0]]))
        low, sides = boxes[left, :2], boxes[left, 2:]
        common = (np.minimum(low + sides, low[0] + sides[0]) - np.maximum(low, low[0])).clip(0).prod(1)
        left = left[common < _REPEATED * (sides.prod(1) + sides[0].prod() - common)]
    return seeds


def _signature(rgb: np.ndarray, seed: Seed) -> np.ndarray:
    """(frequencies, radii): the spectrum, around each ring, of the slopes in and on the seed."""
    reach = _REACH * seed.radius
    window, filled = surroundings(rgb, np.r_[seed.centre - reach, 2 * reach, 2 * reach], 0)
    zoom = _WINDOW / filled[2:]
    slopes = _slopes(cv2.cvtColor(resized(window, (_WINDOW, _WINDOW)), cv2.COLOR_RGB2LAB))
    mask = cv2.fillPoly(np.zeros(slopes.shape, np.float32), [np.int32((seed.line - filled[:2]) * zoom)], 1)
    slopes = cv2.GaussianBlur(slopes * cv2.dilate(mask, np.ones((5, 5), np.uint8)), (0, 0), 0.9)
    centre = (seed.centre - filled[:2]) * zoom - 0.5
    polar = cv2.warpPolar(slopes, (_RADII, _ANGLES), centre.tolist(), _WINDOW / 2, cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS)
    polar = (polar - polar.mean()) * np.sqrt(np.arange(_RADII) / _RADII)
    return np.fft.rfft(unit(polar.ravel()).reshape(polar.shape), axis=0).astype(np.complex64)


def _likeness(leader: np.ndarray, signatures: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each signature's best correlation with the leader's, and at which of the plain and then the mirrored turns."""
    spectra = np.stack([leader.conj(), leader], 1) @ signatures
    correlations = np.fft.irfft(spectra.T, _ANGLES).reshape(signatures.shape[2], -1)
    return correlations.max(1), correlations.argmax(1)


def groups(images: Sequence[np.ndarray], seeds: Sequence[Seed]) -> Iterator[list[Member]]:
    """Groups of like seeds, the likest first within each. Those that account for the longest and steepest lines come first."""
    if len(seeds) < LEAST_COPIES:
        return
    signatures = np.stack([_signature(images[seed.image], seed) for seed in seeds], 2)
    worth = np.array([seed.radius * seed.slope**0.5 for seed in seeds])
    leaders = np.argsort(-worth, kind="stable")[np.unique(np.linspace(0, len(seeds) * 0.9, _LEADERS).astype(int))]
    compared = [_likeness(signatures[..., leader], signatures) for leader in leaders]
    likeness = np.array([correlations for correlations, _ in compared])
    alike = likeness >= np.maximum(_NEARLY * np.sort(likeness)[:, -LEAST_COPIES, None], _ALIKE)
    centres, owners = np.array([seed.centre for seed in seeds]), np.array([seed.image for seed in seeds])
    radii = np.array([seed.radius for seed in seeds])
    free = np.ones(len(seeds), bool)
    while True:
        values = (alike * likeness**3) @ (worth * free) * free[leaders] * ((alike & free).sum(1) >= LEAST_COPIES)
        if not values.any():
            return
        row = int(values.argmax())
        members = [index for index in np.argsort(-likeness[row], kind="stable") if alike[row, index] and free[index]]
        yield [_member(seeds[index], seeds[leaders[row]], compared[row][1][index]) for index in members]
        for index in members:  # with the seeds of their own details
            inside = np.linalg.norm(centres - centres[index], axis=1) < 1.2 * radii[index]
            free &= ~(inside & (owners == owners[index]) & (radii < 1.1 * radii[index]))


def _member(seed: Seed, leader: Seed, best: int) -> Member:
    mirrored, step = divmod(best, _ANGLES)
    turn = 2 * np.pi * step / _ANGLES
    return Member(seed, turn - leader.axis - np.pi, -1) if mirrored else Member(seed, turn + leader.axis, 1)
