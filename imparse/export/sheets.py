"""What the CSV tables share: rows that name their image, and the way between a table's bytes and its rows by result folder."""

from __future__ import annotations

import codecs
import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from imparse.pipeline.view import View

from .results import result_of

Row = dict[str, Any]
Rows = list[Row]


def source_of(view: View) -> Row:
    """The cells that say which image a row is of, and in which unit its lengths are."""
    assert view.document.curves
    image = view.document.image
    return {"image": _as_text(image.shared_name), "page": image.page, "unit": view.document.curves.unit}


def split(table: bytes) -> dict[str, Rows]:
    shares: dict[str, Rows] = {}
    for row in csv.DictReader(io.StringIO(table.decode("utf-8-sig"), newline="")):
        result = row.get("result") or result_of(row["image"], int(row["page"]))
        shares.setdefault(result.removeprefix("./"), []).append(row)
    return shares


def join(columns: Sequence[str], shares: Iterable[tuple[str, Rows]]) -> Iterator[bytes]:
    """The byte-order mark tells spreadsheets that the table is UTF-8."""
    yield codecs.BOM_UTF8 + _encoded(columns, [dict(zip(columns, columns, strict=True))])
    for result, rows in shares:
        yield _encoded(columns, (row | {"result": _as_text(result)} for row in rows))


def _as_text(path: str) -> str:
    """The same path, written so that a spreadsheet cannot take it for a formula."""
    return f"./{path}" if path.startswith(("=", "+", "-", "@", " ", "\t", "\r", "\n")) and path != "-" else path


def _encoded(columns: Sequence[str], rows: Iterable[Row]) -> bytes:
    text = io.StringIO()
    csv.DictWriter(text, columns, extrasaction="ignore").writerows(rows)
    return text.getvalue().encode(errors="backslashreplace")
