"""Each converter on a made-up download."""

import subprocess
import sys

import cv2
import numpy as np
import pytest

from tests.support import ROOT, tree
from tests.training.downloads import BERKELEY, BOARD, NAMES, WALL, board
from training.data.__main__ import CONVERTERS, LISTS, main


def first(data, name):
    """The first image of a set, as BGR, and its truth."""
    path = min((data / name / "images").iterdir())
    return cv2.imread(str(path)), dict(np.load(data / name / "truth" / f"{path.stem}.npz"))


def is_red(image):
    return image[..., 1] < image[..., 2] // 2


@pytest.mark.parametrize("name", CONVERTERS)
def test_every_set_has_a_list_and_holds_the_listed_images(data, name):
    listed = (LISTS / f"{name}.txt").read_text().split()
    assert listed and len(set(listed)) == len(listed)
    for part in (data / name).iterdir():
        assert sorted(path.stem for path in part.iterdir()) == NAMES[name]


def test_photos_keep_their_bytes_and_every_persons_drawing(data):
    _, truth = first(data, "photos")
    original = data.parent / "downloads/BSR/BSDS500/data/images/train/1.jpg"
    assert (data / "photos/images/1.jpg").read_bytes() == original.read_bytes()
    assert truth["segments"].shape == truth["boundaries"].shape == (2, *BERKELEY)
    assert truth["segments"].dtype == np.uint16 and truth["boundaries"].dtype == bool


def test_figure_points_into_the_figure_and_gives_the_regions_that_were_labelled(data):
    _, truth = first(data, "figure")
    mask = board(BERKELEY)
    for side, inside in ((3, True), (-3, False)):
        x, y = np.rint(truth["points"] + side * truth["towards_figure"]).astype(int).T
        assert (mask[y, x] == inside).all()
    given = cv2.imread(str(data / "figure/given/1.png"), cv2.IMREAD_UNCHANGED)
    assert given.dtype == np.uint16 and (given == mask + 1).all()


@pytest.mark.parametrize("name", ["horses", "subjects", "people"])
def test_masks_lie_on_their_photos(data, name):
    image, truth = first(data, name)
    assert truth["mask"].dtype == bool and (truth["mask"] == is_red(image)).mean() > 0.98


@pytest.mark.parametrize("name", ["cracks", "wires"])
def test_lines_are_solid(data, name):
    mask = first(data, name)[1]["mask"]
    assert mask[40:44].all() and mask.sum() == 4 * mask.shape[1]


def test_faces_stay_grey(data):
    assert cv2.imread(str(data / "face-crops/images/s2-3.png"), cv2.IMREAD_UNCHANGED).shape == (112, 92)


def test_small_things_lie_over_large_ones_and_crowds_apart(data):
    image, truth = first(data, "things")
    assert image.shape[:2] == truth["labels"].shape == (384, 512)
    assert truth["names"].tolist() == ["person", "cup"]
    assert np.bincount(truth["labels"].ravel())[1:].tolist() == [256 * 144 - 64 * 48, 64 * 48]
    assert truth["crowd"][:, :32].all() and not truth["crowd"][:, 32:].any()


def test_keypoints_shrink_with_the_photo(data):
    image, truth = first(data, "people")
    assert image.shape[:2] == (336, 448)
    assert truth["keypoints"] == pytest.approx(np.tile([210, 175, 2], (17, 1)))


def test_seen_pixels_match_at_their_disparity(data):
    left, truth = first(data, "stereo")
    right = cv2.imread(str(data / "stereo/right/Board1.png"))
    y, x = np.nonzero(truth["seen"])
    assert (left[y, x] == right[y, x - truth["disparity"][y, x].astype(int)]).all()
    assert np.isnan(truth["disparity"][0]).all() and not truth["seen"][0].any()
    assert (~truth["seen"][60]).sum() == WALL + (BOARD - WALL)  # beyond the frame, and behind the board


def test_rooms_have_distances_at_half_size(data):
    image, truth = first(data, "rooms")
    assert image.shape[:2] == (341, 448) and truth["distance"].shape == (170, 224)
    near = is_red(image[:340:2, ::2])
    assert np.median(truth["distance"][near]) == 128 and np.median(truth["distance"][~near]) == 255


def test_a_set_with_a_missing_file_is_named_and_not_half_made(data, tmp_path):
    (tmp_path / "cracks.txt").write_text("001 002")
    (tmp_path / "wires.txt").write_text("1")
    words = [data.parent / "downloads", tmp_path / "made", "--lists", tmp_path, "--only", "cracks", "wires"]
    done = subprocess.run([sys.executable, "-m", "training.data", *words], cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1 and len(done.stderr.splitlines()) == 1 and "002.mat" in done.stderr
    assert [path.name for path in (tmp_path / "made").iterdir()] == ["wires"]


def test_sets_that_are_there_are_left_alone(data):
    before = tree(data)
    assert main(["nowhere", str(data)]) == 0 and tree(data) == before


def test_each_missing_download_gets_one_line(capsys):
    assert main(["nowhere", "made"]) == 1
    assert [line.split(":")[0] for line in capsys.readouterr().err.splitlines()] == list(CONVERTERS)
