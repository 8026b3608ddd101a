"""The files of a result folder beside the document: which there are, what each shows, and how it is made."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import cv2
import numpy as np

from .document.model import Document
from .errors import InputError
from .settings import STAGES
from .view import View


@dataclass(frozen=True)
class Product:
    shows: tuple[str, ...]
    """The stages that it is made from, the one that it cannot do without first."""
    maker: str | Callable[[View], Any]
    """A function of the view that gives an array or a file's bytes, or its name, so that it is imported only when needed."""
    applies: Callable[[Document], Any] = lambda document: True
    over_image: bool = True
    """False if a synthesis stands in for the image; such a file is made again once the image is back."""

    def key(self, document: Document) -> str:
        """Changes whenever the file would."""
        keys = [document.recipes[stage].key for stage in self.shows if stage in document.recipes]
        return " ".join(keys if self.over_image else [*keys, "alone"])

    def make(self, view: View) -> Any:
        if callable(self.maker):
            return self.maker(view)
        module, _, function = self.maker.rpartition(".")
        return view.once(getattr(import_module(f"imparse.{module}"), function))


def _traced(document: Document) -> Any:
    return document.partition and document.partition.trace


PICTURES = {
    "sketch-synthesis.png": Product(("sketch",), "render.sketch_synthesis.draw_sketch_synthesis"),
    "sketch.png": Product(("sketch",), "render.sketch.draw_sketch"),
    "regions.png": Product(("regions",), "render.regions.draw_regions"),
    "regions-alternatives.png": Product(
        ("regions",), "render.regions.draw_alternatives", lambda d: d.partition and d.partition.alternatives
    ),
    "regions-trace.gif": Product(("regions",), "render.trace.animate_chain", _traced),
    "regions-energy.png": Product(("regions",), "render.trace.plot_energy", _traced),
    "objects.png": Product(("objects",), "render.objects.draw_objects"),
    "curves.png": Product(("curves",), "render.curves.draw_curves"),
    "layers.png": Product(("layers",), "render.layers.draw_layers"),
    "layers-alternatives.png": Product(
        ("layers",), "render.layers.draw_layer_alternatives", lambda d: d.layers and d.layers.alternatives
    ),
    "depth.png": Product(("depth",), "render.depth.draw_depth"),
    "synthesis.png": Product(("regions", "objects", "curves"), "render.synthesis.draw_synthesis"),
}
OVERVIEW = {"parse.png": Product(STAGES, "render.overview.draw_overview")}
EXPORTS = {
    "svg": {
        "sketch.svg": Product(("sketch",), "export.sketch_svg.sketch_svg"),
        "curves.svg": Product(("curves",), "export.curves_svg.curves_svg"),
        "layers.svg": Product(("layers",), "export.layers_svg.layers_svg"),
    },
    "ora": {"layers.ora": Product(("layers",), "export.ora.layers_ora")},
    "ply": {"scene.ply": Product(("depth",), "export.ply.scene_ply")},
    "graphml": {"parse.graphml": Product(STAGES, "export.graphml.parse_graphml")},
    "html": {"parse.html": Product(STAGES, "export.viewer.parse_html")},
}


def available(products: dict[str, Product], document: Document, stages: Collection[str]) -> dict[str, Product]:
    """The products that can be made of these stages of the document."""
    return {name: p for name, p in products.items() if (p.shows == STAGES or p.shows[0] in stages) and p.applies(document)}


def exports(document: Document, form: str) -> dict[str, Product]:
    products = available(EXPORTS[form], document, document.stages)
    if not products:
        commands = " or ".join(f"`imparse {product.shows[0]}`" for product in EXPORTS[form].values())
        raise InputError(f"nothing to export as {form}: run {commands} first")
    return products


def rasters(document: Document) -> dict[str, Product]:
    """The files of `data/`."""
    products = {
        "data/regions.png": Product(("regions",), lambda view: view.region_labels(full=True).astype(np.uint16)),
        "data/surfaces.png": Product(("layers",), lambda view: view.surface_labels(full=True).astype(np.uint16)),
    }
    for name in document.depth.maps if document.depth else []:
        products[f"data/{name}"] = Product(("depth",), partial(lambda name, view: view.maps[name], name))
    return available(products, document, document.stages)


def _swapped(array: np.ndarray) -> np.ndarray:
    """Between RGB and OpenCV's BGR."""
    return array if array.ndim == 2 else cv2.cvtColor(array, cv2.COLOR_RGB2BGR if array.shape[2] == 3 else cv2.COLOR_RGBA2BGRA)


def file_bytes(name: str, content: np.ndarray | bytes) -> bytes:
    return content if isinstance(content, bytes) else cv2.imencode(name, _swapped(content))[1].tobytes()


def raster_from(data: bytes) -> np.ndarray:
    return _swapped(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
