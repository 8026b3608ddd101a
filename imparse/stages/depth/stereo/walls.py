"""The 3D sketch as boundary conditions on pixels: where surfaces may tear, and what each side of a tear must come to."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from imparse.runtime.kernel import kernel

from ..contours.dictionary import AXIS, PLANES
from ..contours.primitives import Primitives
from .settings import StereoSettings

# How these were set is not recorded.
_WING = 4.0  # pixels on each side that an occluding stroke governs
_LINE = 1.5  # and that any stroke covers
_CUT = 1.2  # and within which links across an occluding stroke are cut
_ALONG = 1.3  # pixels along a stroke that one of its points claims, each way
_OFF_OWN = 1.5  # pixels of disparity from its own wing beyond which a pixel has spilt over
_ON_OTHER = 2  # if it is within this of the other wing


@dataclass(frozen=True)
class Walls:
    """The pixels near a stroke, as parallel arrays."""

    primitives: Primitives
    pixels: tuple[np.ndarray, np.ndarray]
    segment: np.ndarray
    point: np.ndarray
    offset: np.ndarray
    """How far to the left of the stroke each lies."""

    @classmethod
    def of(cls, primitives: Primitives, shape: tuple[int, ...]) -> Walls:
        segments = primitives.segments
        nearest = np.zeros(shape, np.int32)
        offset = np.zeros(shape, np.float32)
        # Occluding segments reach farther, and claim pixels from the others.
        reach = np.where(_occluding(primitives), _WING, _LINE)
        _claim(segments.points, segments.normals, reach, np.full(shape, 1e9, np.float32), nearest, offset)
        y, x = np.nonzero(nearest)
        segment, point = np.divmod(nearest[y, x] - 1, segments.points.shape[1])
        return cls(primitives, (y, x), segment, point, offset[y, x])

    def weakened(self, strength: np.ndarray, settings: StereoSettings) -> np.ndarray:
        """The links between patches: weaker along salient strokes, and weaker still along occluding ones and wires."""
        factors = (1 - self.primitives.segments.salience) ** settings.salience
        factors *= np.where(self.primitives.roles.min(1) < 0, settings.wall, 1)
        on, strength = abs(self.offset) < _LINE, strength.copy()
        strength[:, self.pixels[0][on], self.pixels[1][on]] *= factors[self.segment[on]]
        return strength

    def cut(self, strength: np.ndarray) -> np.ndarray:
        """The links between pixels, without those that cross an occluding stroke."""
        side, whole = np.zeros(strength.shape[1:], np.int8), np.ones(strength.shape, bool)
        side[self.pixels] = np.sign(self.offset) * (_occluding(self.primitives)[self.segment] & (abs(self.offset) < _CUT))
        whole[0, :, 1:] = side[:, 1:] * side[:, :-1] >= 0
        whole[1, 1:] = side[1:] * side[:-1] >= 0
        return strength * whole

    def trimmed(self, disparity: np.ndarray) -> np.ndarray:
        """The disparity, with whatever has spilt over an occluding stroke put back on the plane of the wing that it lies in."""
        here = disparity[self.pixels]
        own = self._levels
        other = self.primitives.wings[self.segment, 1 - self._sides, self.point]
        spilt = (abs(here - own) > _OFF_OWN) & (abs(here - other) < _ON_OTHER)
        trimmed = disparity.copy()
        trimmed[self.pixels] = np.where(spilt & _occluding(self.primitives)[self.segment], own, here)
        return trimmed

    def fronts(self) -> tuple[np.ndarray, np.ndarray]:
        """The pixels of the wings that occlude."""
        front = self.primitives.roles[self.segment, self._sides] > 0
        return self.pixels[0][front], self.pixels[1][front]

    def controls(self) -> tuple[tuple[np.ndarray, np.ndarray], np.ndarray]:
        """The pixels of the front wings that only their stroke places, and their disparity."""
        placed = PLANES[self.primitives.types[self.segment], self._sides] == AXIS
        return (self.pixels[0][placed], self.pixels[1][placed]), self._levels[placed]

    @property
    def _sides(self) -> np.ndarray:
        return (self.offset < 0).astype(int)

    @property
    def _levels(self) -> np.ndarray:
        wing = self.segment, self._sides
        return (self.primitives.wings[*wing, self.point] + self.primitives.outward[wing] * abs(self.offset)).clip(0)


def _occluding(primitives: Primitives) -> np.ndarray:
    """Which segments mark a jump exactly. A ridge's axis lies beside it."""
    return (primitives.roles.max(1) > 0) & ~primitives.segments.thin


@kernel
def _claim(
    points: np.ndarray, normals: np.ndarray, reach: np.ndarray, least: np.ndarray, nearest: np.ndarray, offset: np.ndarray
) -> None:
    """Give each pixel within reach the number, from 1, of its nearest point, and its distance to the left of that."""
    for i in range(len(points)):
        for k in range(points.shape[1]):
            px = points[i, k, 0]
            py = points[i, k, 1]
            nx = normals[i, k, 0]
            ny = normals[i, k, 1]
            for y in range(max(int(py - reach[i]), 0), min(int(py + reach[i] + 2), least.shape[0])):
                for x in range(max(int(px - reach[i]), 0), min(int(px + reach[i] + 2), least.shape[1])):
                    across = (x - px) * nx + (y - py) * ny
                    along = (x - px) * ny - (y - py) * nx
                    distance = (across * across + along * along) / reach[i]
                    if abs(along) < _ALONG and abs(across) < reach[i] and distance < least[y, x]:
                        least[y, x] = distance
                        nearest[y, x] = i * points.shape[1] + k + 1
                        offset[y, x] = across
