"""One table with a row for every image, those without curves included."""

from __future__ import annotations

from functools import partial

from imparse.pipeline.view import View

from . import sheets
from .table import widest_cells

COLUMNS = (
    *("image", "page", "unit", "pixel_size", "curves", "length", "mean_width"),
    *("max_width", "max_width_x", "max_width_y", "max_width_curve", "branch_points", "warnings", "result"),
)
join = partial(sheets.join, COLUMNS)
split = sheets.split


def share(view: View) -> sheets.Rows:
    """The mean width is weighted by length."""
    curves = view.document.curves
    assert curves
    length = sum(curve.length for curve in curves.curves)
    area = sum(curve.length * curve.mean_width for curve in curves.curves)
    row = {
        "pixel_size": curves.pixel_size,
        "curves": len(curves.curves),
        "length": curves.in_unit(length),
        "mean_width": curves.in_unit(area / length if length else 0),
        "max_width": 0,
        "branch_points": sum(group.forks for group in curves.groups),
        "warnings": len(view.document.warnings),
    }
    if widest := curves.widest_curve():
        row |= widest_cells(curves, widest) | {"max_width_curve": widest.id}
    return [sheets.source_of(view) | row]
