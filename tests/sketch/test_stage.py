"""Odd inputs, the detail knob, and the pictures and export made from a document."""

from types import SimpleNamespace
from xml.etree import ElementTree

import cv2
import msgspec
import numpy as np
import pytest
import resvg_py
from skimage import data

from imparse.document.model import Document, Source
from imparse.document.sketch import Bases
from imparse.document.units import Frame
from imparse.errors import InputError
from imparse.export.sketch_svg import sketch_svg
from imparse.geometry.rasters import fill
from imparse.pipeline.running import open_view
from imparse.render.sketch import draw_sketch, sketch_panel
from imparse.render.sketch_synthesis import draw_sketch_synthesis
from tests.sketch.drawings import INK, RED, bar, drawn, grass, length, polygon, sketch_of


def view_of(sketch, size, zoom=1):
    """A view with no image behind it, of a document whose full size is `zoom` times the working size."""
    full = (size[0] * zoom, size[1] * zoom)
    document = Document(
        format="imparse",
        version=1,
        image=Source(path="gone.png", sha256="", width=full[0], height=full[1]),
        settings={"seed": 0, "working_size": size[0] * size[1] / 1e6},
        recipes={},
        warnings=[],
        sketch=Frame(full, size).to_full(sketch),
    )
    return open_view(document)


@pytest.mark.parametrize("source", ["network", "filters"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (2, 2), (3, 3), (5, 90), (120, 160)])
def test_a_blank_image_gives_an_empty_sketch(shape, source):
    pixels = np.full((*shape, 3), (40, 120, 200), np.uint8)
    sketch = sketch_of(pixels, source)
    assert (sketch.strokes, sketch.nodes, sketch.textures, sketch.shading, sketch.sketchable) == ([], [], [], [], 0)
    assert np.array_equal(draw_sketch_synthesis(view_of(sketch, shape[::-1])), pixels)


@pytest.mark.parametrize("shape", [(1, 50), (50, 1), (2, 3), (3, 70), (9, 9), (33, 47), (150, 201)])
@pytest.mark.parametrize("pattern", ["noise", "checkerboard"])
def test_any_size_and_pattern_can_be_drawn(shape, pattern):
    squares = (np.indices(shape) // 3).sum(0) % 2 * 255
    pixels = np.random.default_rng(0).integers(0, 256, (*shape, 3)) if pattern == "noise" else np.dstack([squares] * 3)
    view = view_of(sketch_of(pixels.astype(np.uint8), detail=1), shape[::-1])
    assert b"null" not in msgspec.json.encode(view.document.sketch, enc_hook=np.ndarray.tolist)
    assert draw_sketch_synthesis(view).shape == sketch_panel(view)[0].shape == pixels.shape
    assert draw_sketch(view).shape[1] > 2 * shape[1]
    assert ElementTree.fromstring(sketch_svg(view)).get("width") == str(shape[1])


def test_transparent_pixels_belong_to_nothing():
    pixels = np.dstack([grass(), np.zeros((180, 240), np.uint8)])
    empty = sketch_of(pixels)
    assert not (empty.strokes or empty.nodes or empty.textures)
    pixels[:, :120, 3] = 255
    sketch = sketch_of(pixels)
    assert max(stroke.points[:, 0].max() for stroke in sketch.strokes) < 122
    assert sketch.textures
    assert not any(fill((180, 240), texture.outline)[:, 124:].any() for texture in sketch.textures)


def test_a_close_photo_of_grass_is_mostly_texture():
    assert sketch_of(np.dstack([data.grass()] * 3)).sketchable < 0.08


def test_detail_runs_from_main_contours_to_everything_at_any_size():
    drawn_lengths = []
    for side in (300, 640):
        pixels = cv2.resize(data.astronaut(), (side, side), interpolation=cv2.INTER_AREA)
        coarse, middle, fine = (length(sketch_of(pixels, detail=detail)) / side for detail in (0, 0.5, 1))
        assert 0 < 1.5 * coarse < middle < fine / 1.2
        drawn_lengths.append(coarse)
    assert drawn_lengths[0] == pytest.approx(drawn_lengths[1], rel=0.4)


@pytest.fixture(scope="module")
def drawing():
    pixels = drawn([(polygon((80, 80), 45), RED), (bar((150, 30), (210, 150), 4), INK), (polygon((150, 150), 3), INK)])
    return SimpleNamespace(pixels=pixels, sketch=sketch_of(pixels))


def test_a_shrunken_image_is_redrawn_alike(drawing):
    same, shrunken = (draw_sketch_synthesis(view_of(drawing.sketch, (240, 180), zoom)) for zoom in (1, 3))
    assert cv2.PSNR(same, shrunken) > 45


def test_an_edited_document_with_wrong_shapes_is_refused(drawing):
    sketch, replace = drawing.sketch, msgspec.structs.replace
    with pytest.raises(InputError, match="stroke 1 needs"):
        draw_sketch_synthesis(
            view_of(replace(sketch, strokes=[replace(sketch.strokes[0], colours=np.ones((1, 3, 1)))]), (240, 180))
        )
    with pytest.raises(InputError, match="do not fit"):
        draw_sketch_synthesis(
            view_of(replace(sketch, shading=[Bases(2.0, 120, np.array([10**6]), 1.0, np.ones((3, 1)))]), (240, 180))
        )


def test_the_panel_inks_the_strokes_only(drawing):
    picture, keys = sketch_panel(view_of(drawing.sketch, (240, 180)))
    assert picture[80, 125].max() < 200
    assert picture[80, 80].min() == 255
    assert {"edge", "ridge", "blob"} <= {key.label for key in keys}


def rendered(svg):
    png = resvg_py.svg_to_bytes(svg_string=svg.decode(), background="white")
    return cv2.imdecode(np.frombuffer(bytes(png), np.uint8), cv2.IMREAD_GRAYSCALE)


def test_a_portrait_has_eyes_at_little_detail():
    sketch = sketch_of(np.ascontiguousarray(data.astronaut()[:256, 100:356]), detail=0.3)
    picture = rendered(sketch_svg(view_of(sketch, (256, 256), zoom=2)))
    for x, y in ((103, 101), (147, 103)):
        assert (picture[2 * y - 10 : 2 * y + 10, 2 * x - 16 : 2 * x + 16] < 100).sum() > 15


@pytest.mark.parametrize("detail", [0.3, 0.7])
def test_handwriting_keeps_its_strokes_and_gains_no_blots(detail):
    ink = np.zeros((140, 640), np.uint8)
    cv2.putText(ink, "early train home", (30, 90), cv2.FONT_HERSHEY_SCRIPT_SIMPLEX, 2.0, 190, 2, cv2.LINE_AA)
    ink = cv2.resize(ink, (320, 70), interpolation=cv2.INTER_AREA)
    sketch = sketch_of(np.dstack([230 - ink] * 3), detail=detail)
    written, inked = ink > 95, rendered(sketch_svg(view_of(sketch, (320, 70)))) < 170
    for one, other in ((written, inked), (inked, written)):
        assert cv2.dilate(other.view(np.uint8), None)[one].mean() > 0.88


def test_the_svg_has_named_layers_and_lies_over_the_image(drawing):
    text = sketch_svg(view_of(drawing.sketch, (240, 180)))
    layers = [layer.get("id") for layer in ElementTree.fromstring(text)]
    assert layers == ["textures", "details", "marks", "lines", "blobs", "outlines"]
    picture = rendered(text)
    assert max(picture[90, 180], picture[150, 150]) < 60
    assert picture[80, 125] < 200
    assert picture[80, 80] == 255


@pytest.mark.parametrize(("width", "ink"), [(12, INK), (3, (208, 205, 195))], ids=["marker", "faint ruling"])
def test_a_wide_or_faint_line_is_one_ridge_too(width, ink):
    sketch = sketch_of(drawn([(bar((-20, 200), (1020, 700), width), ink)], size=(1000, 900), noise=1.5))
    assert {stroke.kind for stroke in sketch.strokes} == {"ridge"}
    assert length(sketch) == pytest.approx(1110, rel=0.03)
