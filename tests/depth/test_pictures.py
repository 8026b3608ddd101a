"""depth.png and scene.ply, from each source."""

import numpy as np
import pytest

import imparse
from imparse.document.depth import Camera, Depth
from imparse.export.ply import scene_ply
from imparse.render.depth import depth_panel, draw_depth
from imparse.stages.depth.maps import surface_normals
from tests.depth.pairs import BOX, COLUMNS, ROWS, box_before_wall

PAIR = box_before_wall()


@pytest.fixture(scope="module")
def metric():
    return imparse.depth(PAIR.left, right=PAIR.right, focal_length=500, baseline=100)._view


def read_ply(data):
    header, _, body = data.partition(b"end_header\n")
    counts = [int(line.split()[2]) for line in header.splitlines() if line.startswith(b"element")]
    vertices = np.frombuffer(body, [("point", "<f4", 3), ("colour", "u1", 3)], counts[0])
    faces = np.frombuffer(body[vertices.nbytes :], [("count", "u1"), ("corners", "<i4", 3)])
    assert len(faces) == counts[1] and (faces["count"] == 3).all()
    return vertices["point"], vertices["colour"], faces["corners"]


def test_the_mesh_is_metric_coloured_torn_and_faces_the_camera(metric):
    points, colours, faces = read_ply(scene_ply(metric))
    assert np.array_equal(colours, PAIR.left.reshape(-1, 3))
    assert np.median(points.reshape(ROWS, COLUMNS, 3)[BOX][..., 2]) == pytest.approx(-4000, rel=0.02)
    a, b, c = corners = points[faces.T]
    assert (np.ptp(50_000 / corners[..., 2], axis=0) < 2.1).all()
    assert 0.97 < len(faces) / (2 * (ROWS - 1) * (COLUMNS - 1)) < 1
    assert ((np.cross(b - a, c - a) * a).sum(1) < 0).all()


def test_the_mesh_leaves_out_what_is_transparent():
    alpha = np.zeros((ROWS, COLUMNS), np.uint8)
    alpha[BOX] = 255
    points, _, faces = read_ply(scene_ply(imparse.depth(np.dstack([PAIR.left, alpha]), source="shading")._view))
    assert (len(points), len(faces), faces.max()) == (50 * 50, 2 * 49 * 49, 50 * 50 - 1)


def test_nearer_is_brighter_and_the_legend_names_the_unit(metric):
    picture, keys = depth_panel(metric)
    assert picture.shape == PAIR.left.shape and picture[BOX].mean() > picture[:, :50].mean() + 30
    assert keys[-1].label == "millimetres" and float(keys[0].label.split()[1]) > float(keys[1].label.split()[1])


@pytest.mark.parametrize("source", ["stereo", "shading", "layers"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (ROWS, COLUMNS)])
def test_every_source_is_drawn_in_three_panels(source, shape):
    left, right = (view[: shape[0], : shape[1]] for view in PAIR[:2])
    view = imparse.depth(left, source=source, **({"right": right} if source == "stereo" else {}))._view
    picture = draw_depth(view)
    assert np.array_equal(picture[: shape[0], : shape[1]], depth_panel(view)[0]) and picture.size > 3 * left.size
    assert view.document.depth.kind == ("disparity" if source == "stereo" else "relative")


def test_metric_normals_are_those_of_the_plane_in_space():
    normal, (y, x) = np.array([0.36, 0.48, 0.8]), np.indices((40, 60))
    distance = -1000 / (np.dstack([(x - 20) / 90, (25 - y) / 90, -np.ones_like(x)]) @ normal)
    far, near = float(distance.max()), float(distance.min())
    depth = Depth("stereo", "metric", "millimetres", far, near, 1, 0.5, [], [], camera=Camera(90, 100, 20, 25, 0))
    shares = ((1 / distance - 1 / far) / (1 / near - 1 / far)).astype(np.float32)
    assert np.allclose(surface_normals(depth, shares, 2), normal, atol=1e-3)
