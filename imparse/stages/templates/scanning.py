"""Proposals: the peaks of a rigid template's SUM2 map, over positions, sizes, mirrorings and turns (Zhu and Wu, algorithm 6)."""

from __future__ import annotations

from collections.abc import Sequence

import cv2
import numpy as np

from imparse.runtime.kernel import vector_kernel

from .energy import Terms
from .poses import SCALE, X, Y, axes, pose_of
from .responses import Maps, measure

LEVELS_AN_OCTAVE = 4
_SAME = 0.25  # two poses repeat each other if their centres and sizes differ by less than this share of the size


class Pyramid:
    """An image's responses at each level, measured when they are first asked for. Level 0 is the image's own size."""

    def __init__(self, rgb: np.ndarray) -> None:
        self.rgb = rgb
        self._levels: dict[int, tuple[Maps, np.ndarray]] = {}
        self._coarse: dict[int, Maps] = {}

    @staticmethod
    def scale(level: int) -> float:
        """The image's pixels for each of the level's."""
        return 2 ** (level / LEVELS_AN_OCTAVE)

    @staticmethod
    def level(scale: float) -> int:
        return round(np.log2(scale) * LEVELS_AN_OCTAVE)

    def at(self, level: int) -> tuple[Maps, np.ndarray]:
        if level not in self._levels:
            self._levels[level] = measure(self.rgb, 1 / self.scale(level))
        return self._levels[level]

    def coarse(self, level: int) -> Maps:
        """The best of each two by two sites. That stands in for the parts' shifts, at a quarter of the work."""
        if level not in self._coarse:
            maps = self.at(level)[0]
            values = np.maximum(maps.values[:, :-1:2], maps.values[:, 1::2])
            values = np.maximum(values[:, :, :-1:2], values[:, :, 1::2])
            self._coarse[level] = Maps(values, maps.origin + maps.pitch / 2, 2 * maps.pitch)
        return self._coarse[level]


def doubled(maps: Maps) -> Maps:
    """The maps at half the pitch."""
    values = np.array([cv2.resize(plane, None, fx=2, fy=2) for plane in maps.values])
    return Maps(values, maps.origin - maps.pitch / 4, maps.pitch / 2)


@vector_kernel
def _best_sums(
    values: np.ndarray, offsets: np.ndarray, channels: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """At each site, the greatest weighted sum of responses that any pose has, and which pose."""
    _, rows, columns = values.shape
    best = np.full((rows, columns), -1e30, np.float32)
    which = np.zeros((rows, columns), np.int32)
    sums = np.empty(columns, np.float32)
    for row in range(rows):
        for pose in range(len(offsets)):
            sums.fill(0)
            for index in range(len(weights)):
                across = offsets[pose, index, 0]
                y = row + offsets[pose, index, 1]
                if 0 <= y < rows and abs(across) < columns:
                    source = values[channels[pose, index], y, max(across, 0) :]
                    target = sums[max(-across, 0) :]
                    weight = weights[index]
                    for x in range(columns - abs(across)):
                        target[x] += weight * source[x]
            for x in range(columns):
                if sums[x] > best[row, x]:
                    best[row, x] = sums[x]
                    which[row, x] = pose
    return best, which


def scanned_poses(scale: float, turn: float, step: float) -> np.ndarray:
    """Both mirrorings, at turns at most `step` degrees apart that with the climb cover `turn` degrees either way."""
    count = int(np.ceil(2 * turn / step)) | 1
    turns = np.radians((np.arange(count) - count // 2) * 2 * turn / count)
    return np.array([pose_of(np.zeros(2), scale, angle, mirror) for angle in turns for mirror in (1, -1)])


def scan(terms: Terms, maps: Maps, poses: np.ndarray, spacing: float, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The poses, moved to where their ratio is over `floor` and the best within `spacing` pixels; and those ratios."""
    linear = axes(poses)
    offsets = np.rint(terms.at @ linear / maps.pitch).astype(np.int64)
    best, which = _best_sums(maps.values, offsets, terms.channels(linear), terms.weight.astype(np.float32))
    best -= terms.log_z.sum()
    reach = max(round(spacing / maps.pitch.mean()), 1)
    around = cv2.dilate(best, np.ones((2 * reach + 1,) * 2, np.uint8))
    rows, columns = np.nonzero((best == around) & (best > floor))
    found = poses[which[rows, columns]]
    found[:, [X, Y]] = maps.origin + maps.pitch * np.column_stack([columns, rows])
    return found, best[rows, columns]


def strongest(peaks: Sequence[tuple[np.ndarray, np.ndarray]], size: float, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The best poses of several scans and their ratios, without those that repeat a better one."""
    poses = np.vstack([np.empty((0, 6)), *(poses for poses, _ in peaks)])
    found = np.hstack([[], *(ratios for _, ratios in peaks)])
    left = np.argsort(-found, kind="stable")
    kept: list[int] = []
    while len(left) and len(kept) < most:
        kept.append(left[0])
        apart = poses[left] - poses[left[0]]
        near = np.hypot(apart[:, X], apart[:, Y]) < _SAME * size * np.exp(poses[left[0], SCALE])
        left = left[~(near & (abs(apart[:, SCALE]) < _SAME))]
    return poses[kept], found[kept]
