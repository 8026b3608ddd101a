"""What one photo says about depth, gathered on a coarse grid. Pairs of maps are for neighbours across, then down."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.document.layers import Layers
from imparse.document.sketch import Sketch
from imparse.image import Image, resized
from imparse.stages.cues.stage import Cues

_CELLS = 2000
_STRAIGHT = 0.06  # the shortest straight line that counts, as a share of the picture's size
_LEANING = 0.3  # the order between two surfaces that only their ranks tell apart
HORIZON = 0.33
"""Where the horizon is taken to lie, from the top: most photos look a little down."""


class Evidence(NamedTuple):
    owners: np.ndarray
    """The surface at the centre of each cell."""
    order: tuple[np.ndarray, np.ndarray]
    """-1 to 1: how surely the layers put the second cell in front of the first."""
    figure: tuple[np.ndarray, np.ndarray]
    """The same from the figure cue, which also sees edges within a surface."""
    edges: tuple[np.ndarray, np.ndarray]
    """How much boundary lies between the two."""
    lowness: np.ndarray
    """How far below the horizon the cell's surface lies on average."""
    brightness: np.ndarray
    """The logarithm of the cell's brightness over its surface's."""
    distinctness: np.ndarray
    """0 to 1: how unlike the backdrop the cell's surface looks."""
    plumb: np.ndarray
    """0 to 1: how much the cell lies among vertical lines."""
    receding: np.ndarray
    """How fast the logarithm of nearness grows to the right, if the slanting lines nearby are level in the world."""
    built: float
    """0 to 1: how surely this is a room or a street, from the vertical lines in its upper part."""


def neighbours(grid: np.ndarray) -> tuple[tuple[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]:
    """Each cell with the one to its right, and each with the one below."""
    return (grid[:, :-1], grid[:, 1:]), (grid[:-1], grid[1:])


def between(grid: np.ndarray, axis: int) -> np.ndarray:
    first, second = neighbours(grid)[axis]
    return (first + second) / 2


def _surface_means(values: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """For each cell, the mean over its surface."""
    return np.bincount(owners.ravel(), values.ravel())[owners] / np.bincount(owners.ravel())[owners]


def _distinctness(looks: np.ndarray) -> np.ndarray:
    """0 to 1: how unlike the backdrop each cell is. The backdrop is what the top and the upper sides of the frame show."""
    upper = looks[: 2 * len(looks) // 3 + 1]
    backdrop, cells = np.vstack([looks[0], upper[:, 0], upper[:, -1]]), looks.reshape(-1, looks.shape[2])
    squares = (cells**2).sum(1)[:, None] + (backdrop**2).sum(1) - 2 * cells @ backdrop.T
    return np.exp(-8 * (1 / (1 + squares) ** 2).mean(1)).reshape(looks.shape[:2])


def _order(first: np.ndarray, second: np.ndarray, layers: Layers) -> np.ndarray:
    ranks = {surface.id: surface.rank for surface in layers.surfaces}
    sure = {(each.back, each.front): max(2 * each.probability - 1, _LEANING) for each in layers.occludes}
    order, apart = np.zeros(first.shape), (first != second) & (first > 0) & (second > 0)
    order[apart] = [
        sure.get((a, b), 0) - sure.get((b, a), 0) or _LEANING * ((ranks[b] > ranks[a]) - (ranks[b] < ranks[a]))
        for a, b in zip(first[apart].tolist(), second[apart].tolist(), strict=True)
    ]
    return order


def _straight_lines(sketch: Sketch, shape: tuple[int, int]) -> np.ndarray:
    """(n, 2, 2): the ends of the long straight stretches of the strokes."""
    size, lines = (shape[0] * shape[1]) ** 0.5, [np.zeros((0, 2, 2))]
    for stroke in sketch.strokes:
        points = stroke.points.astype(np.float32)
        if max(cv2.boundingRect(points)[2:]) > 0.7 * _STRAIGHT * size:
            corners = cv2.approxPolyDP(points, size / 400, False)
            lines.append(np.concatenate([corners[:-1], corners[1:]], 1))
    ends = np.concatenate(lines)
    return ends[np.hypot(*(ends[:, 1] - ends[:, 0]).T) > _STRAIGHT * size]


def _perspective(lines: np.ndarray, shape: tuple[int, int]) -> tuple[np.ndarray, np.ndarray, float]:
    """`plumb`, `receding` and `built`, from lines whose ends are shares of the picture's width and height.

    Along a level line, nearness is proportional to the distance from the horizon in the picture.
    """
    runs = lines[:, 1] - lines[:, 0]
    points = lines[:, 0] + np.linspace(0.03, 0.97, 16)[:, None, None] * runs
    x, y = (points * shape[::-1]).astype(int).clip(0, np.array(shape[::-1]) - 1).transpose(2, 0, 1)
    lengths, steepness = np.hypot(*runs.T), abs(runs[:, 1]) / np.hypot(*runs.T)

    def density(values: np.ndarray, reach: tuple[float, float]) -> np.ndarray:
        sums = np.bincount(
            (y * shape[1] + x).ravel(), np.broadcast_to(values * lengths / 16, x.shape).ravel(), shape[0] * shape[1]
        )
        return cv2.GaussianBlur(sums.reshape(shape) * float(sums.size), (0, 0), reach[0] * shape[1], sigmaY=reach[1] * shape[0])

    vertical, level, drop = steepness > 0.985, steepness < 0.85, points[..., 1] - HORIZON
    growth = (runs[:, 1] / np.where(level, runs[:, 0], np.inf) * drop / (drop**2 + 0.1**2)).clip(-2, 2)
    trust = level * drop**2 / (drop**2 + 0.1**2) * np.where(drop < 0, 1, 0.3)  # low lines may lie on the ground, not on a wall
    receding = density(trust * growth, (0.06, 0.2)) / (density(trust, (0.06, 0.2)) + 0.5)
    walls = float(lengths @ (vertical & (lines[..., 1].mean(1) < 0.4))) ** 4  # things on a table seldom reach so high
    return np.tanh(density(vertical, (0.06, 0.03)) / 5), receding, walls / (walls + 1)


def gather(image: Image, cues: Cues, sketch: Sketch, layers: Layers, surfaces: np.ndarray) -> Evidence:
    rows, columns = image.shape
    cell = max((rows * columns / _CELLS) ** 0.5, max(rows, columns) / 200, 1)
    size = max(round(columns / cell), 1), max(round(rows / cell), 1)
    owners = cv2.resize(surfaces, size, interpolation=cv2.INTER_NEAREST_EXACT)
    boundary = resized(cues.boundary, size)
    crossed = cell / max(3, cell / 4)  # a cell's side over the width of a line in the boundary map
    votes = [resized(cues.boundary * np.tanh(cues.figure[..., axis] / 2), size) * crossed for axis in (0, 1)]
    drop = np.broadcast_to((np.arange(size[1])[:, None] + 0.5) / size[1] - HORIZON, owners.shape)
    brightness = np.log(resized(image.grey, size) + 20.0)
    across, down = neighbours(owners)
    return Evidence(
        owners,
        (_order(*across, layers), _order(*down, layers)),
        (between(votes[0], 0), between(votes[1], 1)),
        (between(boundary, 0) * crossed, between(boundary, 1) * crossed),
        _surface_means(drop, owners),
        (brightness - _surface_means(brightness, owners)).clip(-0.5, 0.5),
        _surface_means(_distinctness(np.dstack([resized(plane, size) for plane in cv2.split(cues.embedding)]) / 2), owners),
        *_perspective((_straight_lines(sketch, image.shape) + 0.5) / (columns, rows), owners.shape),
    )
