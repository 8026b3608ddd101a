"""Two steps of the shape prior's trainer."""

import numpy as np
import onnxruntime

from imparse.stages.layers.prior import CELLS
from training import completion


def test_what_shows_is_never_covered_and_some_covers_hide_nothing():
    rng, masks = np.random.default_rng(0), [np.full((64, 40), 255, np.uint8)]
    shown, cover, hidden = np.stack([completion.example(rng, masks) for _ in range(50)], 1)
    assert (shown + cover).max() < 1.01 and (hidden <= cover).all()
    assert 0 < ((hidden.max((1, 2)) == 0) & (cover.max((1, 2)) > 0)).sum() < 25


def test_the_trained_prior_reads_a_window(data, capsys):
    completion.main([str(data), "--steps", "2", "--out", "completion.onnx"])
    assert "IoU of hidden parts 0." in capsys.readouterr().out
    feed = {"silhouettes": np.ones((1, 2, CELLS, CELLS), np.float32)}
    (logits,) = onnxruntime.InferenceSession("completion.onnx").run(["logits"], feed)
    assert logits.shape == (1, 1, CELLS, CELLS) and np.isfinite(logits).all()
