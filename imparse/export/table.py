"""One table of the curves and groups of many images."""

from __future__ import annotations

from functools import partial

from imparse.document.curves import Curve, Curves, Group
from imparse.pipeline.view import View

from . import sheets
from .sheets import Row, Rows

COLUMNS = (
    *("image", "page", "kind", "id", "group", "parent", "length", "mean_width", "tortuosity", "contrast", "salience"),
    *("curves", "branch_points", "root", "spacing", "direction", "result"),
    *("unit", "max_width", "max_width_x", "max_width_y", "group_length"),
)
join = partial(sheets.join, COLUMNS)


def share(view: View) -> Rows:
    curves = view.document.curves
    assert curves
    rows = [_curve_row(curves, curve) for curve in curves.curves] + [_group_row(curves, group) for group in curves.groups]
    return [sheets.source_of(view) | row for row in rows]


def split(table: bytes) -> dict[str, Rows]:
    return {result: [_current(row) for row in rows] for result, rows in sheets.split(table).items()}


def widest_cells(curves: Curves, curve: Curve) -> Row:
    """The place is in pixels whatever the unit, so that it can be found in the image."""
    width, x, y = curve.widest()
    return {"max_width": curves.in_unit(width), "max_width_x": x, "max_width_y": y}


def _current(row: Row) -> Row:
    """A table without units is from a release that measured in pixels, and gave a group's total under `length`."""
    if "unit" in row:
        return row
    return row | {"unit": "px"} | ({} if row["kind"] == "curve" else {"length": "", "group_length": row["length"]})


def _curve_row(curves: Curves, curve: Curve) -> Row:
    row = {name: getattr(curve, name) for name in ("id", "group", "parent", "tortuosity", "contrast", "salience")}
    row |= {"kind": "curve", "length": curves.in_unit(curve.length), "mean_width": curves.in_unit(curve.mean_width)}
    return row | widest_cells(curves, curve)


def _group_row(curves: Curves, group: Group) -> Row:
    """Its total has a column of its own, so that the sum of `length` counts each curve once."""
    return {
        "kind": group.kind,
        "id": group.id,
        "curves": len(group.curves),
        "group_length": curves.in_unit(group.length),
        "spacing": group.spacing and curves.in_unit(group.spacing),
        "direction": group.direction,
        "root": group.root,
        "branch_points": group.forks if group.kind == "tree" else None,
    }
