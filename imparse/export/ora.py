"""OpenRaster, for GIMP and Krita: named layers with soft edges, and their hidden parts filled."""

from __future__ import annotations

import io
import zipfile
from xml.etree.ElementTree import Element, SubElement

import cv2
import numpy as np

from imparse.document.units import Frame
from imparse.image import resized
from imparse.pipeline.view import View

from .cutting.layers import Stack
from .svg import encoded

_MOST_PIXELS = 2 * 10**8  # over all layers; beyond it each is cropped to its surface, so that an editor can still open the file


def layers_ora(view: View) -> bytes:
    """The layers are at the image's full size and, stacked, give it back to within rounding."""
    layers, (width, height) = Stack(view), view.frame.full
    cropped = len(layers) * width * height > _MOST_PIXELS
    image = Element("image", version="0.0.5", w=str(width), h=str(height))
    stack, files = SubElement(image, "stack"), {}
    for index, layer in enumerate(layers):
        path = f"data/layer-{len(layers) - index}.png"
        y, x = (axis.start * cropped for axis in layer.window)
        SubElement(stack, "layer", name=layer.name, src=path, x=str(x), y=str(y))
        files[path] = layer.png(None if cropped else (height, width))
    merged = view.image.source if view.image.rgba is None else view.image.rgba
    thumbnail = resized(merged, _thumbnail_size(view.frame))
    return _zipped(
        {"mimetype": b"image/openraster", "stack.xml": encoded(image)}
        | files
        | {"mergedimage.png": _png(merged), "Thumbnails/thumbnail.png": _png(thumbnail)}
    )


def _thumbnail_size(frame: Frame) -> tuple[int, int]:
    shrink = min(256 / max(frame.full), 1)
    return max(round(frame.full[0] * shrink), 1), max(round(frame.full[1] * shrink), 1)


def _png(pixels: np.ndarray) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(pixels, cv2.COLOR_RGBA2BGRA if pixels.shape[2] == 4 else cv2.COLOR_RGB2BGR))[
        1
    ].tobytes()


def _zipped(files: dict[str, bytes]) -> bytes:
    """Stored, as the format requires of `mimetype`, and undated, so that the bytes repeat."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()
