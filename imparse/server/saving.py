"""Writing a corrected result back, with its hints as a file, and keeping the exports around it true."""

from __future__ import annotations

import logging
from pathlib import Path

import msgspec

from imparse.document.model import Document
from imparse.export import gallery
from imparse.results.folder import DOCUMENT, Folder
from imparse.results.gathering import FORMATS, Gathering
from imparse.results.products import PICTURES, outdated_shares
from imparse.results.result import Result, view_of

HINTS = "hints.json"


def save_corrected(result: Result, before: Document, path: Path) -> None:
    """A folder gets pictures unless it had a result without them, and a page if it had one."""
    had = Folder(path).keys
    result.save(path, pictures=DOCUMENT not in had or bool(had.keys() & PICTURES))
    hints = msgspec.json.format(msgspec.json.encode({"hints": result.document.hints or []})) + b"\n"
    with Folder.locked(path) as folder:
        folder.update({HINTS: ("", hints)}, force=True)
    has_page = "parse.html" in had and not Folder(path).is_edited("parse.html")
    if has_page:
        result.export("html", path)
    for root in (path.resolve(), *path.resolve().parents):
        if gathered := Folder(root).keys.keys() & FORMATS:
            shares: dict[str, gallery.Card | None] = dict.fromkeys(outdated_shares(before, result.document))
            if has_page and "index.html" in gathered and not Folder(root).is_edited("index.html"):
                shares["index.html"] = gallery.share(view_of(result))
            _gather(path.resolve(), shares, root)
            break


def _gather(path: Path, shares: dict[str, gallery.Card | None], root: Path) -> None:
    gathering = Gathering()
    gathering.add(path, shares, root)
    for note in gathering.save(force=False):
        logging.getLogger("imparse").info("%s", note)
