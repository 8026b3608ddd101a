"""A measured curve, as the steps of this stage pass it on."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.document.curves import quadratic_basis
from imparse.geometry.polylines import arc_lengths, resampled

SPACING = 2.0


class Ribbon(NamedTuple):
    points: np.ndarray
    """About `SPACING` apart."""
    widths: np.ndarray
    colours: np.ndarray
    """(3, 3): RGB at the start, the middle and the end of a quadratic."""
    contrast: float
    blur: float
    closed: bool
    gain: float
    rate: float
    """The mean log odds of its bars, for each pixel of length."""

    @property
    def length(self) -> float:
        return float(arc_lengths(self.points)[-1])

    def reversed(self) -> Ribbon:
        return self._replace(points=self.points[::-1].copy(), widths=self.widths[::-1].copy(), colours=self.colours[::-1].copy())

    def scaled(self, scale: np.ndarray, spacing: float = SPACING) -> Ribbon:
        """In an image with `scale` times as many pixels across and down, with points `spacing` of those apart."""
        points, zoom = (self.points + 0.5) * scale - 0.5, float(np.sqrt(scale.prod()))
        even, along = resampled(points, spacing), arc_lengths(points)
        widths = zoom * np.interp(np.linspace(0, along[-1], len(even)), along, self.widths)
        return self._replace(points=even, widths=widths, blur=zoom * self.blur)

    def part(self, first: int, last: int) -> Ribbon:
        """The points from `first` up to `last`, with their share of the gain."""
        progress = np.linspace(first, last - 1, 3) / (len(self.points) - 1)
        return self._replace(
            points=self.points[first:last],
            widths=self.widths[first:last],
            colours=np.rint(quadratic_basis(progress) @ self.colours).clip(0, 255).astype(np.int64),
            closed=self.closed and last - first == len(self.points),
            gain=self.gain * (last - first) / len(self.points),
        )
