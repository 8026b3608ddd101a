"""Writing a result, its pictures and its exports into a folder."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from .batch.folder import DOCUMENT, Folder
from .document.codec import encode
from .document.model import Document
from .files import owner_of
from .parallel import side_by_side
from .products import OVERVIEW, PICTURES, Product, available, file_bytes, raster_from, rasters
from .view import Maps, View


def stored_maps(folders: Collection[Folder], document: Document) -> Maps | None:
    """The document's dense maps, from the first folder that has them all."""
    names, key = document.depth.maps if document.depth else [], document.recipes["depth"].key
    for folder in folders:
        files = {name: data for name in names if (data := folder.read(f"data/{name}", key))}
        if len(files) == len(names):
            return {name: raster_from(data) for name, data in files.items()}
    return None


def _made(view: View, products: dict[str, Product]) -> dict[str, tuple[str, bytes]]:
    def make(name: str) -> tuple[str, bytes]:
        return products[name].key(view.document), file_bytes(name, products[name].make(view))

    return dict(zip(products, side_by_side([partial(make, name) for name in products]), strict=True))


def _owner(document: Document, folder: Folder) -> str:
    return owner_of(document.image.path, document.image.sha256 if document.image.data else None, folder.path)


def save_result(view: View, folder: Folder, pictured: Collection[str], overview: bool, force: bool) -> None:
    """Write the document, its rasters and the pictures of some stages. What is already right stays; what is outdated goes."""
    document = view.document
    possible = available(OVERVIEW | PICTURES, document, document.stages) | rasters(document)
    wanted = available((OVERVIEW if overview else {}) | PICTURES, document, pictured) | rasters(document)
    files = _made(
        view, {name: product for name, product in wanted.items() if force or not folder.holds(name, product.key(document))}
    )
    ours = [name for name in folder.keys if name in OVERVIEW | PICTURES or (name.startswith("data/") and name.count("/") == 1)]
    stale = [
        name for name in ours if name not in files and (name not in possible or folder.keys[name] != possible[name].key(document))
    ]
    folder.update(files | {DOCUMENT: ("", encode(document, folder.path))}, _owner(document, folder), stale, force)


def save_products(view: View, folder: Folder, products: dict[str, Product], force: bool) -> None:
    folder.update(_made(view, products), _owner(view.document, folder), force=force)
