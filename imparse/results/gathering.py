"""Exports that gather a folder's images in one file. A run replaces its own images' shares, and keeps the rest."""

from __future__ import annotations

import mmap
import os
import pickle
import tempfile
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from imparse.errors import InputError

from .folder import Folder, kept_note

FORMATS = {"coco.json": "coco", "curves.csv": "table", "images.csv": "image_table", "index.html": "gallery"}
"""Each file's module in `export/`, whose `split` and `join` lead between its bytes and the shares by result folder."""


class Gathering:
    """Shares wait on disk, so that memory does not grow with their number."""

    def __init__(self) -> None:
        self.root: Path | None = None
        self._places: dict[str, dict[Path, int | None]] = {}
        self._spool: Any = None

    def add(self, folder: Path, shares: dict[str, Any], root: Path) -> None:
        """A result folder's shares by file; None takes its share out. The files go to the one root that holds them all."""
        self.root = Path(os.path.commonpath([os.path.abspath(self.root or root), os.path.abspath(root)]))
        self._spool = self._spool or tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the run)
        for name, share in shares.items():
            self._places.setdefault(name, {})[Path(os.path.abspath(folder))] = None if share is None else self._spool.tell()
            pickle.dump(share, self._spool)

    def save(self, force: bool) -> Iterator[str]:
        """Write the files, and yield what the user should know."""
        for name, places in self._places.items():
            assert self.root
            adding = any(place is not None for place in places.values())
            if adding or name in Folder(self.root).keys:
                with Folder.locked(self.root) as folder:
                    yield from self._update(folder, name, adding, force)

    def written(self) -> Path | None:
        """The first file that got a share."""
        names = [name for name, places in self._places.items() if any(place is not None for place in places.values())]
        path = self.root / names[0] if self.root and names else None
        return path.relative_to(Path.cwd()) if path and path.is_relative_to(Path.cwd()) else path

    def _update(self, folder: Folder, name: str, adding: bool, force: bool) -> Iterator[str]:
        form = import_module(f"imparse.export.{FORMATS[name]}")
        places = {Path(os.path.relpath(path, folder.path)).as_posix(): place for path, place in self._places[name].items()}
        old = _shares_in(folder, name, form)
        outdated = [result for result, place in places.items() if place is None and result in old]
        if not adding and (not outdated or folder.is_edited(name)):
            yield from [f"{folder.path / name} is out of date, but you have edited it, so it stays"] if outdated else []
            return
        results = [result for result in dict.fromkeys([*old, *places]) if places.get(result, 0) is not None]
        with tempfile.TemporaryFile() as whole:
            whole.writelines(
                form.join((result, self._share(places[result]) if result in places else old[result]) for result in results)
            )
            whole.flush()
            with mmap.mmap(whole.fileno(), 0, access=mmap.ACCESS_READ) as content:
                kept = folder.update({name: ("", content)}, force=force, keep=[name] if outdated else [])  # type: ignore[dict-item]
        if kept:
            yield kept_note(
                kept, f"{name} (export again to bring {len(outdated)} changed results back into it)" if outdated else name
            )

    def _share(self, place: int | None) -> Any:
        self._spool.seek(place)
        return pickle.load(self._spool)


def _shares_in(folder: Folder, name: str, form: Any) -> dict[str, Any]:
    if name not in folder.keys or not (folder.path / name).is_file():
        return {}
    try:
        return form.split((folder.path / name).read_bytes())
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder.path / name} has been edited, and can no longer be updated; move it away") from None
