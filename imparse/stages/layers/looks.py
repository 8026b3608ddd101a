"""What each region looks like, and the odds that two are pieces of one surface."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from imparse.image import OPPONENT

_FLOOR = np.array([2.0, 1.5, 1.5, 0.25])  # how much brightness, two hues and log grain differ within the plainest surface
_DRIFT = np.array([1.2, 0.3, 0.3, 0.0])  # and how much more, as a share of the spread within its pieces


@dataclass(frozen=True)
class Looks:
    areas: np.ndarray
    """In square units, roughly."""
    means: np.ndarray
    """(regions, 4): three opponent colours and the log of the grain."""
    spreads: np.ndarray
    """The variance of those means between pieces of one surface."""

    @property
    def colours(self) -> np.ndarray:
        return self.means[:, :3] @ OPPONENT

    def likeness(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Log odds that two regions differ as pieces of one surface do, rather than as any two regions of this picture."""
        gap = (self.means[first] - self.means[second]) ** 2
        same = self.spreads[first] + self.spreads[second]
        other = same + 2 * self.means.var(0)
        return (0.5 * np.log(other / same) + 3 * (np.log1p(gap / (5 * other)) - np.log1p(gap / (5 * same)))).sum(-1)


def measure_looks(rgb: np.ndarray, nodes: np.ndarray, count: int, unit: float) -> Looks:
    """Statistics from a grid of pixels, in which those next to a border count for little: their colours are mixed."""
    stride = round(2 * unit)
    grid = nodes[::stride, ::stride].astype(np.float32)
    colour = cv2.transform(rgb[::stride, ::stride].astype(np.float32), OPPONENT)
    grain = abs(colour[..., 0] - cv2.blur(colour[..., 0], (3, 3)))
    weights = np.where(cv2.morphologyEx(grid, cv2.MORPH_GRADIENT, None) > 0, 0.002, 1).ravel()
    index = grid.ravel().astype(np.intp) + 1
    areas = (np.bincount(index, minlength=count + 1)[1:] + 0.1) * (stride / unit) ** 2
    totals = np.bincount(index, weights, count + 1)[1:] + 1e-9

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(index, weights * values.ravel(), count + 1)[1:] / totals

    means = np.stack([*(mean(colour[..., k]) for k in range(3)), np.log(mean(grain) + 1)], 1)
    variances = np.stack([*(mean(colour[..., k] ** 2) - means[:, k] ** 2 for k in range(3)), np.ones(count)], 1).clip(0)
    spreads = _FLOOR**2 + variances * (_DRIFT**2 + 1 / (1 + totals[:, None]))
    return Looks(areas, means, spreads)
