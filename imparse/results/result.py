"""A result as the Python interface gives it, and `load` for a saved one."""

from __future__ import annotations

import logging
import os
from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import msgspec
import numpy as np

from imparse.document.codec import as_builtins, decode, encode
from imparse.document.model import Document
from imparse.errors import InputError, SettingsError
from imparse.pipeline.context import Measurements
from imparse.pipeline.running import StoredMaps, open_view, restore_maps
from imparse.pipeline.view import View
from imparse.runtime.files import read_file

from .folder import DOCUMENT, Folder
from .products import EXPORTS, OVERVIEW, PICTURES, available, exports
from .saving import save_products, save_result, stored_maps

if TYPE_CHECKING:
    import networkx

PathLike: TypeAlias = str | os.PathLike[str]


class Result:
    """A parsed image. The document's parts, such as `sketch` and `regions`, are its attributes; one that did not run is None."""

    def __init__(self, view: View, stored: StoredMaps | None = None, measured: Measurements | None = None) -> None:
        self._view, self._stored, self._measured = view, stored, measured
        self.document: Document = view.document

    def __getattr__(self, name: str) -> Any:
        if name not in Document.__struct_fields__:
            raise AttributeError(f"a result has no attribute {name!r}")
        return getattr(self.document, name)

    def __reduce__(self) -> tuple[Any, ...]:
        """The image is read again when it is needed, so only the document and its maps travel."""
        return _unpickled, (encode(self.document), self._view.maps, self._stored)

    def __repr__(self) -> str:
        return f"<imparse.Result of {self.document.image.path}: {', '.join(self.document.stages)}>"

    @cached_property
    def graph(self) -> networkx.DiGraph:
        """The parse graph."""
        import networkx

        return networkx.node_link_graph(as_builtins(self.document.graph), edges="edges")

    @cached_property
    def region_labels(self) -> np.ndarray | None:
        """The id of each pixel's region, at full size; 0 is transparent."""
        return None if self.document.regions is None else self._view.region_labels(full=True).copy()

    @cached_property
    def thing_labels(self) -> np.ndarray | None:
        """The id of the thing or stuff at each pixel, at full size."""
        return None if self.document.things is None else self._view.thing_labels(full=True)

    @cached_property
    def surface_labels(self) -> np.ndarray | None:
        """The id of the surface seen at each pixel, at full size."""
        return None if self.document.layers is None else self._view.surface_labels(full=True)

    @property
    def maps(self) -> dict[str, np.ndarray]:
        """The depth stage's dense maps, such as "disparity", "nearness" and "normals", as they are stored in `data/`."""
        restore_maps(self._view, self._stored)
        return {Path(name).stem: values for name, values in self._view.maps.items()}

    def picture(self, name: str = "parse") -> np.ndarray:
        """A picture by its file's stem, as (rows, columns, 3) uint8 RGB."""
        products = {
            Path(file).stem: p
            for file, p in available(OVERVIEW | PICTURES, self.document, self.document.stages).items()
            if file.endswith(".png")
        }
        if name not in products:
            raise SettingsError(f"this result has no picture '{name}'; choose from {', '.join(products)}")
        if products[name].reads_maps:
            restore_maps(self._view, self._stored)
        return products[name].make(self._view).copy()

    def to_json(self) -> str:
        return encode(self.document).decode()

    def save(self, folder: PathLike, pictures: bool = True, force: bool = False) -> None:
        """Write parse.json, `data/` and the pictures into this very folder."""
        stages = self.document.stages
        with Folder.locked(Path(folder)) as locked:
            _log(save_result(self._view, locked, stages if pictures else (), pictures and len(stages) > 1, force, self._stored))

    def export(self, form: str, folder: PathLike, force: bool = False) -> list[Path]:
        """Write the files of "svg", "ora", "png", "ply", "graphml" or "html" into a folder, and return their paths."""
        forms = [name for name, products in EXPORTS.items() if not all(product.gathered for product in products.values())]
        if form not in forms:
            raise SettingsError(f"cannot export one result as '{form}'; choose from {', '.join(forms)}")
        products = {name: product for name, product in exports(self.document, form).items() if not product.gathered}
        names, notes = save_products(self._view, Path(folder), products, force, self._stored)
        _log(notes)
        return [Path(folder, name) for name in names]


def _log(notes: list[str]) -> None:
    for note in notes:
        logging.getLogger("imparse").info("%s", note)


def _unpickled(document: bytes, maps: dict[str, np.ndarray], stored: StoredMaps | None) -> Result:
    view = open_view(decode(document))
    view.maps = maps
    return Result(view, stored)


def view_of(result: Result) -> View:
    """For imparse's own front ends; a view is no part of the public interface."""
    return result._view


def kept_by(result: Result) -> tuple[StoredMaps | None, Measurements | None]:
    """What spares work in carrying on from a result: where its maps lie, and what the networks saw if that was kept."""
    return result._stored, result._measured


def load(document: PathLike | bytes | Mapping[str, Any]) -> Result:
    """A saved result: a parse.json or its folder, or a document as JSON text or a dictionary."""
    if isinstance(document, Mapping):
        document = msgspec.json.encode(document)
    if isinstance(document, bytes) or (
        isinstance(document, str) and document.lstrip().startswith("{") and '"format"' in document
    ):
        return Result(open_view(decode(document if isinstance(document, bytes) else document.encode())))
    path = Path(document, DOCUMENT) if Path(document).is_dir() else Path(document)
    stored = partial(stored_maps, [Folder(path.parent)])
    try:
        return Result(open_view(decode(read_file(path), path.parent)), stored)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
