"""A texture is learned, and drawn again from its document alone."""

import json
import os
from pathlib import Path

import cv2
import numpy as np
import pytest

import imparse
from imparse.stages.texture.sampling import bank_of, draw_sample
from imparse.textures.histograms import corrections, distance, quantiles_of
from imparse.textures.windows import gather, lattice
from tests import support
from tests.textures.drawn import power_law, weave

SMALL = {"texture.filters": 32, "texture.second_layer": 8, "texture.steps": 16, "texture.scales": 2}
OPTIONS = " ".join(f"--set {key}={value}" for key, value in SMALL.items())


@pytest.fixture(scope="module")
def learned():
    return imparse.texture(weave(), size=(96, 84), settings=SMALL)


def repetition(grey, period=12):
    return np.corrcoef(grey[:, period:].ravel(), grey[:, :-period].ravel())[0, 1]


def error(model, sample):
    bank = bank_of(model.scales[-1])
    image = ((sample - model.colour) @ np.linalg.pinv(model.axes)).astype(np.float32)
    return distance(bank.quantiles, quantiles_of(bank.responses(gather(image, lattice(image.shape), bank.side)))).mean()


def test_the_sample_has_the_weave_and_copies_none_of_it(learned):
    sample = learned.picture("texture-sample")[..., 0].copy()
    assert sample.shape == (84, 96)
    assert repetition(sample) > 0.3
    assert sample.std() == pytest.approx(weave().std(), rel=0.1)
    assert cv2.matchTemplate(weave(), sample[20:44, 20:44], cv2.TM_SQDIFF).min() > 9 * 24**2


def test_each_filter_brings_the_sample_nearer(learned):
    model = learned.texture
    errors = [error(model, draw_sample(model, (72, 72), np.random.default_rng(0), count)) for count in (0, 4, 40)]
    assert errors[0] > errors[1] > errors[2] and errors[2] < 0.4 * errors[0]
    finest = model.scales[-1]
    assert set(finest.kinds) >= {"learned", "second"}
    assert finest.errors[24:32].mean() < 0.6 * finest.errors[0]


def test_the_first_filters_chosen_find_the_direction_of_stripes():
    stripes = np.tile(128 + 80 * np.sin(np.arange(64) * 2 * np.pi / 4.3), (64, 1)).astype(np.uint8)
    model = imparse.texture(stripes, settings=SMALL | {"texture.scales": 1}).texture
    sample = draw_sample(model, (48, 48), np.random.default_rng(0), 8).astype(float)
    assert abs(np.diff(sample, axis=1)).mean() > 1.5 * abs(np.diff(sample, axis=0)).mean()


@pytest.mark.parametrize("size", [(64, 48), (37, 91), (16, 16)])
def test_a_sample_tiles_at_any_size(size):
    sample = imparse.texture(power_law(64, -2), size=size, settings=SMALL).picture("texture-sample")[..., 0].astype(float)
    assert sample.shape == size[::-1]
    for plane in (sample, sample.T):
        steps = abs(plane - np.roll(plane, 1, 0)).mean(1)
        assert steps[0] < 1.2 * steps[1:].max()


def test_colours_stay_together_and_transparent_ones_stay_out():
    share = (power_law(64, -1.5) > 128)[..., None]
    pixels = np.dstack([np.where(share, (200, 40, 30), (20, 60, 180)), np.full((64, 64), 255)]).astype(np.uint8)
    pixels[:, 44:] = (0, 255, 0, 0)
    sample = imparse.texture(pixels, size=(64, 64), settings=SMALL).picture("texture-sample").astype(int)
    assert sample[..., 1].max() < 90
    assert np.corrcoef(sample[..., 0].ravel(), sample[..., 2].ravel())[0, 1] < -0.95


def test_frame_draws_from_its_potentials():
    model = imparse.texture(weave(), sampler="frame", settings=SMALL | {"texture.frame_filters": 12}).texture
    sample = draw_sample(model, (60, 60), np.random.default_rng(0))
    for scale in model.scales:
        scale.slopes[:] = 0
    assert error(model, sample) < 0.5 * error(model, draw_sample(model, (60, 60), np.random.default_rng(0)))


def test_corrections_keep_ranks_and_reach_the_quantiles():
    rng = np.random.default_rng(0)
    responses, target = rng.standard_normal((1, 20000), np.float32), quantiles_of(rng.laplace(3, 2, (1, 20000)))
    moved = responses + corrections(responses.copy(), target)
    assert (np.diff(moved[0, responses[0].argsort()]) > -1e-4).all()
    assert distance(target, quantiles_of(moved))[0] < 0.02


def test_the_command_keeps_its_sample_and_render_needs_no_example(here):
    support.save("w.png", weave())
    support.imparse(f"texture w.png --size 80x48 {OPTIONS} --no-pictures -o out")
    assert {path.name for path in Path("out/w.png").glob("*.png")} == {"texture-sample.png"}
    os.remove("w.png")
    support.imparse("render out -o again")
    files = support.tree("again/w.png")
    assert files["texture-sample.png"] == Path("out/w.png/texture-sample.png").read_bytes() and "texture.png" in files


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.full((60, 60), 90, np.uint8), "is flat"),
        (weave(15), "too small"),
        (np.dstack([weave(), np.pad(np.full((12, 12), 255, np.uint8), 30)]), "too little that is opaque"),
    ],
)
def test_a_useless_example_is_refused(pixels, cause):
    with pytest.raises(imparse.InputError, match=cause):
        imparse.texture(pixels)


@pytest.mark.parametrize("size", ["99999x99999", "0x64", "big"])
def test_an_absurd_size_gets_one_line(here, size):
    (line,) = support.imparse(f"texture a.png --size {size}", status=2).errors
    assert "16 to 4096" in line


@pytest.mark.parametrize("key", ["filters", "second_layer", "quantiles", "tones", "errors"])
def test_an_edited_model_is_checked(learned, key):
    document = json.loads(learned.to_json())
    document["texture"]["scales"][0][key].pop()
    with pytest.raises(imparse.InputError, match="do not fit together"):
        imparse.load(document).picture("texture-sample")
