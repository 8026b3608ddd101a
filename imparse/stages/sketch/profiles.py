"""The dictionary of coding functions, and their least-squares fit to the image (Zhu and Wu, equation 5.2).

A profile is a row of colour bands parted by steps under one Gaussian blur. For a given blur and given steps it is linear in the
colours, so trying every shape on every piece of every stroke takes a few matrix products.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from imparse.document.sketch import StrokeKind
from imparse.runtime.kernel import vector_kernel

from .chains import Chains, starts_of
from .energy import saving

KINDS: tuple[StrokeKind, ...] = ("edge", "ridge", "multi-ridge")
EDGE, RIDGE, MULTI_RIDGE = range(3)
_READING_BLUR = 1 / 6  # the variance that bilinear reading adds
_TOLERATED = 60.0  # squared grey levels
_BLUR_COST = 0.15  # shading can soften an edge that is drawn too sharp, but cannot sharpen one
_erf = np.vectorize(math.erf)


class Shape(NamedTuple):
    blur: float
    width: float = 0.0
    gap: float = 0.0

    @property
    def steps(self) -> list[float]:
        """Where the bands meet, from left to right."""
        halves = [half for half in (self.gap / 2, self.width / 2) if half]
        return [-half for half in halves[::-1]] + halves or [0.0]


@dataclass(frozen=True)
class Dictionary:
    """Shapes with the same number of bands, sampled at the same taps."""

    shapes: list[Shape]
    windows: np.ndarray
    """(shapes, taps): the weight of each tap in a shape's fit."""
    axes: np.ndarray
    """(bands, shapes, taps): orthonormal under the window, and multiplied by it. The first is the constant."""
    solvers: np.ndarray
    """(shapes, bands, taps): from the taps' colours to those of the bands."""

    @classmethod
    def of(cls, shapes: list[Shape], steps: list[list[float]], taps: np.ndarray) -> Dictionary:
        blur, at = np.array([shape.blur for shape in shapes])[:, None], np.array(steps)
        passed = 0.5 + 0.5 * _erf((taps[:, None] - at[:, None]) / np.sqrt(2 * (blur[..., None] ** 2 + _READING_BLUR)))
        ones = np.ones((len(shapes), len(taps), 1))
        bands = -np.diff(np.concatenate([ones, passed, 0 * ones], 2))
        windows = ((at[:, -1:] + 3.3 - abs(taps)) / 1.5 if at.any() else (4.0 + 0.7 * blur - abs(taps)) / 2).clip(0, 1)
        root = np.sqrt(windows)[..., None]
        axes = np.linalg.qr(root * np.concatenate([ones, passed], 2))[0] * root
        solvers = np.linalg.pinv(root * bands) * root.transpose(0, 2, 1)
        return cls(shapes, *(np.ascontiguousarray(a, np.float32) for a in (windows, axes.transpose(2, 0, 1), solvers)))

    def variances(self, means: np.ndarray, squares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(pieces, shapes) variance per pixel and channel that each shape explains, and that it leaves.

        `means` is (3, pieces, taps); `squares` is (pieces, taps), summed over the channels.
        """
        powers = [
            ((means.reshape(-1, means.shape[2]) @ axis.T) ** 2).reshape(3, -1, len(self.shapes)).sum(0) for axis in self.axes
        ]
        explained, pixels = np.sum(powers[1:], 0), 3 * self.windows.sum(1)
        return explained / pixels, (squares @ self.windows.T - powers[0] - explained).clip(0) / pixels

    def savings(self, means: np.ndarray, squares: np.ndarray, floor: np.ndarray) -> np.ndarray:
        """(pieces, shapes) bits saved across the window, against Gaussian texture with at least the variance `floor`."""
        explained, left = self.variances(means, squares)
        believed = (explained / (left + 1) - 0.5).clip(0, 1)  # a profile that leaves more than it explains has met a texture
        return saving(explained, _misfit(left) + floor[:, None], believed * self.windows.sum(1))


def _misfit(variance: np.ndarray) -> np.ndarray:
    """Grows more slowly than the variance, so that bold structure earns a stroke even where the profile is only roughly right."""
    return variance / np.sqrt(1 + variance / _TOLERATED)


@cache
def dictionary(kind: int) -> Dictionary:
    shapes = [
        [Shape(blur) for blur in (0.2, 0.4, 0.6, 0.8, 1.1, 1.5, 2.0, 2.8)],
        [Shape(blur, width) for blur in (0.3, 0.6, 1.0) for width in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8) if width > 1.6 * blur]
        + [Shape(blur, width) for blur in (0.5, 1.2) for width in (9.5, 11, 13, 15)],
        [Shape(blur, gap + 2 * line, gap) for blur in (0.35, 0.7) for gap in (1.5, 2, 3, 4, 5) for line in (1.5, 2, 3)],
    ][kind]
    reach = 5 if kind == EDGE else 11
    return Dictionary.of(shapes, [shape.steps for shape in shapes], np.arange(-reach, reach + 1.0))


@dataclass(frozen=True)
class Strips:
    """The image across chains, averaged along equal pieces of each."""

    means: np.ndarray
    """(3, pieces, taps) RGB, less 128."""
    squares: np.ndarray
    bounds: np.ndarray
    """Piece i covers the points from `bounds[i]` to `bounds[i + 1]`."""
    starts: np.ndarray
    """Chain i has the pieces from `starts[i]` to `starts[i + 1]`."""

    @classmethod
    def along(cls, rgb: np.ndarray, chains: Chains, kind: int, length: float) -> Strips:
        pieces = np.maximum(np.rint(chains.counts / length).astype(np.int64), 1)
        starts, owner = starts_of(pieces), np.repeat(np.arange(len(chains)), pieces)
        bounds = chains.starts[owner] + (np.arange(starts[-1]) - starts[owner]) * chains.counts[owner] // pieces[owner]
        bounds = np.append(bounds, len(chains.points))
        return cls(*pooled(rgb, chains.points, chains.normals, bounds, dictionary(kind).windows.shape[1]), bounds, starts)


@vector_kernel
def pooled(
    rgb: np.ndarray, points: np.ndarray, normals: np.ndarray, bounds: np.ndarray, taps: int
) -> tuple[np.ndarray, np.ndarray]:
    """The mean colour and mean square at taps a pixel apart along the normals, over each run of points."""
    rows, columns = rgb.shape[:2]
    means, squares = np.zeros((3, len(bounds) - 1, taps), np.float32), np.zeros((len(bounds) - 1, taps), np.float32)
    for piece in range(len(bounds) - 1):
        share = 1 / (bounds[piece + 1] - bounds[piece])
        for i in range(bounds[piece], bounds[piece + 1]):
            for tap in range(taps):
                x = min(max(points[i, 0] + (tap - taps // 2) * normals[i, 0], 0.0), columns - 1.0)
                y = min(max(points[i, 1] + (tap - taps // 2) * normals[i, 1], 0.0), rows - 1.0)
                left, top = np.uint32(x), np.uint32(y)
                right, bottom = np.uint32(min(x + 1, columns - 1.0)), np.uint32(min(y + 1, rows - 1.0))
                u, v, square = x - left, y - top, 0.0
                for c in range(3):
                    above = (1 - u) * rgb[top, left, c] + u * rgb[top, right, c]
                    value = (1 - v) * above + v * ((1 - u) * rgb[bottom, left, c] + u * rgb[bottom, right, c]) - 128
                    means[c, piece, tap] += share * value
                    square += value * value
                squares[piece, tap] += share * square
    return means, squares


def fit(rgb: np.ndarray, chains: Chains, kind: int, length: float) -> list[tuple[Shape, np.ndarray]]:
    """For each chain the shape that fits best, and its (pieces, bands, 3) colours in pieces of about this length."""
    if not len(chains):
        return []
    words, strips = dictionary(kind), Strips.along(rgb, chains, kind, length)
    explained, left = words.variances(strips.means, strips.squares)
    colours = np.tensordot(strips.means, words.solvers, (2, 2)) + 128
    # A narrow line of an impossible colour looks just like a wider one of a possible colour.
    excess = (abs(colours - 127.5).max(0).max(2) - 135).clip(0)
    fits = np.log1p(explained / (left + 1 + 0.05 * excess**2)) - _BLUR_COST * np.array([shape.blur for shape in words.shapes])
    best = np.add.reduceat(fits, strips.starts[:-1]).argmax(1)
    chosen = colours[:, np.arange(colours.shape[1]), np.repeat(best, np.diff(strips.starts))]
    chosen, starts = np.rint(chosen.transpose(1, 2, 0)).clip(0, 255).astype(np.int64, order="C"), strips.starts.tolist()
    return [(words.shapes[shape], chosen[starts[i] : starts[i + 1]]) for i, shape in enumerate(best.tolist())]
