"""What the SVG exports share. Trees are built with ElementTree, which keeps users' text as text."""

from __future__ import annotations

from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from imparse.document.model import Source


def drawing(image: Source) -> Element:
    """An empty drawing in the document's own coordinates, which lies exactly over the image."""
    spaces = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:inkscape": "http://www.inkscape.org/namespaces/inkscape"}
    return Element(
        "svg", spaces, width=str(image.width), height=str(image.height), viewBox=f"-0.5 -0.5 {image.width} {image.height}"
    )


def layer(parent: Element, identifier: str, label: str) -> Element:
    """A group that Inkscape shows as a named layer. Later layers lie on top."""
    return SubElement(parent, "g", {"id": identifier, "inkscape:groupmode": "layer", "inkscape:label": label})


def path_data(paths: Iterable[np.ndarray], closed: bool = False) -> str:
    return "".join("M" + " ".join(f"{x:g},{y:g}" for x, y in path.round(2).tolist()) + "Z" * closed for path in paths)


def hex_colour(rgb: Iterable[float]) -> str:
    return "#" + "".join(f"{min(max(round(value), 0), 255):02x}" for value in rgb)


def encoded(root: Element) -> bytes:
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True)
