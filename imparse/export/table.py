"""One table of the curves and groups of many images."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from imparse.document.curves import Curves
from imparse.pipeline.view import View

from .results import result_of

_CURVE = ("id", "group", "parent", "length", "mean_width", "tortuosity", "contrast", "salience")
_GROUP = ("id", "length", "spacing", "direction", "root")
COLUMNS = ("image", "page", "kind", *_CURVE, "curves", "branch_points", "root", "spacing", "direction", "result")
Rows = list[dict[str, Any]]


def share(view: View) -> Rows:
    """Lengths are in pixels of the full-size image."""
    assert view.document.curves
    source = {"image": _as_text(view.document.image.shared_name), "page": view.document.image.page}
    return [source | row for row in _rows(view.document.curves)]


def split(table: bytes) -> dict[str, Rows]:
    shares: dict[str, Rows] = {}
    for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig"), newline="")):
        result = row.get("result") or result_of(row["image"], int(row["page"]))
        shares.setdefault(result.removeprefix("./"), []).append(row)
    return shares


def join(shares: Iterable[tuple[str, Rows]]) -> Iterator[bytes]:
    """The byte-order mark tells spreadsheets that the table is UTF-8."""
    yield codecs.BOM_UTF8 + _encoded([dict(zip(COLUMNS, COLUMNS, strict=True))])
    for result, rows in shares:
        yield _encoded(row | {"result": _as_text(result)} for row in rows)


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
    csv.DictWriter(text, COLUMNS, extrasaction="ignore").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")
