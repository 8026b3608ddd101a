"""Two steps of the trainer of the face networks, and the labels that it learns from."""

import shutil
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from safetensors.torch import save_file

from imparse.runtime.manifest import WEIGHTS
from imparse.stages.objects.proposer import SCOUT, VERIFIER
from training.cues import network as cue_network
from training.proposer import __main__ as proposer
from training.proposer.photos import pose_of

HEAD = np.array([3j, 13 - 10j, -13 - 10j, 31 - 2j, -31 - 2j])  # nose, eyes and ears of a face 60 pixels wide


def marked(points):
    return np.column_stack([points.real, points.imag, np.full(len(points), 2)])


def with_heads(data):
    """A copy of the data in which each person has head points."""
    copy = shutil.copytree(data, Path("with-heads"))
    for path in (copy / "people/truth").iterdir():
        truth = dict(np.load(path))
        truth["keypoints"][:5] = marked(HEAD + (300 + 280j))
        np.savez(path, **truth)
    return copy


def test_both_networks_and_the_referee_fit_where_the_shipped_ones_go(data, monkeypatch, tmp_path):
    save_file(cue_network.Trunk().state_dict(), "imagenet.safetensors")
    monkeypatch.setattr(cue_network, "hf_hub_download", lambda *_, **__: "imagenet.safetensors")
    proposer.main([str(with_heads(data)), "--steps", "2", "--out", str(tmp_path)])
    for name, window in (("face-scout.onnx", SCOUT), ("face-verifier.onnx", VERIFIER)):
        feed = {"image": np.random.default_rng(0).uniform(0, 255, (3, 3, window.side, window.side)).astype(np.float32)}
        ours, theirs = (onnxruntime.InferenceSession(path).run(None, feed)[0] for path in (name, WEIGHTS / name))
        assert ours.shape == theirs.shape == (3, 5, 1, 1)
        assert np.isfinite(ours).all() and ours.std() > 0
    assert np.load("face-referee.npy").shape == np.load(WEIGHTS / "face-referee.npy").shape


@pytest.mark.parametrize("angle", [-0.4, 0, 0.3])
def test_head_points_give_the_place_size_and_tilt_of_a_face(angle):
    pose = pose_of(marked(HEAD * np.exp(1j * angle) + (200 + 100j)))
    assert pose[:3] == pytest.approx([200, 100, 60], abs=3)
    assert pose[3] == pytest.approx(angle, abs=0.05)
