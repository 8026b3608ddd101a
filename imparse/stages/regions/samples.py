"""What the region models know of the pixels, and its sums over atoms."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.image import OPPONENT, Image, resized
from imparse.runtime.kernel import lean_kernel
from imparse.stages.cues.stage import OBJECT_AREA
from imparse.textures.slopes import slope_bins

from . import models as m


@dataclass(frozen=True)
class Samples:
    """Pixels on a regular grid, about 40,000 of them."""

    stride: int
    weight: float
    """How many pixels of a 481 x 321 picture each stands for."""
    colours: np.ndarray
    """(rows, columns, 3) float32 opponent colours."""
    clusters: np.ndarray
    centres: np.ndarray
    bins: np.ndarray
    """(rows, columns, DIRECTIONS) uint8."""
    codes: np.ndarray
    """(rows, columns): a pixel's share of the column `CLUTTER_CODE`."""
    terms: tuple[np.ndarray, np.ndarray]
    """u of each column and v of each row."""

    def on_grid(self, values: np.ndarray) -> np.ndarray:
        return values[:: self.stride, :: self.stride]

    def unmixed(self, labels: np.ndarray, mixed: np.ndarray, count: int) -> np.ndarray:
        """Each sample's label less 1, or -1 where the pixel is `mixed`. A label left with too few keeps them all."""
        owners = self.on_grid(labels)
        pure = np.where(self.on_grid(mixed), 0, owners)
        return np.where((np.bincount(pure.ravel(), minlength=count + 1) < 2)[owners], owners, pure) - 1

    def sums(self, owners: np.ndarray, count: int) -> np.ndarray:
        """(count, COLUMNS) pixel sums; `owners` gives each sample's row, or -1."""
        sums = np.zeros((count, m.COLUMNS))
        _accumulate(sums, np.ascontiguousarray(owners, np.int64), self.colours, self.clusters, self.bins, self.codes, *self.terms)
        return sums * self.weight


def take_samples(image: Image) -> Samples:
    unit = min((OBJECT_AREA / image.opaque.size) ** 0.5, 3)
    stride, (rows, columns) = max(round(2 / unit), 1), image.shape
    grid = np.s_[::stride, ::stride]
    colours = cv2.transform(image.rgb[grid].astype(np.float32), OPPONENT)
    opaque = image.opaque[grid] if image.opaque[grid].any() else np.ones(colours.shape[:2], bool)
    centres = _cluster_centres(colours[opaque])
    clusters = _nearest(colours.reshape(-1, 3), centres).reshape(opaque.shape)
    bins = slope_bins(image.grey, stride)
    anywhere = (np.bincount(bins[opaque].ravel(), minlength=m.BINS) + 1) / (m.DIRECTIONS * opaque.sum() + m.BINS)
    clutter = cv2.transform(-np.log(anywhere).astype(np.float32)[bins], np.full((1, m.DIRECTIONS), m.FILTER_SHARE))
    codes = (clutter + _code_in_cluster(colours, clusters, centres)).astype(np.float32)
    terms = patch_coordinates(columns)[::stride].copy(), patch_coordinates(rows)[::stride].copy()
    return Samples(stride, (stride * unit) ** 2, colours, clusters, centres, bins, codes, terms)


def patch_coordinates(count: int) -> np.ndarray:
    """Pixel centres on a scale from -1 to 1."""
    return (2 * np.arange(count) + 1) / count - 1


def _nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return (points @ (-2 * centres.T) + (centres**2).sum(1)).argmin(1)


def _cluster_centres(colours: np.ndarray) -> np.ndarray:
    """Lloyd's k-means on a thinned set, from the means of equal slices by brightness and by hue."""
    points = colours[:: len(colours) // 1500 + 1]
    slices = np.array_split(points[np.argsort(points[:, 0], kind="stable")], m.CLUSTERS // 4)
    parts = [part for s in slices for part in np.array_split(s[np.argsort(s[:, 2], kind="stable")], 4)]
    centres = np.array([part.mean(0) if len(part) else points[0] for part in parts], np.float32)
    for _ in range(6):
        members = (_nearest(points, centres) == np.arange(m.CLUSTERS)[:, None]).astype(np.float32)
        centres = (members @ points + 1e-3 * centres) / (members.sum(1, keepdims=True) + np.float32(1e-3))
    return centres


def _code_in_cluster(colours: np.ndarray, clusters: np.ndarray, centres: np.ndarray) -> np.ndarray:
    squares = (colours - centres[clusters]).reshape(-1, 3) ** 2 + np.float32(m.NOISE)
    counts = np.bincount(clusters.ravel(), minlength=m.CLUSTERS) + 1e-6
    variances = (
        np.stack([np.bincount(clusters.ravel(), channel, m.CLUSTERS) for channel in squares.T], 1) / counts[:, None] + 1e-6
    )
    scaled = (squares / variances.astype(np.float32)[clusters.ravel()]) @ np.ones(3, np.float32)
    return 0.5 * (scaled.reshape(clusters.shape) + np.log(2 * np.pi * variances).sum(1)[clusters])


def add_embedding(sums: np.ndarray, owners: np.ndarray, areas: np.ndarray, embedding: np.ndarray) -> None:
    """Fill the remaining columns: each atom's area, and its mean embedding weighted by that area."""
    inside = owners.ravel() >= 0
    rows = owners.ravel()[inside]
    values = resized(embedding, (owners.shape[1], owners.shape[0])).reshape(inside.size, -1)[inside]
    counts = np.bincount(rows, minlength=len(sums))
    means = np.stack([np.bincount(rows, column, len(sums)) for column in values.T], 1) / np.maximum(counts, 1)[:, None]
    sums[:, m.AREA], sums[:, m.EMBEDDING : m.SCATTER], sums[:, m.SCATTER] = (
        areas,
        means * areas[:, None],
        (means**2).sum(1) * areas,
    )


@lean_kernel
def _accumulate(
    sums: np.ndarray,
    owners: np.ndarray,
    colours: np.ndarray,
    clusters: np.ndarray,
    bins: np.ndarray,
    codes: np.ndarray,
    us: np.ndarray,
    vs: np.ndarray,
) -> None:
    for y in range(len(vs)):
        for x in range(len(us)):
            row = owners[y, x]
            if row < 0:
                continue
            u, v = us[x], vs[y]
            terms = (1.0, u, v, u * u, u * v, v * v)
            for i in range(m.TERMS):
                for j in range(i + 1):
                    sums[row, m.MOMENTS + i * (i + 1) // 2 + j] += terms[i] * terms[j]
            for channel in range(3):
                value = np.float64(colours[y, x, channel])
                sums[row, m.SQUARES + channel] += value * value
                for i in range(m.TERMS):
                    sums[row, m.COLOUR + channel * m.TERMS + i] += value * terms[i]
            for direction in range(m.DIRECTIONS):
                sums[row, m.RESPONSES + direction * m.BINS + bins[y, x, direction]] += 1
            sums[row, m.PALETTE + clusters[y, x]] += 1
            sums[row, m.CLUTTER_CODE] += codes[y, x]
