import itertools
from types import SimpleNamespace

import numpy as np
import pytest

from imparse.stages.depth.contours import primitives
from imparse.stages.depth.contours.entries import contours
from imparse.stages.depth.contours.segments import cut, sectors
from imparse.stages.depth.contours.settings import ContourSettings

X, Y = np.meshgrid(np.arange(80.0), np.arange(80.0))
DOWNWARDS = [[39.5, 4], [39.5, 76]]  # its left is the picture's right


def segments_of(*lines, kind="edge"):
    strokes = [SimpleNamespace(id=i, kind=kind, salience=0.3, points=np.array(line, float)) for i, line in enumerate(lines, 1)]
    return cut(SimpleNamespace(strokes=strokes), np.ones(2), X.size)


def typed(dense, segments, **settings):
    def misfit(pixels, disparity):
        return 20 * np.minimum(abs(dense[pixels] - disparity), 2)

    still = np.zeros((*dense.shape, 2))
    found = primitives.find_primitives(
        segments,
        dense,
        np.full(len(segments.points), np.nan),
        misfit,
        still,
        ContourSettings(**settings),
        np.random.default_rng(0),
    )
    return contours(found, np.ones(2), lambda disparity: disparity)


@pytest.mark.parametrize(
    ("dense", "stroke", "kind", "front", "depth"),
    [
        (10 + 0.2 * (X - 39.5), "edge", "mark", None, 10),
        (10 + 0.4 * abs(X - 39.5), "edge", "crease", None, 10),
        (np.where(X > 39.5, 15.0, 10), "edge", "occluding", "left", 15),
        (np.where(X < 39.5, 15.0, 10), "edge", "occluding", "right", 15),
        (np.where(abs(X - 39.5) < 1, 15.0, 10), "ridge", "wire", None, 15),
    ],
)
def test_each_primitive_is_recognised(dense, stroke, kind, front, depth):
    (contour,) = typed(dense, segments_of(DOWNWARDS, kind=stroke))
    assert (contour.kind, contour.front, contour.stroke) == (kind, front, 1)
    assert np.allclose(contour.depths, depth, atol=0.5) and np.allclose(contour.points[[0, -1]], DOWNWARDS)


def test_neighbours_carry_an_occlusion_through_a_weak_stretch():
    dense = np.where(X > 39.5, np.where(abs(Y - 40) < 6, 10.75, 13), 10)
    assert len(typed(dense, segments_of(DOWNWARDS), sweeps=0)) == 3
    assert [contour.kind for contour in typed(dense, segments_of(DOWNWARDS))] == ["occluding"]


def test_a_t_junction_has_three_sectors_and_only_the_bar_runs_on():
    wedges = sectors(segments_of([[30, 40], [40, 40]], [[40, 40], [50, 40]], [[40, 40], [40, 50]]))
    found = {
        frozenset(zip(*wings, strict=True)): straight
        for *wings, straight in zip(wedges.segments, wedges.sides, wedges.straight, strict=True)
    }
    assert found == {frozenset({(0, 0), (1, 0)}): True, frozenset({(1, 1), (2, 0)}): False, frozenset({(0, 1), (2, 1)}): False}


def distance_from_posterior(spoil):
    """The total variation between the chain's visits and the exact posterior of three segments in a ring."""
    rng = np.random.default_rng(0)
    alone, pairs, tables = rng.random((3, 3)), np.array([[0, 1], [1, 2], [2, 0]]), 2 * rng.random((3, 3, 3))
    exact = np.exp([-primitives.energy(alone, pairs, tables, np.array(state)) for state in itertools.product(range(3), repeat=3)])
    types, visits, around, used = np.zeros(3, int), np.zeros((3, 3, 3)), primitives.neighbourhoods(pairs, 3), spoil(tables).copy()
    for _ in range(10_000):
        primitives.sweep(rng, alone, pairs, used, *around, types, 1.0)
        visits[tuple(types)] += 1
    return abs(visits.ravel() / visits.sum() - exact / exact.sum()).sum() / 2


def test_the_chain_visits_the_exact_posterior():
    assert distance_from_posterior(lambda tables: tables) < 0.04


def test_that_check_notices_junction_tables_read_the_wrong_way_round():
    assert distance_from_posterior(lambda tables: tables.transpose(0, 2, 1)) > 0.1
