import numpy as np
import pytest

from imparse.errors import InputError
from imparse.image import Image
from imparse.stages.cues.settings import CueSettings
from imparse.stages.cues.stage import find_cues
from imparse.stages.depth.shading.energy import shading_pull, slope_pulls
from imparse.stages.depth.shading.light import fit_lighting, normals_of
from imparse.stages.depth.shading.plate import Plate
from imparse.stages.depth.shading.settings import ShadingSettings
from imparse.stages.depth.shading.surface import from_shading
from imparse.stages.sketch.settings import SketchSettings
from imparse.stages.sketch.stage import find_sketch

LIGHT = np.array([-0.55, 0.35, 0.76]) / np.linalg.norm([-0.55, 0.35, 0.76])
ALBEDO = np.array([0.8, 0.6, 0.4])
Y, X = np.indices((160, 240), float)
CRESTS = (40, 95, 150, 205)


def true_normals(height):
    return normals_of(np.stack(np.gradient(height)[::-1])).transpose(1, 2, 0)


def photograph(height, light=LIGHT):
    return (255 * ((true_normals(height) @ light).clip(0)[..., None] * ALBEDO + 0.01) ** (1 / 2.2)).astype(np.uint8)


def shaded(pixels, light=None, **settings):
    image = Image.of(pixels)
    return from_shading(
        image, find_sketch(image, find_cues(image, CueSettings()), SketchSettings()), ShadingSettings(**settings), light
    )


def degrees(a, b):
    return np.degrees(np.arccos((a * b).sum(-1).clip(-1, 1))).mean()


def curtain():
    return sum(8 * np.exp(-0.5 * ((X - crest - 0.05 * (Y - 80)) / 7) ** 2) for crest in CRESTS)


@pytest.mark.parametrize("size", [0.16, 0.008])
def test_a_ball_gives_its_shape_light_and_colour(size):
    height = np.sqrt((70**2 - (X - 130) ** 2 - (Y - 80) ** 2).clip(0))
    mask = height > 12
    found = shaded(np.dstack([photograph(height), 255 * mask.astype(np.uint8)]), size=size)
    assert degrees(found.normals[mask], true_normals(height)[mask]) < 8
    assert degrees(found.light, LIGHT) < 8
    assert found.albedo == pytest.approx(ALBEDO, abs=0.08)
    assert found.height[80, 130] - found.height[80, 190] == pytest.approx(height[80, 130] - height[80, 190], rel=0.25)
    assert not found.height[~mask].any()


@pytest.mark.parametrize("side", [1, -1])
def test_folds_stand_out_whichever_side_the_light_is_on(side):
    found = shaded(photograph(curtain(), LIGHT * [side, 1, 1]))
    assert degrees(found.normals, true_normals(curtain())) < 6
    assert sorted(fold.points[:, 0].mean() for fold in found.folds) == pytest.approx(CRESTS, abs=3)
    assert np.median(np.concatenate([fold.widths for fold in found.folds])) == pytest.approx(7, rel=0.25)
    assert np.median(np.concatenate([fold.heights for fold in found.folds])) == pytest.approx(8, rel=0.35)


def test_a_given_light_is_kept_and_turns_ridges_into_grooves():
    found = shaded(photograph(-curtain()), light=tuple(3 * LIGHT))
    assert found.light == pytest.approx(LIGHT)
    assert np.corrcoef(found.normals[..., 0].ravel(), true_normals(-curtain())[..., 0].ravel())[0, 1] > 0.8


@pytest.mark.parametrize("light", [(0, 0, 0), (1, 0, -1), (np.nan, 0, 1)])
def test_an_impossible_light_is_refused(light):
    with pytest.raises(InputError, match="light"):
        shaded(np.zeros((4, 4, 3), np.uint8), light)


@pytest.mark.parametrize("shape", [(1, 1), (1, 60), (60, 2), (40, 50)])
@pytest.mark.parametrize("fill", ["black", "noise", "speckled alpha", "transparent"])
def test_odd_images_give_unit_normals(shape, fill):
    pixels = np.random.default_rng(0).integers(256, size=(*shape, 4), dtype=np.uint8)
    found = shaded(
        {"black": 0 * pixels[..., :3], "noise": pixels[..., :3], "speckled alpha": pixels, "transparent": 0 * pixels}[fill]
    )
    assert np.linalg.norm(found.normals, axis=2) == pytest.approx(np.ones(shape), abs=1e-3)
    assert np.isfinite(np.r_[found.height.ravel(), found.light, found.albedo]).all()


def test_the_light_is_fitted_despite_a_cast_shadow():
    normals = normals_of(np.random.default_rng(0).normal(0, 0.5, (2, 2000)))
    brightness = 0.7 * (LIGHT @ normals).clip(0) * (np.arange(2000) > 200) + 0.05
    lighting = fit_lighting(brightness, normals, None)
    assert degrees(lighting.direction, LIGHT) < 2
    assert lighting.strength == pytest.approx(0.7, abs=0.05)


def test_the_plate_integrates_slopes():
    height = 10 * np.sin(X / 30) * np.cos(Y / 25)
    plate = Plate(np.full(height.shape, 0.01, np.float32))
    plate.relax(slope_pulls(np.float32(np.gradient(height)[::-1]), np.ones(height.shape, np.float32)))
    assert (plate.height - height).std() < 0.05


def test_the_shading_term_is_the_derivative_of_lamberts_law():
    slopes, change = np.random.default_rng(0).normal(0, [[[[0.3]]], [[[1e-5]]]], (2, 2, 5, 5))
    before, after = (np.tensordot(LIGHT, normals_of(each), 1) for each in (slopes, slopes + change))
    assert (shading_pull(slopes, before, LIGHT, np.ones((5, 5))).axis * change).sum(0) == pytest.approx(after - before, abs=1e-8)
