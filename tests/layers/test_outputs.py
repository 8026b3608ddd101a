"""Hidden pixels, pictures and exports."""

import io
import zipfile
from xml.etree import ElementTree

import cv2
import numpy as np
import PIL.Image
import pytest
import resvg_py

from imparse.export import ora
from imparse.export.layers_svg import layers_svg
from imparse.image import Image
from imparse.render.canvas import VERMILION
from imparse.render.layers import layers_panel
from imparse.stages.layers.infill import filled
from tests.layers.drawing import COLOURS, PAPER, SHAPE, box, disc, draw, iou, kanizsa, viewed

DRAWING = draw(disc(160, 120, 70), box(160, 120, 260, 30, 20))


def opened(data):
    """An OpenRaster file's layers from back to front, each on the whole canvas."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    assert (archive.namelist()[0], archive.read("mimetype")) == ("mimetype", b"image/openraster")
    root, sheets = ElementTree.fromstring(archive.read("stack.xml")), []
    for layer in reversed(root.findall("stack/layer")):
        sheets.append(PIL.Image.new("RGBA", (int(root.get("w")), int(root.get("h")))))
        sheets[-1].paste(PIL.Image.open(archive.open(layer.get("src"))), (int(layer.get("x")), int(layer.get("y"))))
    return np.array(sheets)


def test_hidden_pixels_carry_on_the_shading_and_the_texture():
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(0, 60, SHAPE), (0, 0), 0.6, sigmaY=3)
    truth = np.dstack([np.linspace(70, 190, SHAPE[1]) + grain] * 3).astype(np.uint8)
    hidden = disc(110, 120, 45)
    result = filled(truth * ~hidden[..., None], ~hidden, hidden, 1.0).rgb
    assert (result[~hidden] == truth[~hidden]).all()
    for half in (hidden & box(60, 120, 100, 400), hidden & box(160, 120, 100, 400)):
        assert result[half].mean() == pytest.approx(truth[half].mean(), abs=7)
    for axis in (0, 1):
        new, real = (
            np.gradient(picture[..., 0].astype(float), axis=axis)[disc(110, 120, 40)].std() for picture in (result, truth)
        )
        assert new == pytest.approx(real, rel=0.3)


@pytest.mark.parametrize("most_pixels", [10**9, 0])
def test_ora_layers_stack_to_the_full_size_image(monkeypatch, most_pixels):
    monkeypatch.setattr(ora, "_MOST_PIXELS", most_pixels)
    source, megapixels = cv2.resize(DRAWING.image.rgb, None, fx=2, fy=2), SHAPE[0] * SHAPE[1] / 1e6
    view = viewed(Image.of(source, megapixels), DRAWING.labels, DRAWING.layers(), megapixels)
    sheets = opened(ora.layers_ora(view))
    stacked = np.zeros(source.shape)
    for sheet in sheets:
        stacked += sheet[..., 3:] / 255 * (sheet[..., :3] - stacked)
    assert abs(stacked - source).max() < 1.5 and (sheets[0, ..., 3] == 255).all()
    assert sheets[:, 240, 320, :3] == pytest.approx(np.array([PAPER, *COLOURS[:2]]), abs=8)
    assert ora.layers_ora(view) == ora.layers_ora(view)


def test_an_illusory_surface_gets_an_ora_layer():
    drawing = kanizsa([(160, 45), (70, 190), (250, 190)])
    sheets = opened(ora.layers_ora(viewed(drawing.image, drawing.labels, drawing.layers())))
    assert iou(sheets[-1, ..., 3] > 127, drawing.shapes[-1]) > 0.93


def test_svg_layers_are_named_ordered_and_complete():
    root = ElementTree.fromstring(layers_svg(viewed(DRAWING.image, DRAWING.labels, DRAWING.layers())))
    names = [group.get("{http://www.inkscape.org/namespaces/inkscape}label") for group in root]
    assert names == ["surface 1", "surface 2", "surface 3"]
    for shape in (2, 1):
        png = resvg_py.svg_to_bytes(svg_string=ElementTree.tostring(root, "unicode"))
        picture = np.asarray(PIL.Image.open(io.BytesIO(bytes(png))).convert("RGB"), int)
        assert iou(abs(picture - COLOURS[shape - 1]).max(2) < 60, DRAWING.shapes[shape - 1]) > 0.95
        root.remove(root[-1])


def test_the_panel_is_lighter_for_nearer_and_dashes_only_what_is_hidden():
    panel, _ = layers_panel(viewed(DRAWING.image, DRAWING.labels, DRAWING.layers()))
    paper, behind, front = (np.median(panel[DRAWING.top == shape].sum(1)) for shape in range(3))
    assert paper < behind < front
    dashes = (panel == VERMILION).all(2)
    assert dashes.any() and not dashes[~(disc(160, 120, 74) & box(160, 120, 260, 38, 20))].any()
