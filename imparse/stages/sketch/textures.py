"""Phase 4: cluster what strokes, textons and shading leave into textures, and pool each one's filter responses."""

from __future__ import annotations

import cv2
import numpy as np

from imparse.document.sketch import Texture
from imparse.geometry.borders import outlines
from imparse.runtime.kernel import kernel
from imparse.textures.octaves import DIRECTIONS, LEVELS, filter_bank

_CELL = 4  # pixels
_SMOOTHEST = 0.4  # grey levels; less grain than this is only rounding
_BORDER_COST = 0.09  # for each side of a cell that faces another texture, in squared log contrast
_DISTINCT = 0.25  # the least distance between two textures' features
_LONE = 1.3  # times the median contrast around is the most that counts as grain
_SAMPLES = 12_000  # pixels pooled for the quantiles


def find_textures(
    residual: np.ndarray, textons: np.ndarray, free: np.ndarray, opaque: np.ndarray, most: int, zoom: float
) -> list[Texture]:
    """`residual` is in opponent colours, and `free` marks the texture domain.

    The brightness of the `textons` has been taken out of the residual, but their colour is still in it, and counts for the tint.
    """
    counted = free & opaque
    if not counted.any():
        return []
    cell = round(_CELL * max(zoom, 1) ** 0.5)
    places = np.flatnonzero(counted)
    places = places[:: max(len(places) // _SAMPLES, 1) | 1]
    cover = _pooled(np.ones(free.shape, np.float32), counted, cell)
    brightness = cv2.extractChannel(residual, 0)
    factors = _evenness(_pooled(brightness, counted, cell), cover, cell)[: free.shape[0], : free.shape[1]] * counted
    powers, samples = [], []
    for response in filter_bank(free.shape).responses(brightness * factors):
        powers.append(_pooled(response, counted, cell))
        samples.append(response.take(places))
    seen = _pooled(np.ones(free.shape, np.float32), opaque, cell) > 0
    labels = _segmented(_features(np.array(powers), cover), cover, most) * seen
    rows, columns = np.divmod(places, free.shape[1])
    owners, responses = labels[rows // cell, columns // cell], np.array(samples)
    colours = (residual - cv2.blur(residual, (7, 7))).reshape(-1, 3).take(places, 0)
    colours[:, 0] += textons.take(places)
    colours *= factors.take(places)[:, None]
    textures: list[Texture] = []
    for label, rings in outlines(labels).items():
        inside = np.flatnonzero(owners == label)
        if len(inside) and responses[-1, inside].std() > _SMOOTHEST:
            rings = [(np.rint((ring + 0.5) * 2) * cell / 2 - 0.5).clip(-0.5, np.array(free.shape[::-1]) - 0.5) for ring in rings]
            textures.append(_texture(len(textures) + 1, rings, responses.take(inside, 1), colours.take(inside, 0)))
    return textures


@kernel
def _pooled(values: np.ndarray, mask: np.ndarray, cell: int) -> np.ndarray:
    """The mean square in each cell, where pixels outside the mask count as 0."""
    rows, columns = values.shape
    means = np.empty((-(-rows // cell), -(-columns // cell)), np.float32)
    sums = np.empty(columns, np.float32)
    for top in range(0, rows, cell):
        height = min(cell, rows - top)
        sums[:] = 0
        for y in range(top, top + height):
            for x in range(columns):
                sums[x] += values[y, x] * values[y, x] * np.float32(mask[y, x])
        for column in range(means.shape[1]):
            width = min(cell, columns - column * cell)
            total = np.float32(0)
            for x in range(width):
                total += sums[column * cell + x]
            means[top // cell, column] = total / np.float32(height * width)
    return means


def _evenness(power: np.ndarray, cover: np.ndarray, cell: int) -> np.ndarray:
    """A map of factors that damp what stands far above the grain around it. A lone mark that no stroke took is no texture."""
    contrast = np.sqrt(power / (cover + 0.05))
    around = cv2.medianBlur(np.where(cover > 0.3, contrast, cv2.blur(contrast, (3, 3))), 5)
    return cv2.resize(np.minimum(_LONE * (around + 0.5) / (contrast + 1e-3), 1), None, fx=cell, fy=cell)


def _features(powers: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """For each cell the log contrast of the grain, how coarse it is, and how it is directed."""

    def local(values: np.ndarray, sigma: float) -> np.ndarray:
        return cv2.GaussianBlur(values, (0, 0), sigma) / (cv2.GaussianBlur(cover, (0, 0), sigma) + 1e-4)

    contrast = np.log(local(np.sqrt(powers[: 1 + 2 * DIRECTIONS].sum(0) * cover), 0.9) + 1.2)
    shares = powers[1:-1] * cover / (powers[:-1].sum(0) + 2 * cover + 1e-4)
    directed = shares.reshape(-1, DIRECTIONS, *cover.shape).sum(0)
    shape = [0.6 * shares[DIRECTIONS:].sum(0), 0.7 * (directed[0] - directed[2]), 0.7 * (directed[1] - directed[3])]
    return np.dstack([contrast, *(local(values, 2) for values in shape)])


def _segmented(features: np.ndarray, cover: np.ndarray, most: int) -> np.ndarray:
    """Labels from 1: k-means, then a Potts prior that is weak across strokes, so that textures end there."""
    points = features[cover > 0]
    centres = _centres(points[:: len(points) // 2000 + 1], most)
    distances = _distances(features.reshape(-1, features.shape[2]), centres).reshape(*cover.shape, -1)
    labels = distances.argmin(2).astype(np.int32)
    _relabel(labels, distances * (cover[..., None] + 0.05), _BORDER_COST * (0.25 + 0.75 * cover**2))
    return labels + 1


def _distances(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (points**2).sum(1)[:, None] - 2 * points @ centres.T + (centres**2).sum(1)


def _centres(points: np.ndarray, most: int) -> np.ndarray:
    """Lloyd's rounds from an even spread of contrasts. Of two centres too close to tell apart, the later is dropped."""
    centres = points[np.argsort(points[:, 0], kind="stable")[((np.arange(most) + 0.5) * len(points) / most).astype(int)]]
    for turn in range(10):
        members = (_distances(points, centres).argmin(1) == np.arange(len(centres))[:, None]).astype(np.float32)
        members = members[members.any(1)]
        centres = members @ points / members.sum(1)[:, None]
        if turn >= 6:
            centres = centres[~np.tril(_distances(centres, centres) < _DISTINCT**2, -1).any(1)]
    return centres


@kernel
def _relabel(labels: np.ndarray, misfit: np.ndarray, border: np.ndarray) -> None:
    """Iterated conditional modes over eight neighbours."""
    rows, columns, count = misfit.shape
    votes = np.zeros(count)
    for _ in range(5):
        for y in range(rows):
            for x in range(columns):
                for v in range(max(y - 1, 0), min(y + 2, rows)):
                    for u in range(max(x - 1, 0), min(x + 2, columns)):
                        votes[labels[v, u]] += min(border[y, x], border[v, u]) * (
                            0.5 * (u != x or v != y) + 0.5 * ((u == x) != (v == y))
                        )
                least = np.inf
                for label in range(count):
                    if misfit[y, x, label] - votes[label] < least:
                        least, labels[y, x] = misfit[y, x, label] - votes[label], label
                    votes[label] = 0


def _texture(number: int, rings: list[np.ndarray], responses: np.ndarray, colours: np.ndarray) -> Texture:
    quantiles = np.sort(responses)[:, (LEVELS * responses.shape[1]).astype(int)].astype(float)
    moments = (colours.T @ colours).astype(float) / len(colours)
    tint = moments[0, 1:] / (moments[0, 0] + 1e-6)
    chroma = np.sqrt(max((moments.diagonal()[1:] - tint * moments[0, 1:]).mean(), 0))
    return Texture(number, rings, quantiles.round(1), tint.round(2), round(float(chroma), 1))
