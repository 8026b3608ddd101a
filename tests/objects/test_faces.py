from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from skimage import data

from imparse.image import Image
from imparse.render.objects import paint_objects
from imparse.stages.objects.cascade import Proposal
from imparse.stages.objects.face import judge_face
from imparse.stages.objects.generic import region_cost
from imparse.stages.objects.settings import ObjectSettings
from tests.objects.drawing import accepted, portrait


@pytest.mark.parametrize("zoom", [0.3, 1, 2])
def test_a_face_is_found_once_at_any_size(zoom):
    (face,) = accepted(cv2.resize(portrait(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), text=False)
    assert np.hypot(*(face.polygon.mean(0) / zoom - [104, 118])) < 12


def test_the_model_favours_a_face_and_overrules_the_same_votes_on_texture():
    def judged(rgb):
        image = Image.of(rgb)
        return judge_face(image.rgb, image.grey, Proposal(np.array([104.0, 115.0]), 98, 14), ObjectSettings())

    face, gravel = judged(portrait()), judged(cv2.cvtColor(cv2.GaussianBlur(data.gravel(), (0, 0), 3), cv2.COLOR_GRAY2RGB))
    assert face.prior == gravel.prior
    assert face.gain > 0 > gravel.gain
    assert gravel.rival == "texture"


def test_the_coefficients_draw_the_face_back():
    rgb = portrait()
    (face,) = accepted(rgb, text=False)
    painted = np.zeros_like(rgb)
    paint_objects(painted, [face])
    x, y = face.polygon.mean(0).astype(int)
    middle = np.s_[y - 25 : y + 25, x - 20 : x + 20]
    assert np.corrcoef(painted[middle][..., 1].ravel(), cv2.GaussianBlur(rgb, (0, 0), 2)[middle][..., 1].ravel())[0, 1] > 0.85
    assert not painted[:20].any()


def test_a_face_under_transparency_is_not_reported():
    assert not accepted(np.dstack([portrait(), np.zeros((256, 220), np.uint8)]))


def test_threads_do_not_disturb_each_other():
    pictures = [portrait()[shift:] for shift in (0, 9, 17, 30)]

    def gains(rgb):
        return [face.gain for face in accepted(rgb, text=False)]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(gains, pictures)) == [gains(rgb) for rgb in pictures]


def test_each_region_model_wins_on_its_own_kind_of_patch():
    rng = np.random.default_rng(0)
    noise, (y, x) = rng.normal(size=(32, 32)), np.indices((32, 32))
    patches = {
        "flat": 100 + 5 * noise,
        "histogram": 200.0 * (noise > 0),
        "shading": 0.2 * (x - 10) ** 2 + 3 * y + 5 * noise,
        "texture": 100 + 200 * cv2.GaussianBlur(noise, (0, 0), 1.5),
    }
    assert [region_cost(patch, np.ones((32, 32), bool))[1] for patch in patches.values()] == list(patches)
