import numpy as np
import pytest

from imparse.document.layers import Layers, Occlusion, Surface
from imparse.document.sketch import Sketch, Stroke
from imparse.image import Image
from imparse.stages.cues.stage import Cues
from imparse.stages.depth.monocular.scene import from_layers
from imparse.stages.depth.monocular.settings import MonocularSettings
from imparse.stages.depth.monocular.springs import Springs, settle


def nearness(surfaces, pairs=(), lines=(), grey=128):
    """From labels, (front, back) pairs and straight strokes, without any cue."""
    shape = surfaces.shape
    image = Image.of(np.dstack([np.full(shape, grey)] * 3 + [255 * (surfaces > 0)]).astype(np.uint8))
    blank = np.zeros(shape, np.float32)
    cues = Cues(blank, blank, np.dstack([blank, blank]), np.zeros((1, 1, 8), np.float32))
    strokes = [
        Stroke(id=i, kind="edge", salience=1, blur=1, points=np.array(line, float), colours=np.zeros((1, 2, 3)))
        for i, line in enumerate(lines, 1)
    ]
    sketch = Sketch(
        strokes=strokes, nodes=[], textures=[], colour=np.zeros(3), shading=[], sketchable=0, coding_length={}, energy=[]
    )
    layers = Layers(
        surfaces=[Surface(id=i, regions=[i], rank=0, outline=[], colour=np.zeros(3)) for i in range(1, surfaces.max() + 1)],
        occludes=[Occlusion(front=front, back=back, probability=1) for front, back in pairs],
    )
    return from_layers(image, cues, sketch, layers, surfaces, MonocularSettings())


def plain(shape=(200, 300)):
    return np.ones(shape, np.int32)


@pytest.mark.parametrize(("front", "back"), [(1, 2), (2, 1)])
def test_the_front_surface_is_nearer_and_the_step_is_one_pixel_wide(front, back):
    surfaces = plain()
    surfaces[:, 143:] = 2
    steps = np.diff(nearness(surfaces, [(front, back)])[100]) * (front - back)
    assert steps[142] > 0.1
    assert abs(np.delete(steps, 142)).max() < 0.02


def test_of_two_things_on_the_ground_the_one_with_the_lower_foot_is_nearer():
    surfaces = plain()
    surfaces[80:] = 2
    surfaces[60:110, 50:90], surfaces[60:185, 210:250] = 3, 4
    found = nearness(surfaces, [(3, 1), (3, 2), (4, 1), (4, 2)])
    assert found[70, 230] > found[70, 70] > found[70, 150]
    assert abs(found[184, 230] - found[185, 230]) < 0.5 * (found[60, 230] - found[59, 230])


@pytest.mark.parametrize("step", [1, -1])
def test_a_wall_recedes_where_its_lines_converge(step):
    left, right = (20, 280)[::step]
    posts = [[(x, 0), (x, 120)] for x in (60, 150, 240)]
    found = nearness(plain(), lines=[*posts, [(left, 2), (right, 40)], [(left, 190), (right, 120)]])
    assert found[80, left] > found[80, right] + 0.2


def test_a_bright_band_faces_up_and_so_comes_nearer_faster():
    grey = np.full((200, 300), 90)
    grey[100:140] = 200
    lit, even = nearness(plain(), grey=grey), nearness(plain())
    assert lit[138, 150] - lit[102, 150] > 1.1 * (even[138, 150] - even[102, 150])


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1), (3, 3), (90, 70)])
@pytest.mark.parametrize("count", [1, 2, 40])
def test_any_labels_give_a_map_from_0_to_1_that_is_0_where_transparent(shape, count):
    surfaces = np.random.default_rng(0).integers(count, size=shape, dtype=np.int32)
    found = nearness(surfaces)
    assert (found.shape, found.dtype) == (shape, np.float32)
    assert 0 <= found.min() <= found.max() <= 1
    assert not found[surfaces == 0].any()


def test_the_springs_settle_where_least_squares_puts_them():
    rng = np.random.default_rng(0)
    (first, second), rise, weight, rest = rng.integers(12, size=(2, 40)), rng.normal(size=40), rng.random(40), rng.random(12)
    design = np.vstack([(np.eye(12)[second] - np.eye(12)[first]) * weight[:, None] ** 0.5, 0.1 * np.eye(12)])
    exact = np.linalg.lstsq(design, np.r_[rise * weight**0.5, 0.1 * rest])[0]
    assert settle([Springs(first, second, rise, weight)], rest, 0.01) == pytest.approx(exact, abs=1e-3)
