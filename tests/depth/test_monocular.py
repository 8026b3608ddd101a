import cv2
import numpy as np
import pytest

from imparse.document.layers import Layers, Occlusion, Surface
from imparse.stages.depth.monocular import from_layers


def nearness(surfaces, pairs=(), learned=None, sky=(), flat=False, fronts=()):
    """From labels and (front, back) pairs."""
    ranks = {number: sum(front == number for front, _ in pairs) for number in range(1, surfaces.max() + 1)}
    layers = Layers(
        surfaces=[Surface(id=i, regions=[i], rank=rank, outline=[], colour=np.zeros(3)) for i, rank in ranks.items()],
        occludes=[Occlusion(front=front, back=back, probability=1) for front, back in pairs],
    )
    return from_layers(layers, surfaces, learned, list(sky), flat, np.reshape(fronts, (-1, 2, 2)))


def halves():
    surfaces = np.ones((200, 300), np.int32)
    surfaces[:, 143:] = 2
    return surfaces


def blurred(values):
    """A map as the head gives it: coarse, and soft at outlines."""
    return cv2.GaussianBlur(cv2.resize(values.astype(np.float32), (56, 42), interpolation=cv2.INTER_AREA), (0, 0), 0.6)


def test_a_soft_step_in_the_learned_map_becomes_one_pixel_wide():
    steps = np.diff(nearness(halves(), [(2, 1)], blurred(halves() == 2))[100])
    assert steps[142] > 0.85 and abs(np.delete(steps, 142)).max() < 0.02


@pytest.mark.parametrize("learned", [None, blurred(0.2 * (halves() == 2))], ids=["rows", "learned"])
def test_the_surface_in_front_is_nearer_even_against_the_map(learned):
    found = nearness(halves(), [(1, 2)], learned)
    assert found[100, 142] > found[100, 143]


def test_a_hint_outweighs_any_step():
    found = nearness(halves(), [(1, 2)], blurred(3 * (halves() == 2)), fronts=[(20, 20), (280, 20)])
    assert found[20, 20] > found[20, 280]


def test_without_a_learned_map_the_thing_with_the_lower_foot_is_nearer():
    surfaces = np.ones((200, 300), np.int32)
    surfaces[60:110, 50:90], surfaces[60:185, 210:250] = 2, 3
    found = nearness(surfaces, [(2, 1), (3, 1)])
    assert found[70, 230] > found[70, 70] > found[70, 150]


def test_the_sky_is_level_and_farthest_and_flat_art_has_only_steps():
    slope = blurred(np.linspace(0, 1, 300) * np.ones((200, 1)))
    found = nearness(halves(), [(1, 2)], slope, sky=[2])
    assert not found[:, 143:].any() and found[:, :143].min() > 0
    assert np.array_equal(nearness(halves(), [(2, 1)], flat=True), halves() - 1)


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1), (3, 3), (90, 70)])
@pytest.mark.parametrize("count", [1, 2, 40])
@pytest.mark.parametrize("learned", [None, blurred(halves())], ids=["rows", "learned"])
def test_any_labels_give_a_map_from_0_to_1_that_is_0_where_transparent(shape, count, learned):
    surfaces = np.random.default_rng(0).integers(count, size=shape, dtype=np.int32)
    found = nearness(surfaces, learned=learned)
    assert (found.shape, found.dtype) == (shape, np.float32)
    assert 0 <= found.min() <= found.max() <= 1
    assert not found[surfaces == 0].any()


def test_a_missing_step_opens_at_the_border_and_leaves_the_rest_of_the_map_alone():
    slope = blurred(np.linspace(0, 1, 300) * np.ones((200, 1)) + 0.2 * (halves() == 2))
    free, bent = (nearness(halves(), pairs, slope) for pairs in ([], [(1, 2)]))
    assert bent[100, 142] > bent[100, 143]
    assert np.allclose(bent[:, np.r_[:100, 190:300]], free[:, np.r_[:100, 190:300]], atol=1e-4)
