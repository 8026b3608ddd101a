from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from skimage import data

from imparse.image import Image
from imparse.render.objects import paint_objects
from imparse.stages.objects import odds, referee
from imparse.stages.objects.face import judge_face
from imparse.stages.objects.generic import region_cost
from imparse.stages.objects.proposer import Proposal
from imparse.stages.objects.settings import ObjectSettings
from imparse.stages.objects.stage import find_objects
from tests.objects.drawing import accepted, portrait, sign


@pytest.mark.parametrize("zoom", [0.3, 1, 2])
def test_a_face_is_found_once_at_any_size(zoom):
    (face,) = accepted(cv2.resize(portrait(), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA), text=False)
    assert np.hypot(*(face.polygon.mean(0) / zoom - [104, 118])) < 12


@pytest.mark.parametrize("degrees", [-40, -20, 30])
def test_a_tilted_face_is_found_with_its_tilt(degrees):
    turn = cv2.getRotationMatrix2D((104, 118), -degrees, 1)
    (face,) = accepted(cv2.warpAffine(portrait(), turn, (220, 256), borderValue=(160, 150, 140)), text=False)
    across = face.face.corners[1] - face.face.corners[0]
    assert np.degrees(np.arctan2(across[1], across[0])) == pytest.approx(degrees, abs=15)


def test_a_face_in_profile_is_found():
    faces = accepted(np.dstack([data.camera()[:300, 100:400]] * 3), text=False)
    assert max(faces, key=lambda face: face.gain).polygon.mean(0) == pytest.approx([125, 140], abs=15)


def test_a_face_of_a_dozen_working_pixels_is_judged_in_the_source():
    rgb = np.full((900, 1200, 3), 130, np.uint8)
    rgb[500:628, 700:810] = cv2.resize(portrait(), (110, 128), interpolation=cv2.INTER_AREA)
    (face,) = accepted(rgb, megapixels=0.08, text=False)
    assert face.polygon.mean(0) * 1200 / 327 == pytest.approx([752, 559], abs=10)


def test_buttons_coins_and_words_are_not_faces():
    buttons = data.coffee().copy()
    for x, radius in ((60, 45), (500, 28)):
        cv2.circle(buttons, (x, 70), radius, (205, 200, 190), -1, cv2.LINE_AA)
        for offset in np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)]) * (radius // 3):
            cv2.circle(buttons, (x + offset[0], 70 + offset[1]), radius // 7, (30, 30, 30), -1, cv2.LINE_AA)
    for rgb in (buttons, np.dstack([data.coins()] * 3), sign(["Noel 808 @ oOo", "Goose & Co"])[0]):
        assert not accepted(rgb, text=False)


@pytest.mark.parametrize("texture", [data.gravel, data.grass, data.brick])
def test_textures_hold_no_face(texture):
    assert not accepted(np.dstack([texture()] * 3), text=False)


def test_the_model_favours_a_face_and_overrules_even_odds_on_texture():
    def judged(rgb):
        image = Image.of(rgb)
        return judge_face(image.rgb, image.grey, Proposal(np.array([104.0, 119.0]), 94, 0, 0), 0, ObjectSettings())

    face, gravel = judged(portrait()), judged(cv2.cvtColor(cv2.GaussianBlur(data.gravel(), (0, 0), 3), cv2.COLOR_GRAY2RGB))
    assert face.gain > 0 > gravel.gain
    assert gravel.rival == "texture"


def test_the_referee_settles_even_odds_for_a_person_and_against_a_cat_and_gravel():
    settings = ObjectSettings()
    evidence = -settings.face_prior / settings.proposer_weight

    def prior(rgb, x, y, size, has_trunk=True):
        return odds.prior_odds(rgb, [Proposal(np.array([x, y], float), size, 0, evidence)], settings, has_trunk)[0]

    assert prior(portrait(), 104, 119, 94) > 1
    assert prior(data.chelsea(), 250, 160, 260) < 0
    assert prior(np.dstack([data.gravel()] * 3), 104, 119, 94) < -1
    assert prior(portrait(), 104, 119, 94, has_trunk=False) == pytest.approx(0)


def test_without_the_trunk_faces_are_found_and_the_referee_is_not_asked(monkeypatch):
    monkeypatch.setattr(odds, "DOUBT", np.inf)
    monkeypatch.setattr(referee, "run_trunk", lambda *_: pytest.fail("the trunk was run"))
    assert find_objects(Image.of(portrait()), ObjectSettings(text=False), has_trunk=False).proposals[0].gain > 0


def test_only_other_sure_faces_of_its_size_are_company():
    sizes, sureness = np.array([30, 34, 40, 200, 32]), np.array([5, 5, -1, 5, 0])
    assert np.exp(odds.company_odds(sizes, sureness)) == pytest.approx([2, 2, 3, 1, 3])


def test_every_face_of_a_group_is_found_down_to_the_smallest():
    rgb = np.full((200, 420, 3), 140, np.uint8)
    for place, width in enumerate((36, 42, 50, 60, 70)):
        rgb[60 : 60 + width * 7 // 6, 80 * place :][:, :width] = cv2.resize(
            portrait(), (width, width * 7 // 6), interpolation=cv2.INTER_AREA
        )
    assert sorted(face.polygon[:, 0].mean() // 80 for face in accepted(rgb, text=False)) == [0, 1, 2, 3, 4]


def test_a_face_holds_no_other_face(monkeypatch):
    proposals = [Proposal(np.array([104.0, 119.0]), 94, 0, 12), Proposal(np.array([110.0, 140.0]), 34, 0, 10)]
    monkeypatch.setattr("imparse.stages.objects.face.propose_faces", lambda *_: proposals)
    (face,) = accepted(portrait(), text=False)
    assert face.box[2] > 80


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
