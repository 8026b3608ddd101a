"""Writing a result, its pictures and its exports into a folder."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial
from pathlib import Path

from imparse.document.codec import encode
from imparse.document.model import Document
from imparse.pipeline.running import StoredMaps, restore_maps
from imparse.pipeline.view import Maps, View
from imparse.runtime.files import owner_of
from imparse.runtime.parallel import side_by_side

from .earlier import would_lose
from .folder import DOCUMENT, Folder, kept_note
from .products import OVERVIEW, PICTURES, Product, available, file_bytes, is_outdated, raster_from, rasters


def stored_maps(folders: Collection[Folder], document: Document) -> Maps | None:
    """The document's dense maps, from the first folder that has them all."""
    names, key = document.depth.maps if document.depth else [], document.recipes["depth"].key
    for folder in folders:
        files = {name: data for name in names if (data := folder.read(f"data/{name}", key))}
        if len(files) == len(names):
            return {name: raster_from(data) for name, data in files.items()}
    return None


def _files(view: View, products: dict[str, Product], stored: StoredMaps | None) -> dict[str, tuple[str, bytes]]:
    """The files by their paths in the result folder, each with its key. A product may make several."""

    def encoded(name: str, product: Product) -> dict[str, tuple[str, bytes]]:
        content = product.make(view)
        several = content if isinstance(content, dict) else {name: content}
        return {path: (product.key(view.document), file_bytes(path, data)) for path, data in several.items()}

    if any(product.reads_maps for product in products.values()):
        restore_maps(view, stored)
    return {
        path: file
        for files in side_by_side([partial(encoded, *item) for item in products.items()])
        for path, file in files.items()
    }


def _owner(document: Document, folder: Folder) -> str:
    return owner_of(document.image.path, document.image.sha256 if document.image.data else None, folder.path)


def save_result(
    view: View, folder: Folder, pictured: Collection[str], overview: bool, force: bool, stored: StoredMaps | None = None
) -> list[str]:
    """Write the document, its rasters and the pictures of some stages, into a folder that the caller has locked.

    What is already right stays. Outdated pictures go; a document that would be lost, and outdated exports, are kept.
    Returns what the user should know of that.
    """
    document = view.document
    possible = available(OVERVIEW | PICTURES, document, document.stages) | rasters(document)
    wanted = available((OVERVIEW if overview else {}) | PICTURES, document, pictured) | rasters(document)
    missing = {name: product for name, product in wanted.items() if force or not folder.holds(name, product.key(document))}
    files = _files(view, missing, stored) | {DOCUMENT: ("", encode(document, folder.path))}

    data = [name for name in folder.keys if name.startswith("data/")]
    drawn = [name for name in folder.keys if name in OVERVIEW | PICTURES or name in data]
    stale = [
        name
        for name in drawn
        if name not in files and (name not in possible or folder.keys[name] != possible[name].key(document))
    ]
    exports = [
        name for name, key in folder.keys.items() if name not in drawn and name not in files and is_outdated(key, document)
    ]
    edited = [name for name in exports if folder.is_edited(name)]
    exports = [name for name in exports if name not in edited]
    old = folder.read(DOCUMENT)
    lost = [DOCUMENT, *data] if old and would_lose(old, files[DOCUMENT][1], folder.is_edited(DOCUMENT)) else []

    kept = folder.update(files, _owner(document, folder), stale + exports, force, keep=lost + exports)
    notes = [kept_note(kept, "the earlier result" if lost else "what was replaced")] if kept else []
    if edited and lost:
        notes.append(f"{', '.join(edited)} in {folder.path}: out of date, but edited by you, so left in place")
    return notes


def save_products(
    view: View, path: Path, products: dict[str, Product], force: bool, stored: StoredMaps | None = None
) -> tuple[list[str], list[str]]:
    """Write pictures or exports. Returns the files' names, and what the user should know."""
    files = _files(view, products, stored)
    with Folder.locked(path) as folder:
        several = tuple(name for name in products if name.endswith("/"))
        stale = [name for name in folder.keys if name.startswith(several) and name not in files]
        kept = folder.update(files, _owner(view.document, folder), stale, force)
    return list(files), [kept_note(kept, "what you had edited")] if kept else []
