"""Hidden parts in photos, where the shape prior decides."""

from types import SimpleNamespace

import numpy as np
import pytest

from imparse.geometry.rasters import fill
from imparse.stages.features.readings import Nearness
from imparse.stages.layers.units import Unit
from tests.layers.drawing import COLOURS, SHAPE, box, disc, draw
from tests.layers.test_any_labels import LABELS, painted


def photographed(drawing, stuff=(0,)):
    """The layers when each shape is a thing or stuff, and the learned depth knows their order. Shape 0 is the paper."""
    units = []
    for shape in np.unique(drawing.top).tolist():
        kind = "stuff" if shape in stuff else "thing"
        thing = SimpleNamespace(id=shape + 1, kind=kind, name=None, subject=False, probability=0.9, marks=[])
        units.append(Unit(np.unique(drawing.labels[drawing.top == shape]).tolist(), thing))
    steps = drawing.top.astype(np.float32)
    return drawing.layers(units=units, nearness=Nearness(steps, 8 * steps))


def hidden_part(drawing, layers, shape):
    return fill(SHAPE, drawing.surface(layers, shape).outline) & (drawing.top != shape)


@pytest.mark.parametrize("cover", [box(160, 120, 26, 400, 10), box(160, 120, 6, 400), disc(220, 150, 45)])
def test_a_thing_goes_on_behind_what_hides_it(cover):
    drawing = draw(disc(160, 120, 70), cover)
    layers = photographed(drawing)
    assert drawing.hidden_iou(layers, 1) > 0.75
    assert drawing.surface(layers, 1).hidden and not drawing.surface(layers, 2).hidden


def test_a_thing_does_not_go_on_behind_what_only_borders_on_it():
    ball = disc(160, 120, 60)
    drawing = draw(ball, box(160, 200, 400, 120) & ~ball)
    assert hidden_part(drawing, photographed(drawing), 1).sum() < 0.02 * ball.sum()


def test_pieces_far_apart_are_not_joined():
    drawing = draw(box(25, 30, 30, 30) | box(295, 210, 30, 30), box(160, 120, 250, 400))
    layers = photographed(drawing)
    assert hidden_part(drawing, layers, 1).sum() < (drawing.top == 1).sum()
    assert not hidden_part(drawing, layers, 1)[:, 100:220].any()


def test_stuff_goes_on_behind_things_without_a_contour():
    drawing = draw(box(160, 200, 400, 160), box(160, 120, 50, 140), colours=COLOURS[2:])
    layers = photographed(drawing, stuff=(0, 1))
    wall, floor = (hidden_part(drawing, layers, shape) for shape in (0, 1))
    assert wall[60:110, 140:180].all() and floor[130:185, 140:180].all()
    assert not any(surface.hidden for surface in layers.surfaces)


@pytest.mark.parametrize("name", [name for name in LABELS if name not in ("transparent", "many ids")])
@pytest.mark.parametrize("as_things", [True, False])
def test_any_surfaces_stack_to_their_labels(name, as_things):
    drawing = painted(LABELS[name])
    labels, steps = drawing.labels, (drawing.labels % 5).astype(np.float32)
    units = [Unit([label]) for label in np.unique(labels[labels > 0]).tolist()] if as_things else None
    stacked, owners = np.zeros(labels.shape, int), np.zeros(labels.max() + 1, int)
    for surface in drawing.layers(units=units, nearness=Nearness(steps, 8 * steps)).surfaces:
        stacked[fill(labels.shape, surface.outline)] = owners[surface.regions] = surface.id
    assert (stacked == owners[labels]).all()
