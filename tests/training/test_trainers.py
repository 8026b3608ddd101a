"""Two steps of each trainer. What it makes must fit where the shipped file or the printed settings go."""

import ast
import re

import numpy as np
import onnxruntime
import pytest
import torch
from msgspec.structs import replace
from safetensors.torch import save_file

from imparse.runtime.manifest import WEIGHTS
from imparse.stages.curves.settings import CurveSettings
from imparse.stages.layers.settings import LayerSettings
from imparse.stages.regions.settings import RegionSettings
from training import faces, layers, regions
from training.cues import __main__ as cues
from training.cues import network as cue_network
from training.curves import __main__ as curves
from training.logistic import logistic
from training.shading import __main__ as shading
from training.stereo import __main__ as stereo


def assert_replaces_the_shipped_network(name, channels):
    made, shipped = (onnxruntime.InferenceSession(path) for path in (name, WEIGHTS / name))
    feed = {shipped.get_inputs()[0].name: np.random.default_rng(0).uniform(0, 255, (1, channels, 48, 80)).astype(np.float32)}
    for output in shipped.get_outputs():
        (ours,), (theirs,) = (session.run([output.name], feed) for session in (made, shipped))
        assert ours.shape == theirs.shape and np.isfinite(ours).all() and ours.std() > 0


def test_cues(data, monkeypatch):
    start = cue_network.Trunk().state_dict()
    save_file(start, "imagenet.safetensors")

    def download(repository, file, revision):
        assert re.fullmatch("[0-9a-f]{40}", revision)
        return "imagenet.safetensors"

    monkeypatch.setattr(cue_network, "hf_hub_download", download)
    cues.main([str(data), "--steps", "2", "--scenes", "2", "--branch-steps", "0", "--out", "cues.onnx"])
    assert 0 < (torch.load("cues.pt")["trunk.conv1.weight"] - start["conv1.weight"]).abs().max() < 1e-3
    assert_replaces_the_shipped_network("cues.onnx", 3)


def test_stereo(data, capsys):
    stereo.main([str(data), "--steps", "2", "--out", "stereo.onnx"])
    assert re.search(r"step 2: loss \d", capsys.readouterr().out)
    assert_replaces_the_shipped_network("stereo.onnx", 3)


def test_shading(capsys):
    shading.main(["--steps", "2", "--scenes", "2", "--out", "shading.onnx"])
    assert re.search(r"step 2: .* \[ ?\d", capsys.readouterr().out)
    assert_replaces_the_shipped_network("shading.onnx", 6)


def test_faces(data, capsys):
    faces.main([str(data), "--out", "faces.npz"])
    made, shipped = np.load("faces.npz"), np.load(WEIGHTS / "faces.npz")
    for name, part in shipped.items():
        assert made[name].shape == part.shape and np.isfinite(made[name]).all()
    assert re.search(r"face_prior -?\d.*proposer_weight -?\d.*face_weight -?\d", capsys.readouterr().out)


def test_regions(data, capsys):
    regions.main([str(data), "--steps", "2"])
    printed = capsys.readouterr().out
    weights = ast.literal_eval(re.search("{.*}", printed)[0])
    assert replace(RegionSettings(), **weights) != RegionSettings() and min(weights.values()) > 0
    assert re.search(r"other folds: \[ ?\d", printed)


def test_curves(data, capsys):
    curves.main([str(data), "--steps", "2", "--scenes", "1"])
    *steps, settings = capsys.readouterr().out.splitlines()
    assert len(steps) == 2 and settings.startswith(CurveSettings.__name__)
    scores = ast.literal_eval(re.search("{.*}", steps[-1])[0])
    assert scores["cracks"] > 0.8 and scores["wires"] > 0.8


def test_layers(data, capsys):
    layers.main([str(data)])
    weights = {name: float(value) for name, value in re.findall(r"(\w+) = (.*)", capsys.readouterr().out)}
    assert set(weights) <= set(LayerSettings.__struct_fields__)
    assert weights["enclosure"] > 0  # the board lies within the wall, and before it


def test_missing_sets_are_named_before_any_work(capsys):
    with pytest.raises(SystemExit):
        stereo.main(["nowhere"])
    assert "nowhere lacks stereo, photos" in capsys.readouterr().err


def test_logistic_regression_recovers_slopes_from_shares_of_votes():
    rng = np.random.default_rng(0)
    features, slopes = rng.normal(size=(200, 3)), np.array([1.5, -0.5, 0])
    shares, weights = 1 / (1 + np.exp(-features @ slopes)), rng.uniform(0.5, 2, 200)
    assert logistic(features, shares, weights, 1e-6) == pytest.approx(slopes, abs=1e-4)
    # Where the ridge counts, it balances the slope of the weighted likelihood.
    held = logistic(features, shares, weights, 20)
    assert features.T @ (weights * (shares - 1 / (1 + np.exp(-features @ held)))) == pytest.approx(20 * held, abs=1e-4)
