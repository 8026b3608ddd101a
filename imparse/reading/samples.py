"""What a decoder gives, before it is made upright 8-bit sRGB."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from PIL import Image

from imparse.document.checks import MOST_PIXELS
from imparse.errors import InputError


@dataclass
class Samples:
    values: np.ndarray | Image.Image
    """(rows, columns, 1 to 4) grey or RGB of any type, perhaps with alpha; or a picture that Pillow reads without loss."""
    orientation: int = 1
    """As in EXIF."""
    profile: bytes | None = None
    """ICC."""
    coding: tuple[int, int] | None = None
    """The primaries and the transfer curve, by their numbers in ITU-T H.273."""
    premultiplied: bool = False
    inverted: bool = False
    """Whether 0 is white."""
    missing: float | None = None
    """The value of pixels that have no data."""
    notes: list[str] = field(default_factory=list)


def check_size(width: int, height: int) -> None:
    if width * height > MOST_PIXELS:
        raise InputError(f"too large: {width} x {height} is over the limit of {MOST_PIXELS // 10**6} megapixels")
