"""Textons are found where they were planted, and bring blades and weave into the synthesis."""

import cv2
import numpy as np
import pytest
from msgspec.structs import replace
from skimage import data

from imparse.document.sketch import Textons
from imparse.errors import InputError
from imparse.render.sketch_synthesis import synthesize
from imparse.stages.sketch.energy import Costs
from imparse.stages.sketch.settings import SketchSettings
from imparse.stages.sketch.textons import find_textons, texton_plane
from imparse.textures.echo import echo
from imparse.textures.textons import SHAPES, draw_textons, pursue_textons
from tests.sketch.drawings import sketch_of
from tests.textures.drawn import weave

COSTS = Costs.of(SketchSettings(), 0.5, 481 * 321)


def correlation(first, second):
    return np.corrcoef(first.ravel(), second.ravel())[0, 1]


def redrawn(sketch, grey):
    return synthesize(sketch, grey.shape, np.random.default_rng(0))[..., 0]


@pytest.mark.parametrize("seed", range(4))
def test_pursuit_finds_planted_bars_in_noise(seed):
    rng = np.random.default_rng(seed)
    places = (np.arange(20, 160, 40)[:, None] * 160 + np.arange(20, 160, 40)).ravel()
    planted = np.column_stack([places, rng.integers(SHAPES, size=(16, 3)), rng.choice([-15, 15], 16)])
    plane = draw_textons((160, 160), planted, 10.0)
    found = pursue_textons(plane + rng.normal(0, 3, plane.shape).astype(np.float32), np.full(plane.shape, 3000), 10.0, 100)
    assert 16 <= len(found) <= 24
    assert correlation(draw_textons(plane.shape, found, 10.0), plane) > 0.85


def test_noise_and_transparent_pixels_get_none():
    noise = np.random.default_rng(0).normal(0, 8, (90, 120)).astype(np.float32)
    assert find_textons(noise, np.ones(noise.shape, bool), COSTS) is None
    opaque = np.indices(noise.shape)[1] < 60
    found = find_textons(10 * noise, opaque, COSTS)
    assert (found.skips.cumsum() % found.columns).max() < 62


def test_grass_is_redrawn_with_its_own_blades():
    grey = np.ascontiguousarray(data.grass()[:300:2, :300:2])
    sketch = sketch_of(np.dstack([grey] * 3))

    def likeness(sketch):
        return correlation(*(p - cv2.GaussianBlur(p.astype(float), (0, 0), 1.5) for p in (redrawn(sketch, grey), grey)))

    assert likeness(sketch) > 0.55 > likeness(replace(sketch, textons=None))


def test_a_weave_is_redrawn_as_a_weave():
    grey = weave(132, 8)
    picture = redrawn(sketch_of(np.dstack([grey] * 3)), grey)
    assert correlation(picture[:, 8:], picture[:, :-8]) > 0.6


def test_the_echo_runs_along_the_textons_nearby():
    places = np.random.default_rng(0).choice(96 * 192, 200)
    upright = places % 192 >= 96
    textons = np.column_stack([places, upright * SHAPES[0] // 2, np.tile([2, 0, 5], (200, 1))])
    noise = echo(draw_textons((96, 192), textons, 10.0), np.random.default_rng(0))
    for half, along in ((noise[:, :60], 1), (noise[:, -60:], 0)):
        assert np.diff(half, axis=along).std() < 0.5 * np.diff(half, axis=1 - along).std()


@pytest.mark.parametrize(
    "edit",
    [
        {"skips": np.array([600])},
        {"skips": np.array([-1])},
        {"shapes": np.array([[16], [0], [0]])},
        {"shapes": np.array([0, 0, 0])},
        {"amplitudes": np.array([1, 2])},
        {"step": 1e300},
    ],
)
def test_wrongly_edited_textons_are_refused(edit):
    textons = Textons(1.0, 30, np.array([599]), np.array([[15], [4], [1]]), 10.0, np.array([3]))
    assert texton_plane((20, 30), textons).any()
    with pytest.raises(InputError, match="textons need"):
        texton_plane((20, 30), replace(textons, **edit))
