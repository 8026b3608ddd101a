"""OpenRaster, for GIMP and Krita: a layer for each surface, with its hidden part filled."""

from __future__ import annotations

import io
import zipfile
from xml.etree.ElementTree import Element, SubElement

import cv2
import numpy as np

from imparse.document.units import Frame
from imparse.errors import InputError
from imparse.image import resized
from imparse.pipeline.view import View
from imparse.stages.layers.cutouts import cutouts, visible_surfaces

from .layers_svg import surface_name
from .svg import encoded

_MOST_PIXELS = 2 * 10**8  # over all layers; beyond it each is cropped to its surface, so that an editor can still open the file


def layers_ora(view: View) -> bytes:
    """The layers are at the image's full size and, stacked, give it back exactly."""
    surfaces = view.document.layers.surfaces if view.document.layers else []
    if not surfaces:
        raise InputError("there are no surfaces to export")
    source, visible = view.image.source, visible_surfaces(view.region_labels(full=True), surfaces)
    merged, cropped = np.zeros((*visible.shape, 4), np.uint8), len(surfaces) * visible.size > _MOST_PIXELS
    image = Element("image", version="0.0.5", w=str(visible.shape[1]), h=str(visible.shape[0]))
    stack, files = SubElement(image, "stack"), {}
    for surface, window, rgba in cutouts(source, visible, surfaces):
        np.copyto(merged[window], rgba, where=rgba[..., 3:] > 0)
        path, (y, x) = f"data/surface-{surface.id}.png", (axis.start * cropped for axis in window)
        stack.insert(0, Element("layer", name=surface_name(surface), src=path, x=str(x), y=str(y)))
        if not cropped:
            rgba, part = np.zeros_like(merged), rgba
            rgba[window] = part
        files[path] = _png(rgba)
    thumbnail = resized(merged, _thumbnail_size(view.frame))
    return _zipped(
        {"mimetype": b"image/openraster", "stack.xml": encoded(image)}
        | files
        | {"mergedimage.png": _png(merged), "Thumbnails/thumbnail.png": _png(thumbnail)}
    )


def _thumbnail_size(frame: Frame) -> tuple[int, int]:
    shrink = min(256 / max(frame.full), 1)
    return max(round(frame.full[0] * shrink), 1), max(round(frame.full[1] * shrink), 1)


def _png(rgba: np.ndarray) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGRA))[1].tobytes()


def _zipped(files: dict[str, bytes]) -> bytes:
    """Stored, as the format requires of `mimetype`, and undated, so that the bytes repeat."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()
