"""The book's cases, and the other evidence of order."""

from types import SimpleNamespace

import numpy as np
import pytest

from imparse.document.curves import Curves
from imparse.document.objects import TextObject
from imparse.geometry.rasters import fill
from imparse.stages.layers.settings import LayerSettings
from tests.layers.drawing import COLOURS, SHAPE, box, disc, draw, iou, kanizsa, polygon
from tests.support import SAMPLES, imparse, saved

both_sources = pytest.mark.parametrize("source", ["filters", "network"])


def relations(drawing, layers, shapes, implied=True):
    """The relations among the paper and the shapes, by their numbers in the drawing."""
    names = {drawing.surface(layers, shape).id: shape for shape in range(shapes + 1)}
    return {(names[r.front], names[r.back]) for r in layers.occludes if implied or not r.implied}


@both_sources
def test_a_bar_over_a_disc(source):
    drawing = draw(disc(160, 120, 70), box(160, 120, 260, 30, 20))
    layers = drawing.layers(source)
    assert [len(surface.regions) for surface in layers.surfaces] == [1, 2, 1]
    assert relations(drawing, layers, 2) == {(2, 1), (1, 0), (2, 0)}
    assert min(relation.probability for relation in layers.occludes) > 0.9
    assert drawing.hidden_iou(layers, 1) > 0.95
    assert fill(SHAPE, drawing.surface(layers, 0).outline).all()
    assert len(drawing.surface(layers, 1).hidden) == 2 and not drawing.surface(layers, 2).hidden


@both_sources
def test_a_chain_of_three_overlaps(source):
    drawing = draw(disc(90, 120, 60), box(160, 105, 120, 80, 15), disc(235, 135, 50))
    layers = drawing.layers(source)
    assert relations(drawing, layers, 3, implied=False) == {(3, 2), (2, 1), (1, 0)}
    assert [drawing.surface(layers, shape).rank for shape in range(4)] == [0, 1, 2, 3]
    assert min(drawing.hidden_iou(layers, 1), drawing.hidden_iou(layers, 2)) > 0.85


@both_sources
def test_a_ring_shows_the_ground_through_its_hole(source):
    drawing = draw(disc(160, 120, 80) & ~disc(160, 120, 40))
    ground, ring = drawing.layers(source).surfaces
    assert (len(ground.regions), ground.rank, ring.rank) == (2, 0, 1)
    assert (fill(SHAPE, ring.outline) == drawing.shapes[0]).all()


def test_a_ring_behind_a_bar_keeps_its_hole():
    drawing = draw(disc(160, 120, 80) & ~disc(160, 120, 45), box(160, 120, 280, 24, 10))
    layers = drawing.layers()
    assert len(layers.surfaces) == 3
    assert drawing.hidden_iou(layers, 1) > 0.9


@both_sources
def test_two_pieces_behind_a_pole(source):
    drawing = draw(box(160, 120, 220, 70, 8), box(160, 120, 26, 400))
    layers = drawing.layers(source)
    assert [len(surface.regions) for surface in layers.surfaces] == [2, 2, 1]
    assert relations(drawing, layers, 2, implied=False) == {(2, 1), (1, 0)}
    assert drawing.hidden_iou(layers, 1) > 0.95


def test_pieces_of_different_colours_stay_apart():
    drawing = draw(box(105, 120, 110, 70), box(215, 120, 110, 70), box(160, 120, 26, 400))
    layers = drawing.layers()
    assert drawing.surface(layers, 1).id != drawing.surface(layers, 2).id


@both_sources
@pytest.mark.parametrize("corners", [[(160, 45), (70, 190), (250, 190)], [(100, 60), (220, 60), (220, 180), (100, 180)]])
def test_the_kanizsa_figure(source, corners):
    drawing = kanizsa(corners)
    layers = drawing.layers(source)
    (illusory,) = (surface for surface in layers.surfaces if not surface.regions)
    assert iou(fill(SHAPE, illusory.outline), polygon(*corners)) > 0.93
    for shape in range(1, len(corners) + 1):
        assert (illusory.id, drawing.surface(layers, shape).id) in {(r.front, r.back) for r in layers.occludes}
        assert drawing.hidden_iou(layers, shape) > 0.85


def test_notches_that_face_away_make_no_surface():
    layers = kanizsa([(160, 55), (80, 180), (240, 180)], facing=-1).layers()
    assert [len(surface.regions) for surface in layers.surfaces] == [1, 1, 1, 1]


def test_a_hidden_corner_is_a_corner():
    drawing = draw(box(120, 100, 110, 90, 12), disc(170, 155, 50))
    assert drawing.hidden_iou(drawing.layers(), 1) > 0.95


def test_shapes_apart_have_no_relation():
    drawing = draw(disc(90, 120, 50), disc(230, 120, 50), colours=[COLOURS[0]] * 2)
    assert relations(drawing, drawing.layers(), 2) == {(1, 0), (2, 0)}


def test_two_halves_just_meet():
    layers = draw(box(60, 120, 199, 400), noise=0).layers()
    assert not layers.occludes
    assert [surface.rank for surface in layers.surfaces] == [0, 0]


@pytest.mark.parametrize("step", [3, -3])
def test_stereo_decides_between_a_disc_and_a_hole(step):
    drawing = draw(disc(160, 120, 60))
    slope = np.linspace(0, 20, SHAPE[1], dtype=np.float32)
    layers = drawing.layers("network", disparity=slope + step * drawing.shapes[0].astype(np.float32))
    assert relations(drawing, layers, 1) == ({(1, 0)} if step > 0 else {(0, 1)})


def test_stereo_finds_no_order_in_a_painted_disc():
    slope = np.tile(np.linspace(0, 20, SHAPE[1], dtype=np.float32), (SHAPE[0], 1))
    assert not draw(disc(160, 120, 60)).layers("network", disparity=slope).occludes


def test_alternatives_differ_and_leave_the_main_reading_alone():
    drawing = draw(disc(130, 120, 60), disc(200, 120, 60))
    layers = drawing.layers(settings=LayerSettings(alternatives=3))
    orders = [frozenset(relations(drawing, reading, 2)) for reading in (layers, *layers.alternatives)]
    assert len(set(orders)) == len(orders) > 2
    assert orders[0] == relations(drawing, drawing.layers(), 2)
    energies = [0, *(reading.energy for reading in layers.alternatives)]
    assert energies == sorted(energies)


def test_an_alternative_to_kanizsas_figure_has_no_illusion():
    layers = kanizsa([(160, 45), (70, 190), (250, 190)]).layers(settings=LayerSettings(alternatives=2))
    assert any(all(surface.regions for surface in reading.surfaces) for reading in layers.alternatives)


def test_curves_and_text_lie_over_the_surfaces_that_they_show_on():
    drawing = draw(disc(100, 120, 70), box(180, 120, 30, 200))
    drawing.image.rgb[60:62, 200:300] = 0
    wire = SimpleNamespace(id=4, points=np.array([[205, 60.5], [295, 60.5]]))
    corners = np.array([[70.0, 110], [130, 110], [130, 130], [70, 130]])
    word = TextObject(id=2, box=np.array([70, 110, 60, 20]), polygon=corners, gain=1)
    layers = drawing.layers(curves=Curves(curves=[wire], groups=[]), objects=[word])
    paper, sign = drawing.surface(layers, 0), drawing.surface(layers, 1)
    found = [(overlay.kind, overlay.id, overlay.rank, overlay.over) for overlay in layers.overlays]
    assert found == [("curve", 4, paper.rank + 1, [paper.id]), ("text", 2, sign.rank + 1, [sign.id])]


@pytest.mark.parametrize("turn", [0, 25, 70])
def test_short_stretches_of_a_wide_arc_do_not_meet_in_a_spike(turn):
    ways = np.radians(turn + np.array([-128, -90, -52]))
    covers = [disc(160 + 95 * np.cos(way), 130 + 95 * np.sin(way), radius) for way, radius in zip(ways, (8, 20, 8), strict=True)]
    drawing = draw(disc(160, 130, 95), *covers)
    whole = fill(SHAPE, drawing.surface(drawing.layers(), 1).outline)
    assert not (whole & ~disc(160, 130, 97)).any()


def test_the_sample_of_four_shapes(tmp_path):
    imparse(f"layers {SAMPLES / 'shapes.png'} -o out", cwd=tmp_path)
    surfaces = saved(tmp_path / "out" / "shapes.png")["layers"]["surfaces"]
    paints = [(47, 111, 168), (233, 162, 59), (184, 69, 44)]
    rectangle, circle, bar = (min(surfaces, key=lambda one: abs(np.subtract(one["colour"], paint)).sum()) for paint in paints)
    assert len(surfaces) == 5 and rectangle["rank"] < circle["rank"] < bar["rank"]
    corners, rim = (np.vstack(surface["outline"]) for surface in (rectangle, circle))
    assert np.hypot(*(corners - (230, 210)).T).min() < 3
    assert np.hypot(*(rim - (255, 195)).T) == pytest.approx(95, abs=3)


def test_a_completion_that_would_show_is_dropped():
    """The arc of the bowl would close into a disc, most of it in plain view."""
    bowl = disc(160, 120, 95) & box(160, 200, 320, 70)
    drawing = draw(bowl, box(160, 162, 260, 14), box(160, 100, 24, 124))
    layers = drawing.layers()
    assert {(2, 1), (3, 2)} <= relations(drawing, layers, 3)
    assert not fill(SHAPE, drawing.surface(layers, 1).outline)[:150].any()
