"""One table of the curves and groups of many images."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from imparse.document.curves import Curves
from imparse.document.model import Document

_CURVE = ("id", "group", "parent", "length", "mean_width", "tortuosity", "contrast", "salience")
_GROUP = ("id", "length", "spacing", "direction", "root")
COLUMNS = ("image", "page", "kind", *_CURVE, "curves", "branch_points", "root", "spacing", "direction")


def curves_csv(documents: Iterable[Document]) -> Iterator[bytes]:
    """The header, then each document's rows. Lengths are in pixels of the full-size image.

    The byte-order mark tells spreadsheets that the table is UTF-8.
    """
    yield codecs.BOM_UTF8 + _encoded([dict(zip(COLUMNS, COLUMNS, strict=True))])
    for document in documents:
        if document.curves is not None:
            source = {"image": _as_text(document.image.path), "page": document.image.page}
            yield _encoded(source | row for row in _rows(document.curves))


def _rows(curves: Curves) -> Iterator[dict[str, Any]]:
    for curve in curves.curves:
        yield {"kind": "curve"} | {name: getattr(curve, name) for name in _CURVE}
    for group in curves.groups:
        row = {"kind": group.kind, "curves": len(group.curves)} | {name: getattr(group, name) for name in _GROUP}
        if group.kind == "tree":
            row["branch_points"] = 0 if group.branch_points is None else len(group.branch_points)
        yield row


def _as_text(path: str) -> str:
    """The same path, written so that a spreadsheet cannot take it for a formula."""
    return f"./{path}" if path.startswith(("=", "+", "-", "@", " ", "\t", "\r", "\n")) and path != "-" else path


def _encoded(rows: Iterable[dict[str, Any]]) -> bytes:
    text = io.StringIO()
    csv.DictWriter(text, COLUMNS).writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")
