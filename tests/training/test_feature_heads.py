"""Two steps of each trainer that reads the pretrained networks' features."""

import json
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from skimage import data as photos

import imparse
from imparse.runtime import networks
from imparse.runtime.manifest import WEIGHTS
from imparse.stages.things import odds
from imparse.stages.things.heads import Mask
from imparse.stages.things.settings import ThingSettings
from training import detector, features
from training.cues import __main__ as cues
from training.depth import __main__ as depth
from training.kinds import __main__ as kinds
from training.things import __main__ as things
from training.things import fit, subject, teacher


@pytest.fixture
def words(data, monkeypatch):
    monkeypatch.setattr(features, "PATCHES", 80)
    monkeypatch.setattr(features, "CELLS", {name: min(cells, 64) for name, cells in features.CELLS.items()})
    return [str(data), "--cache", str(data.parent / "features")]


def test_trained_heads_take_the_place_of_the_shipped_ones(words, monkeypatch):
    things.main([*words, "--steps", "2", "--out", "masks.onnx"])
    subject.main([*words, "--steps", "2", "--out", "subject.onnx"])
    depth.main([*words, "--steps", "2", "--out", "nearness.onnx"])
    shipped, path_of = imparse.depth(photos.chelsea(), pipeline="fast"), networks.path_of
    monkeypatch.setattr(networks, "path_of", lambda name: made if (made := Path(f"{name}.onnx")).exists() else path_of(name))
    networks.network.cache_clear()
    try:
        ours = imparse.depth(photos.chelsea(), pipeline="fast")
    finally:
        networks.network.cache_clear()
    assert ours.scene.source == "networks" and not np.array_equal(ours.maps["nearness"], shipped.maps["nearness"])


def test_a_new_branch_changes_only_the_boundary_and_the_embedding(words):
    for name, steps in (("first.onnx", "0"), ("whole.onnx", "2")):
        cues.main([*words, "--first", str(WEIGHTS / "cues.onnx"), "--branch-steps", steps, "--out", name])
    feed = {"image": photos.chelsea()[None, :80, :112].transpose(0, 3, 1, 2).astype(np.float32)}
    first, *branched = (
        onnxruntime.InferenceSession(path).run(None, feed) for path in ("first.onnx", "whole.onnx", WEIGHTS / "cues.onnx")
    )
    for lines, figure, embedding in branched:
        assert np.array_equal(lines[0, 1], first[0][0, 1]) and np.array_equal(figure, first[1])
        assert 0 < abs(lines[0, 0] - first[0][0, 0]).mean() < 3 and 0 < abs(embedding - first[2]).mean() < 3


def test_kinds(words, data):
    stem = features.images_of(data, "photos")[0].stem
    rows = [f"photos,{stem},{x / 10},{y},{name}" for y, name in ((0.1, "sky"), (0.5, "other"), (0.9, "ground")) for x in range(8)]
    Path("points.csv").write_text("\n".join(["set,image,x,y,name", *rows]))
    kinds.main([*words, "--points", "points.csv", "--drawn", "10", "--out", "kinds.npz"])
    made, shipped = np.load("kinds.npz"), np.load(WEIGHTS / "kinds.npz")
    assert made["names"].tolist() == ["ground", "other", "sky"] and made["flat"].shape == shipped["flat"].shape
    assert made["stuff"].shape == (len(shipped["stuff"]), 3)


def test_detector_ranges(data):
    detector.main([str(data), "--out", "ranges.json"])
    made = json.loads(Path("ranges.json").read_text())
    assert made.keys() == json.loads((WEIGHTS / "detector-ranges.json").read_text()).keys()
    assert all(low <= 0 < high for low, high in made.values())


def test_the_fit_scores_a_reading_against_its_truth(tmp_path):
    """Made-up photos hold nothing that the detector knows, so this uses one that does, labelled by the program itself."""
    path = tmp_path / "data/things/images/a.png"
    for folder in ("images", "truth"):
        (tmp_path / "data/things" / folder).mkdir(parents=True)
    result = imparse.things(photos.astronaut())
    path.write_bytes(imparse.api.file_bytes(".png", photos.astronaut()))
    np.savez(tmp_path / "data/things/truth/a.npz", labels=(result.thing_labels == 1).astype(np.uint8))
    case = fit.load(tmp_path / "data", tmp_path / "cache", path)
    assert fit.quality([case], ThingSettings())["things"] > 0.6 > fit.quality([case], ThingSettings(birth=50))["things"]
    overlaps, on_things = fit.judged(np.array([[1, 1, 2, 2, 0]]), np.array([[1, 1, 1, 0, 0]]), 2)
    assert overlaps.tolist() == pytest.approx([2 / 3, 1 / 4]) and on_things.tolist() == [True, False]
    assert odds.signs(case.sight.proposals, case.sight.covers, case.sight.evidence).keys() >= odds.WEIGHTS["named"].keys()


def test_the_teacher_adds_only_sure_new_things_small_over_large(monkeypatch):
    def filled(rgb, boxes):
        masks = np.array([Mask(box, np.ones((2, 2), np.float32)).whole((100, 100)) for box in boxes])
        return masks, np.where(boxes[:, 1] < 0.8, 0.9, 0.5)

    monkeypatch.setattr(teacher, "_cut_out", filled)
    labels = np.zeros((100, 100), np.uint8)
    labels[:20, :20] = 1
    known, small, large, doubted, ill_cut = [0, 0, 20, 20], [50, 50, 60, 60], [40, 40, 80, 70], [0, 40, 20, 60], [0, 80, 20, 100]
    chances = np.array([[sure, 1 - sure] for sure in (0.99, 0.98, 0.97, 0.6, 0.95)])
    taught = teacher.with_taught_things(None, labels, chances, np.array([known, small, large, doubted, ill_cut]) / 100)
    assert np.bincount(taught.ravel())[1:].tolist() == [400, 1100, 100]
