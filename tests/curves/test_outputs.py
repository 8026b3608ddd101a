"""The pictures, the drawing and the table."""

import csv
import io
from functools import cache

import cv2
import numpy as np
import pytest
import resvg_py
from msgspec.structs import replace

from imparse.document.curves import Curves
from imparse.export import table as csv_table
from imparse.export.curves_svg import curves_svg
from imparse.geometry.neighbours import near_pairs
from imparse.render import canvas
from imparse.render.curves import curves_panel, draw_curves, paint_curves
from tests.curves.drawing import BRIGHT, fence, found, line, scene, tree, view_of

STROKES = [*fence(), *tree(220), (line((5, 70), (130, 95)), 3, BRIGHT)]
SHAPE = (160, 320)


@cache
def view():
    pixels = scene(STROKES, SHAPE)
    return view_of(pixels, found(pixels))


def test_painting_gives_the_scene_back():
    picture = canvas.blank(SHAPE, (140, 140, 140))
    paint_curves(picture, view().working.curves)
    assert cv2.PSNR(picture, scene(STROKES, SHAPE, noise=0)) > 35


def test_the_drawing_lies_over_the_scene():
    png = resvg_py.svg_to_bytes(svg_string=curves_svg(view()).decode(), background="#8c8c8c")
    picture = cv2.imdecode(np.frombuffer(bytes(png), np.uint8), cv2.IMREAD_COLOR)[..., ::-1]
    assert cv2.PSNR(picture, scene(STROKES, SHAPE, blur=0, noise=0)) > 32


def test_the_panel_colours_curves_by_kind():
    panel, keys = curves_panel(view())
    assert panel.shape == (*SHAPE, 3) and [key.label for key in keys[:3]] == ["free (1)", "parallel (5)", "tree (4)"]
    assert panel[135, 220] == pytest.approx(canvas.GREEN, abs=3) and panel[36, 31] == pytest.approx(canvas.BLUE, abs=10)


def test_the_picture_shows_each_curves_id(monkeypatch):
    places, write = {}, canvas.write
    monkeypatch.setattr(
        canvas, "write", lambda *given, **options: (places.update({given[1]: given[2]}), write(*given, **options))
    )
    assert (draw_curves(view())[: SHAPE[0], : SHAPE[1]] != curves_panel(view())[0]).any()
    assert all((curve.points == places[str(curve.id)]).all(1).any() for curve in view().working.curves.curves)


def test_an_image_without_curves_has_a_picture_a_drawing_and_a_header():
    empty = view_of(scene([], (1, 1)), Curves(curves=[], groups=[]))
    assert [key.label for key in curves_panel(empty)[1]] == ["no curves"] and draw_curves(empty).ndim == 3
    assert b"<path" not in curves_svg(empty) and b"".join(csv_table.join([("a.png", csv_table.share(empty))])).count(b"\n") == 1


def test_the_table_has_a_row_for_each_curve_and_group_of_each_image():
    document = view().document
    names = ["żuraw, 1.png", "=cmd.png"]
    views = {name: view().with_parts(image=replace(document.image, path=f"../private/{name}")) for name in names}
    table = b"".join(csv_table.join((name, csv_table.share(one)) for name, one in views.items()))
    assert list(csv_table.split(table)) == names
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))
    assert table.startswith(b"\xef\xbb\xbf") and [row["image"] for row in rows] == [names[0]] * 12 + ["./=cmd.png"] * 12
    kinds = {row["kind"]: row for row in rows}
    assert kinds["tree"]["branch_points"] == "3" and float(kinds["parallel"]["spacing"]) == pytest.approx(16, abs=0.3)
    assert sum(float(row["length"] or 0) for row in rows[:12]) == pytest.approx(sum(c.length for c in document.curves.curves))
    assert float(kinds["tree"]["group_length"]) > 0 and {row["unit"] for row in rows} == {"px"}
    assert float(kinds["curve"]["length"]) == document.curves.curves[-1].length


def test_rows_of_a_table_without_units_are_brought_up_to_date():
    old = b"image,page,kind,id,length,result\r\na.png,1,curve,1,5.0,a.png\r\na.png,1,tree,1,9.0,a.png\r\n"
    rows = csv.DictReader(io.StringIO(b"".join(csv_table.join(csv_table.split(old).items())).decode("utf-8-sig")))
    assert [(row["unit"], row["length"], row["group_length"]) for row in rows] == [("px", "5.0", ""), ("px", "", "9.0")]


def test_near_pairs_agree_with_all_distances():
    points, others = np.random.default_rng(0).uniform(-20, 60, (2, 150, 2))
    expected = np.argwhere(np.linalg.norm(points[:, None] - others, axis=2) <= 9).tolist()
    assert sorted(np.stack(near_pairs(points, others, 9), 1).tolist()) == expected
