"""Each element of the sketch is found on drawn shapes with noise, by the network and by the filters alike."""

from collections import Counter

import numpy as np
import pytest

from tests.sketch.drawings import BLUE, GREEN, INK, PAPER, RED, bar, distances, drawn, grass, length, polygon, sectors, sketch_of

pytestmark = pytest.mark.parametrize("source", ["network", "filters"])
CENTRE = np.array([121.3, 88.6])


def node_kinds(sketch):
    return Counter(node.type or node.kind for node in sketch.nodes if node.kind != "joint")


def places(sketch, kind):
    return np.array([(node.x, node.y) for node in sketch.nodes if node.kind == kind])


def test_a_disc_is_a_closed_edge_within_a_fifth_of_a_pixel(source):
    ring = polygon(CENTRE, 50)
    sketch = sketch_of(drawn([(ring, RED)]), source)
    assert not node_kinds(sketch)
    assert {stroke.kind for stroke in sketch.strokes} == {"edge"}
    assert length(sketch) == pytest.approx(2 * np.pi * 50, rel=0.01)
    assert np.quantile(distances(sketch, ring), 0.98) < 0.2


@pytest.mark.parametrize("sides", [3, 4, 6])
def test_a_polygon_has_its_corners(source, sides):
    ring = polygon(CENTRE, 70, sides, 0.37)
    sketch = sketch_of(drawn([(ring, BLUE)]), source)
    assert node_kinds(sketch) == {"corner": sides}
    assert np.linalg.norm(places(sketch, "corner")[:, None] - ring, axis=2).min(0).max() < 1
    assert np.quantile(distances(sketch, ring), 0.98) < 0.2


@pytest.mark.parametrize(
    ("degrees", "kind"), [((20, 110, 200), "T"), ((20, 140, 260), "Y"), ((20, 75, 140), "arrow"), ((20, 100, 200, 280), "cross")]
)
def test_junctions_have_their_degree_and_type(source, degrees, kind):
    sketch = sketch_of(drawn(sectors(CENTRE, degrees, [RED, BLUE, PAPER, GREEN][: len(degrees)])), source)
    assert node_kinds(sketch) == {kind: 1}
    (node,) = (node for node in sketch.nodes if node.kind != "joint")
    assert len(node.strokes) == len(degrees)
    assert np.hypot(*(CENTRE - (node.x, node.y))) < 1
    if kind in ("T", "arrow"):
        x, y = max(sketch.strokes[node.strokes[-1] - 1].points - CENTRE, key=np.linalg.norm)
        assert np.degrees(np.arctan2(y, x)) == pytest.approx(degrees[1], abs=10)


@pytest.mark.parametrize("width", [1.5, 3, 5])
def test_a_pen_line_is_one_ridge(source, width):
    sketch = sketch_of(drawn([(bar((40, 50), (200, 130), width), INK)]), source)
    assert node_kinds(sketch) == {"end": 2}
    assert length(sketch) == pytest.approx(np.hypot(160, 80) - width, abs=2.5)
    for stroke in sketch.strokes:
        assert stroke.kind == "ridge"
        assert stroke.width == pytest.approx(width, abs=0.6)


def test_crossing_pen_lines_share_a_cross(source):
    sketch = sketch_of(drawn([(bar((40, 60), (200, 120), 2.5), INK), (bar((140, 20), (100, 160), 2.5), INK)]), source)
    assert node_kinds(sketch) == {"end": 4, "cross": 1}
    assert np.hypot(*(places(sketch, "cross")[0] - (120, 90))) < 1


def test_a_double_line_is_a_multi_ridge(source):
    sketch = sketch_of(drawn([(bar((-10, 60 + shift), (250, 110 + shift), 2), INK) for shift in (0, 5)]), source)
    assert {stroke.kind for stroke in sketch.strokes} == {"multi-ridge"}
    assert (sketch.strokes[0].width, sketch.strokes[0].gap) == pytest.approx((7, 3), abs=1)


def test_dots_are_blobs(source):
    centres, radii = np.array([(50.3, 60.0), (120.0, 100.6), (190.5, 70.2)]), [2, 3, 4]
    sketch = sketch_of(drawn([(polygon(centre, radius), INK) for centre, radius in zip(centres, radii, strict=True)]), source)
    assert not sketch.strokes
    blobs = sorted(sketch.nodes, key=lambda node: node.x)
    assert np.array([(blob.x, blob.y) for blob in blobs]) == pytest.approx(centres, abs=0.4)
    assert [blob.radius for blob in blobs] == pytest.approx(radii, abs=0.5)


@pytest.mark.parametrize("blur", [0.6, 1.5])
def test_an_edge_carries_its_colours_and_blur(source, blur):
    (stroke,) = sketch_of(drawn([([(-5, -5), (90, -5), (140, 190), (-5, 190)], RED)], blur=blur), source).strokes
    downwards = stroke.points[-1, 1] > stroke.points[0, 1]
    assert stroke.colours.mean(0) == pytest.approx(np.array([PAPER, RED] if downwards else [RED, PAPER]), abs=6)
    assert stroke.blur == pytest.approx(np.hypot(blur, 0.29), abs=0.25)
    assert sorted(stroke.points[[0, -1], 1]) == [-0.5, 179.5]


def test_grass_is_texture(source):
    sketch = sketch_of(grass(), source)
    assert sketch.sketchable < {"network": 0.03, "filters": 0.1}[source]
    assert sketch.textures


def test_a_dark_rim_makes_no_stroke(source):
    pixels = drawn([])
    pixels[:2] = pixels[-1:] = pixels[:, :3] = 20
    assert not sketch_of(pixels, source).strokes
