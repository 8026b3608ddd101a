"""Exports that gather all of a run's documents in one file: COCO, CSV and the gallery."""

from __future__ import annotations

import mmap
import os
import pickle
import tempfile
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from imparse.batch.folder import Folder
from imparse.errors import InputError
from imparse.files import relative_to
from imparse.view import View

from . import coco, table, viewer

FILES = {"coco": "coco.json", "csv": "curves.csv", "html": "index.html"}


class Share(NamedTuple):
    """One document's part, made by its worker."""

    folder: Path
    """Its result folder."""
    content: Any


def share_of(view: View, form: str, folder: Path, summary: str) -> Share | None:
    document = view.document
    if form == "csv":
        if document.curves is None:
            raise InputError("nothing to export as csv: run `imparse curves` first")
        return Share(folder, list(table.curves_csv([document]))[1])
    if form == "coco":
        if not {"regions", "objects", "curves"} & set(document.stages):
            raise InputError("nothing to export as coco: run `imparse parse`, `regions`, `objects` or `curves` first")
        image = document.image
        record = {"file_name": image.path, "width": image.width, "height": image.height} | (
            {"page": image.page} if image.page > 1 else {}
        )
        return Share(folder, (record, coco.annotate(view)))
    return Share(folder, (summary, viewer.thumbnail(view))) if form == "html" else None


class Collection:
    """Shares wait on disk, so that memory does not grow with their number."""

    def __init__(self, form: str) -> None:
        self.form, self.count = form, 0
        self.root: Path | None = None
        self.spool = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the run)

    def add(self, share: Share, root: Path) -> None:
        """`root` is the output folder that the share's own lies in. The file goes to the one that holds them all."""
        self.root = Path(os.path.commonpath([os.path.abspath(self.root or root), os.path.abspath(root)]))
        self.count += 1
        pickle.dump(share, self.spool)

    def _pieces(self, root: Path) -> Iterator[bytes]:
        self.spool.seek(0)
        shares = (pickle.load(self.spool) for _ in range(self.count))
        if self.form == "csv":
            return chain(table.curves_csv([]), (share.content for share in shares))
        if self.form == "coco":
            return coco.coco_file(
                (record | {"file_name": relative_to(record["file_name"], root)}, items) for _, (record, items) in shares
            )
        return viewer.gallery(
            (Path(os.path.relpath(folder, root)).as_posix(), text, picture) for folder, (text, picture) in shares
        )

    def save(self, force: bool) -> Path | None:
        """Write the file, if any document had a share in it."""
        if self.root is None:
            return None
        with tempfile.TemporaryFile() as whole:
            whole.writelines(self._pieces(self.root))
            whole.flush()
            with mmap.mmap(whole.fileno(), 0, access=mmap.ACCESS_READ) as content:
                Folder(self.root).update({FILES[self.form]: ("", content)}, force=force)  # type: ignore[dict-item]
        path = self.root / FILES[self.form]
        return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
