"""The measures, on cases small enough to score by hand."""

import json

import numpy as np
import pytest

from benchmarks.case import Case
from benchmarks.quality import HERE
from benchmarks.race import RACES
from benchmarks.scores import boxes, pictures, surfaces, things
from benchmarks.sets import find_set
from benchmarks.tasks import TASKS
from tests.support import save


def case_with(folder, given=None, **truth):
    save(folder / "images/a.png", np.zeros((20, 20, 3), np.uint8))
    if given is not None:
        save(folder / "given/a.png", given)
    (folder / "truth").mkdir()
    np.savez(folder / "truth/a.npz", **truth)
    return Case(folder / "images/a.png")


def bands(*labels):
    """A 20 x 20 picture of equally wide upright bands."""
    return np.tile(np.repeat(np.array(labels, np.uint8), 20 // len(labels)), (20, 1))


def test_every_target_has_its_task_or_race():
    targets = json.loads((HERE / "targets.json").read_text())
    assert targets.pop("race").keys() == RACES.keys() and targets.keys() <= TASKS.keys()


def test_a_thing_cut_in_two_is_missed_and_leaves_strays(tmp_path):
    case = case_with(tmp_path, labels=bands(1, 2, 2, 0), crowd=np.zeros((20, 20), bool), names=["cup", "dog"])
    found = {"labels": bands(4, 5, 6, 7), "names": {4: "cup"}}
    assert things.things_total([things.things(found, case)]) == {"PQ": 0.4, "whole": 0.5, "named": 0.5, "layers": 4}
    assert things.picked(found, case) == [1, 0.5]


def test_brier_is_the_squared_doubt_about_the_true_order(tmp_path):
    case = case_with(tmp_path, bands(1, 2), points=[[10, 5]], towards_figure=[[1.0, 0.0]])
    found = {"labels": bands(1, 2), "rank": bands(0, 1).astype(float)}
    for claims, brier in (({(2, 1): 0.9}, 0.01), ({(1, 2): 0.9}, 0.81), ({}, 0.25)):
        assert surfaces.ownership(found | {"claims": claims}, case)["brier"] == pytest.approx(brier)


def test_the_given_hard_mask_has_a_matte_error_of_one(tmp_path):
    case = case_with(tmp_path, bands(0, 255), alpha=bands(0, 60, 200, 255))
    for alpha, error in ((bands(0, 255), 1), (case.truth["alpha"], 0)):
        stack = [np.ones((20, 20, 4)), np.dstack([alpha / 255] * 4)]
        assert pictures.matte({"stack": stack}, case) == {"error": error}


def test_a_second_detection_of_one_object_is_false(tmp_path):
    here, there = [0, 0, 8, 8], [10, 10, 8, 8]
    case = case_with(tmp_path, boxes=[here, there], names=["cup", "cup"])
    row = boxes.detections({"detections": [("cup", 3, here), ("cup", 2, here), ("cup", 1, there)]}, case)
    assert boxes.detections_total([row]) == pytest.approx({"AP": (1 + 2 / 3) / 2, "F": 0.8})


def test_faces_too_small_to_count_are_no_false_alarms(tmp_path):
    case = case_with(tmp_path, boxes=[[0, 0, 8, 8]], ignored=[[10, 10, 3, 3]])
    assert boxes.faces({"boxes": [[0, 0, 8, 8], [10, 10, 3, 3], [15, 0, 4, 4]]}, case).tolist() == [1, 2, 1]


def test_a_set_whose_sources_are_missing_is_not_made(tmp_path):
    assert [find_set(name, tmp_path, tmp_path, 0) for name in ("things", "clicked", "pasted", "cluttered", "wired")] == [None] * 5
