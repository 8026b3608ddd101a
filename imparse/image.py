"""An image as upright 8-bit sRGB at the working size."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from .document.units import Frame
from .exposure import gain_for


@dataclass(frozen=True)
class Image:
    rgb: np.ndarray
    """(rows, columns, 3) uint8 at the working size. Transparent pixels show a plain backdrop."""
    opaque: np.ndarray
    """(rows, columns) bool at the working size."""
    source: np.ndarray
    """As `rgb`, at the full size."""
    rgba: np.ndarray | None = None
    """The pixels as they were read, if they have an alpha channel."""

    @classmethod
    def of(cls, pixels: np.ndarray, megapixels: float = 1) -> Image:
        """From (rows, columns, 3 or 4) uint8."""
        frame = Frame.fitting((pixels.shape[1], pixels.shape[0]), megapixels)
        if pixels.shape[2] == 3:
            source, opaque = np.require(pixels, requirements=["C", "W"]), np.ones(frame.shape, bool)
        else:
            source, opaque = _on_backdrop(pixels), resized(pixels[..., 3], frame.working) > 127
        return cls(resized(source, frame.working), opaque, source, pixels if pixels.shape[2] == 4 else None)

    @property
    def shape(self) -> tuple[int, int]:
        return self.rgb.shape[0], self.rgb.shape[1]

    @property
    def frame(self) -> Frame:
        return Frame((self.source.shape[1], self.source.shape[0]), (self.rgb.shape[1], self.rgb.shape[0]))

    @cached_property
    def gain(self) -> float:
        """How much brighter `exposed` is: 1 unless the image is dark."""
        return gain_for(self.source, self.opaque)

    @cached_property
    def _brightened(self) -> Image:
        source = cv2.convertScaleAbs(self.source, alpha=self.gain)
        return Image(resized(source, self.frame.working), self.opaque, source)

    @property
    def exposed(self) -> Image:
        """The image at a usual brightness, for which the networks were trained and the thresholds set."""
        return self if self.gain == 1 else self._brightened

    @cached_property
    def grey(self) -> np.ndarray:
        """(rows, columns) uint8."""
        return cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)

    @cached_property
    def opponent(self) -> np.ndarray:
        """(rows, columns, 3) float32: brightness, red-green and yellow-blue, an orthonormal turn of RGB."""
        return cv2.transform(self.rgb.astype(np.float32), OPPONENT)


OPPONENT = (np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)


def resized(array: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """An image or map at (width, height): averaged when it shrinks, interpolated when it grows."""
    if array.shape[1::-1] == size:
        return array
    return cv2.resize(array, size, interpolation=cv2.INTER_AREA if size[0] < array.shape[1] else cv2.INTER_LINEAR)


def _on_backdrop(rgba: np.ndarray) -> np.ndarray:
    """The image over white, or over black if it is itself nearly white, so that its silhouette shows."""
    rgb, alpha = np.ascontiguousarray(rgba[..., :3]), np.ascontiguousarray(rgba[..., 3])
    backdrop = np.full_like(rgb, 0 if min(cv2.mean(rgb, (alpha > 127).view(np.uint8))[:3]) > 215 else 255)
    cover = alpha.astype(np.float32) / 255
    return cv2.blendLinear(rgb, backdrop, cover, 1 - cover)
