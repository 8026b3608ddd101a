"""The length of a pixel, where a TIFF's writer has measured it: ImageJ's and OME's calibrations.

A plain resolution tag does not count. It says how large to print, and most programs write 72 dpi there.
"""

from __future__ import annotations

import io
import math
import re
from typing import TYPE_CHECKING
from xml.etree import ElementTree

from imparse.document.lengths import millimetres

if TYPE_CHECKING:
    from tifffile import TiffFile

_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_NOMINAL = (25.4 / 72, 25.4 / 96)  # ImageJ carries a screen's resolution along as a calibration in inches
_SQUARE = 0.005  # sides that differ by less are equal but for rounding
_Sides = tuple[float, float]


def read_pixel_size(data: bytes, page: int) -> tuple[float | None, list[str]]:
    """In millimetres, or None; and why a calibration that the file has could not be used."""
    if not data.startswith(_TIFF):
        return None, []
    from tifffile import TiffFile

    try:
        with TiffFile(io.BytesIO(data)) as tiff:
            sides = _ome_sides(tiff, page) if tiff.is_ome else _imagej_sides(tiff)
    except (ValueError, LookupError, ArithmeticError, ElementTree.ParseError) as error:
        return None, [f"the file's calibration cannot be used ({error}), so curves are measured in pixels; give --pixel-size"]
    if sides is None:
        return None, []
    if not math.isclose(*sides, rel_tol=_SQUARE):
        return None, [f"the file's pixels are not square ({sides[0]:g} by {sides[1]:g} mm), so curves are measured in pixels"]
    return sides[0], []


def _imagej_sides(tiff: TiffFile) -> _Sides | None:
    """The resolution tags count pixels in the unit that ImageJ's description names."""
    description = tiff.imagej_metadata or {}
    unit = _unescaped(description.get("unit", "pixel"))
    if unit.casefold() in ("", "pixel", "pixels", "px"):
        return None
    across, down = tiff.pages.first.resolution
    sides = millimetres(1 / across, unit), millimetres(1 / down, _unescaped(description.get("yunit", unit)))
    nominal = unit.startswith("in") and any(math.isclose(sides[0], size, rel_tol=_SQUARE) for size in _NOMINAL)
    return None if nominal else sides


def _unescaped(unit: object) -> str:
    """ImageJ writes what is not ASCII as Java does."""
    return re.sub(r"\\u([0-9a-fA-F]{4})", lambda match: chr(int(match[1], 16)), str(unit))


def _ome_sides(tiff: TiffFile, page: int) -> _Sides | None:
    """A file may hold several images, each with its own calibration and its own pages."""
    images = ElementTree.fromstring(tiff.ome_metadata or "").findall("{*}Image/{*}Pixels")
    owners = (i for i, series in enumerate(tiff.series) if any(plane and plane.index == page - 1 for plane in series))
    pixels = images[next(owners, 0) if len(images) > 1 else 0].attrib if images else {}
    if "PhysicalSizeX" not in pixels or pixels.get("PhysicalSizeXUnit") == "pixel":
        return None
    across, down = (
        millimetres(float(pixels[f"PhysicalSize{axis}"]), pixels.get(f"PhysicalSize{axis}Unit", "um"))
        for axis in ("X", "Y" if "PhysicalSizeY" in pixels else "X")
    )
    return across, down
