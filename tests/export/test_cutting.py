"""Soft layers over a plate, from scenes whose opacity and hidden pixels are known."""

import io
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import PIL.Image
import pytest
from msgspec.structs import replace

from imparse.document.curves import Curve, Curves
from imparse.document.layers import Layers, Occlusion, Overlay, Surface
from imparse.document.objects import Lettering, TextObject
from imparse.document.things import Scene, Thing
from imparse.export.layers_svg import layers_svg
from imparse.export.png import layer_files, subject_file
from imparse.geometry.borders import outlines
from imparse.image import Image
from tests.layers.drawing import SHAPE, box, disc, viewed
from tests.support import imparse

RED, GREEN, BLUE = (210, 30, 30), (30, 200, 30), (40, 60, 220)
ALL = np.ones(SHAPE, bool)


def stacked_view(pixels, *shapes, megapixels=1):
    """A view whose surfaces are these masks from back to front, each one region."""
    labels = np.max([shape * number for number, shape in enumerate(shapes, 1)], 0).astype(np.int32)
    surfaces = [
        Surface(id=number, regions=[number], rank=number - 1, outline=outlines(shape)[1], colour=np.zeros(3))
        for number, shape in enumerate(shapes, 1)
        if number in labels
    ]
    image = Image.of(np.asarray(pixels).round().clip(0, 255).astype(np.uint8), megapixels)
    return viewed(image, labels, Layers(surfaces=surfaces, occludes=[]), megapixels)


def with_things(view, *things, occludes=()):
    """Each surface becomes a thing, given as its kind and name. The last is the subject."""
    entries = [
        Thing(id=i, kind=kind, name=name, probability=0.9, subject=i == len(things), regions=[i], box=np.zeros(4), area=1)
        for i, (kind, name) in enumerate(things, 1)
    ]
    layers = Layers(
        surfaces=[replace(surface, thing=surface.id) for surface in view.document.layers.surfaces],
        occludes=[Occlusion(front=front, back=back, probability=0.9) for front, back in occludes],
    )
    return view.with_parts(things=entries, scene=Scene(source="networks"), layers=layers)


def decoded(data):
    return np.asarray(PIL.Image.open(io.BytesIO(data)), float)


def sheets(view):
    return [decoded(data) for data in layer_files(view).values()]


def over(colour, alpha, beneath):
    return alpha[..., None] * np.asarray(colour, float) + (1 - alpha[..., None]) * np.asarray(beneath, float)


def composite(layers):
    """Premultiplied colour and opacity."""
    picture = np.zeros(layers[0].shape)
    for layer in layers:
        picture = over(np.dstack([layer[..., :3], np.full(layer.shape[:2], 255)]), layer[..., 3] / 255, picture)
    return picture


def soft(mask, sigma=1.2):
    return cv2.GaussianBlur(mask.astype(float), (0, 0), sigma)


@pytest.mark.parametrize("zoom", [1, 3])
def test_a_soft_disc_and_its_backdrop_keep_none_of_each_others_colour(zoom):
    rows, columns = np.mgrid[: zoom * SHAPE[0], : zoom * SHAPE[1]] + 0.5
    alpha = soft(np.hypot(columns / zoom - 160.5, rows / zoom - 120.5) < 70)
    view = stacked_view(over(RED, alpha, GREEN), ALL, disc(160, 120, 70), megapixels=ALL.size / 1e6)
    plate, front = sheets(view)
    assert abs(plate - [*GREEN, 255]).max() <= 3
    assert abs(front[front[..., 3] > 0][:, :3] - RED).max() <= 12
    assert abs(front[..., 3] / 255 - alpha).max() < 0.03
    assert abs(decoded(subject_file(view)) - front)[..., 3].max() <= 3


def test_fur_beyond_the_mask_is_found():
    rng, fur = np.random.default_rng(0), disc(160, 120, 60).astype(np.uint8)
    for angle in rng.uniform(0, 2 * np.pi, 150):
        ends = np.array([160, 120]) + np.outer([55, rng.uniform(63, 69)], [np.cos(angle), np.sin(angle)])
        cv2.line(fur, *ends.astype(int).tolist(), 1)
    alpha, mask = soft(fur, 0.6), disc(160, 120, 61)
    ground = GREEN + cv2.GaussianBlur(rng.normal(0, 60, (*SHAPE, 3)), (0, 0), 2)
    _, front = sheets(stacked_view(over(RED, alpha, ground), ALL, mask))
    assert abs(front[..., 3] / 255 - alpha).sum() < 0.6 * abs(mask - alpha).sum()


@pytest.mark.parametrize("seed", range(6))
def test_any_layers_stack_to_the_image_whatever_its_size_and_transparency(seed):
    rng = np.random.default_rng(seed)
    shapes = [ALL] + [disc(*rng.uniform(0, 240, 2), rng.uniform(1, 90)) for _ in range(5)] + [box(160, 120, 400, 1.5, 30)]
    size = [(320, 240), (757, 568)][seed % 2]
    pixels = cv2.resize(rng.integers(0, 256, (60, 80, 4), np.uint8), size, interpolation=cv2.INTER_CUBIC)
    pixels[..., 3] = 255 * cv2.resize([ALL * 1.0, soft(~disc(0, 0, 50)), soft(disc(160, 120, 90), 6)][seed // 2], size).round(3)
    layers = sheets(stacked_view(pixels, *shapes, megapixels=ALL.size / 1e6))
    assert abs(composite(layers) - composite([pixels.astype(float)])).max() < 1.5
    if seed < 4:
        assert (layers[0][..., 3] == 255)[pixels[..., 3] == 255].all()


def test_the_plate_carries_a_slanted_horizon_across_the_hole():
    truth, hole = over(BLUE, soft(box(160, 0, 900, 240, 15), 0.6), GREEN), disc(160, 124, 45)
    plate, _ = sheets(stacked_view(over(RED, hole * 1.0, truth), ALL, hole))
    assert (abs(plate[..., :3] - truth).max(2) > 50)[hole].mean() < 0.05


def three_shapes():
    shapes = [ALL, disc(100, 120, 50), box(160, 200, 400, 100), disc(250, 80, 30)]
    pixels = np.zeros((*SHAPE, 3))
    for shape, colour in zip(shapes, [BLUE, RED, GREEN, (250, 250, 0)], strict=True):
        pixels[shape] = colour
    return stacked_view(pixels, *shapes)


def test_stuff_joins_the_plate_unless_it_hides_a_thing():
    things = ("stuff", "sky"), ("thing", "ball"), ("stuff", "grass"), ("thing", "ball")
    files = layer_files(with_things(three_shapes(), *things, occludes=[(3, 1)]))
    assert list(files) == ["layers/01-background.png", "layers/02-ball-1.png", "layers/03-ball-2.png"]
    assert decoded(files["layers/01-background.png"])[[100, 220], 100, :3] == pytest.approx(np.array([BLUE, GREEN]), abs=5)
    view = with_things(three_shapes(), *things, occludes=[(3, 2)])
    files = layer_files(view)
    assert list(files)[2] == "layers/03-grass.png"
    assert decoded(files["layers/02-ball-1.png"])[160, 100].tolist() == [*RED, 255]
    assert ((decoded(subject_file(view))[..., 3] > 127) == disc(250, 80, 30)).all()


def test_names_stay_text_and_stay_in_the_folder():
    names = "../../Zoë <&> \x00", "/\\..", "x" * 500
    view = with_things(three_shapes(), ("stuff", None), *(("thing", name) for name in names))
    assert list(layer_files(view))[1:] == ["layers/02-Zoë.png", "layers/03-layer.png", f"layers/04-{'x' * 48}.png"]
    labels = [
        group.get("{http://www.inkscape.org/namespaces/inkscape}label") for group in ElementTree.fromstring(layers_svg(view))
    ]
    assert labels == ["stuff", "../../Zoë <&> \ufffd", *names[1:]]


def test_wires_and_letters_come_off_onto_a_layer_each():
    wires, letter = [box(160, y, 280, 3) for y in (100, 130)], box(60, 40, 8, 30)
    ground = over(RED, disc(160, 120, 50) * 1.0, GREEN)
    view = stacked_view(over(BLUE, soft(letter, 0.6), over((0, 0, 0), soft(sum(wires), 0.6), ground)), ALL, disc(160, 120, 50))
    plain = {"salience": 1, "group": None, "gain": 9, "length": 280, "mean_width": 3, "tortuosity": 1, "contrast": -1, "blur": 1}
    curves = [
        Curve(id=i, points=np.linspace([20, y], [300, y], 141), widths=np.full(141, 3), colours=np.zeros((3, 3)), **plain)
        for i, y in ((1, 100), (2, 130))
    ]
    lettering = Lettering(glyphs=outlines(letter)[1], ink=np.array(BLUE), paper=np.array(GREEN))
    text = TextObject(id=1, box=np.zeros(4), polygon=np.zeros((4, 2)), gain=9, lettering=lettering)
    overlays = [Overlay(kind=kind, id=i, rank=2, over=[1, 2]) for kind, i in (("curve", 1), ("curve", 2), ("text", 1))]
    layers = replace(view.document.layers, overlays=overlays)
    view = view.with_parts(curves=Curves(curves=curves, groups=[]), objects=[text], layers=layers)
    files = layer_files(view)
    assert list(files)[2:] == ["layers/03-curves.png", "layers/04-text.png"]
    plate, front, lines, letters = map(decoded, files.values())
    assert (abs(composite([plate, front])[..., :3] - ground).max(2) > 30).sum() < 80
    assert lines[[100, 130], 160, 3].min() > 240 and letters[40, 60, 3] > 240
    assert abs(composite([plate, front, lines, letters])[..., :3] - view.image.source).max() < 1.5
    assert len(layer_files(view.with_parts(settings=view.document.settings | {"layers": {"count": 2}}))) == 2


def test_the_command_writes_the_layers_and_the_subject(here):
    imparse("layers a.png -o out --no-pictures")
    imparse("export out --to png")
    layers = [decoded(path.read_bytes()) for path in sorted(Path("out/a.png/layers").iterdir())]
    assert len(layers) == 3 and layers[0][..., 3].min() == 255
    assert abs(composite(layers)[..., :3] - decoded(Path("a.png").read_bytes())).max() < 1.5
    assert decoded(Path("out/a.png/subject.png").read_bytes())[[5, 30], 80, 3].tolist() == [0, 255]
