"""The files of a result folder beside the document: which there are, what each shows, and how it is made."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import cv2
import numpy as np

from imparse.document.model import Document
from imparse.errors import InputError
from imparse.pipeline.table import PARSE
from imparse.pipeline.view import View


@dataclass(frozen=True)
class Product:
    """A file. If its name ends in a slash, it is several, and its maker gives them by their paths."""

    shows: tuple[str, ...]
    """The stages that it is made from, the one that it cannot do without first."""
    maker: str | Callable[[View], Any]
    """A function of the view that gives an array or a file's bytes, or its name, so that it is imported only when needed."""
    applies: Callable[[Document], Any] = lambda document: True
    any_stage: bool = False
    """Whether any one of `shows` will do."""
    gathered: bool = False
    """Whether one file holds all the images of an output folder. The maker then gives this image's share."""
    over_image: bool = True
    """Whether it shows the image's own pixels."""
    is_result: bool = False
    """Whether it is what its command is run for, so that --no-pictures keeps it."""
    alone: bool = False
    """Whether a synthesis stands in for them; such a file is made again once the image is back."""

    @property
    def needs(self) -> tuple[str, ...]:
        """The stages of which one must have run."""
        return self.shows if self.any_stage else self.shows[:1]

    @property
    def reads_maps(self) -> bool:
        return "depth" in self.shows and self.over_image

    def key(self, document: Document) -> str:
        """Changes whenever the file would."""
        keys = [document.recipes[stage].key for stage in self.shows if stage in document.recipes]
        return " ".join([*keys, "alone"] if self.alone else keys)

    def make(self, view: View, **choices: Any) -> Any:
        if callable(self.maker):
            return self.maker(view)
        module, _, function = self.maker.rpartition(".")
        maker = getattr(import_module(f"imparse.{module}"), function)
        return maker(view, **choices) if choices else view.once(maker)


def _traced(document: Document) -> Any:
    return document.partition and document.partition.trace


PICTURES = {
    "sketch-synthesis.png": Product(("sketch",), "render.sketch_synthesis.draw_sketch_synthesis", over_image=False),
    "sketch.png": Product(("sketch",), "render.sketch.draw_sketch"),
    "regions.png": Product(("regions",), "render.regions.draw_regions"),
    "regions-alternatives.png": Product(
        ("regions",), "render.regions.draw_alternatives", lambda d: d.partition and d.partition.alternatives
    ),
    "regions-trace.gif": Product(("regions",), "render.trace.animate_chain", _traced),
    "regions-energy.png": Product(("regions",), "render.trace.plot_energy", _traced),
    "objects.png": Product(("objects",), "render.objects.draw_objects"),
    "curves.png": Product(("curves",), "render.curves.draw_curves"),
    "things.png": Product(("things",), "render.things.draw_things"),
    "things-alternatives.png": Product(
        ("things",), "render.things.draw_thing_alternatives", lambda d: d.scene and d.scene.alternatives
    ),
    "layers.png": Product(("layers",), "render.layers.draw_layers"),
    "layers-alternatives.png": Product(
        ("layers",), "render.layers.draw_layer_alternatives", lambda d: d.layers and d.layers.alternatives
    ),
    "depth.png": Product(("depth",), "render.depth.draw_depth"),
    "synthesis.png": Product(("regions", "objects", "curves"), "render.synthesis.draw_synthesis", over_image=False),
    "texture-sample.png": Product(("texture",), "render.texture.draw_texture_sample", over_image=False, is_result=True),
    "texture.png": Product(("texture",), "render.texture.draw_texture"),
    "scales.png": Product(("scales",), "render.scales.draw_scales"),
    "restored.png": Product(("restore",), "render.restore.draw_restored", is_result=True),
    "restore.png": Product(("restore",), "render.restore.draw_restore"),
}
OVERVIEW = {"parse.png": Product(PARSE, "render.overview.draw_overview", any_stage=True)}
EXPORTS = {
    "svg": {
        "sketch.svg": Product(("sketch",), "export.sketch_svg.sketch_svg"),
        "drawing.svg": Product(("scales",), "export.drawing_svg.drawing_svg"),
        "plot.svg": Product(("scales",), "export.drawing_svg.plot_svg", lambda d: d.scales and d.scales.paper),
        "curves.svg": Product(("curves",), "export.curves_svg.curves_svg"),
        "layers.svg": Product(("layers",), "export.layers_svg.layers_svg"),
    },
    "ora": {"layers.ora": Product(("layers",), "export.ora.layers_ora")},
    "png": {
        "layers/": Product(("layers",), "export.png.layer_files"),
        "subject.png": Product(("layers",), "export.png.subject_file"),
    },
    "ply": {"scene.ply": Product(("depth",), "export.ply.scene_ply")},
    "coco": {
        "coco.json": Product(
            ("regions", "objects", "curves", "things", "layers"), "export.coco.share", any_stage=True, gathered=True
        )
    },
    "csv": {
        "curves.csv": Product(("curves",), "export.table.share", gathered=True),
        "images.csv": Product(("curves",), "export.image_table.share", gathered=True),
    },
    "graphml": {"parse.graphml": Product(PARSE, "export.graphml.parse_graphml", any_stage=True, over_image=False)},
    "html": {
        "parse.html": Product(PARSE, "export.viewer.parse_html", any_stage=True),
        "index.html": Product(PARSE, "export.gallery.share", any_stage=True, gathered=True),
    },
}


def available(products: dict[str, Product], document: Document, stages: Collection[str]) -> dict[str, Product]:
    """The products that can be made of these stages of the document."""
    return {name: product for name, product in products.items() if set(product.needs) & set(stages) and product.applies(document)}


def exports(document: Document, form: str) -> dict[str, Product]:
    products = available(EXPORTS[form], document, document.stages)
    if not products:
        stages = dict.fromkeys(stage for product in EXPORTS[form].values() for stage in product.needs)
        raise InputError(f"nothing to export as {form}: run {' or '.join(f'`imparse {stage}`' for stage in stages)} first")
    return products


def is_outdated(key: str, document: Document) -> bool:
    """Whether a file with this `Product.key` shows a result that the document no longer has."""
    return not set(key.split()) <= {recipe.key for recipe in document.recipes.values()}


def outdated_shares(old: Document | None, new: Document) -> list[str]:
    """The gathered files in which the old document's share would not hold for the new one. None is one that cannot be read."""
    gathered = {name: product for form in EXPORTS.values() for name, product in form.items() if product.gathered}
    return [name for name, product in gathered.items() if old is None or is_outdated(product.key(old), new)]


def rasters(document: Document) -> dict[str, Product]:
    """The files of `data/`, and the pictures that are results."""
    products = {
        "data/regions.png": Product(("regions",), lambda view: view.region_labels(full=True).astype(np.uint16)),
        "data/things.png": Product(("things",), lambda view: view.thing_labels(full=True).astype(np.uint16)),
        "data/surfaces.png": Product(("layers",), lambda view: view.surface_labels(full=True).astype(np.uint16)),
    }
    products |= {name: product for name, product in PICTURES.items() if product.is_result}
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
