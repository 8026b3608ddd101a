import numpy as np

from imparse.runtime.manifest import WEIGHTS
from training import features
from training.templates import __main__ as templates
from training.templates import figures, natural


def test_the_file_has_the_shipped_arrays(data, monkeypatch):
    monkeypatch.setattr(features, "PATCHES", 80)
    monkeypatch.setattr(features, "CELLS", dict.fromkeys(features.CELLS, 0))
    monkeypatch.setattr(figures, "SCENE_PATCHES", 80)
    monkeypatch.setattr(figures, "LEAST_AREA", 50)
    monkeypatch.setattr(natural, "EVERY", dict.fromkeys(natural.EVERY, 1))
    monkeypatch.setattr(natural, "WORDS", 16)
    templates.main([str(data), "--cache", "features", "--steps", "2", "--out", "templates.npz"])
    made, shipped = np.load("templates.npz"), np.load(WEIGHTS / "templates.npz")
    assert made.keys() == shipped.keys()
    for name, array in shipped.items():
        assert made[name].shape[1:] == array.shape[1:] and np.isfinite(made[name]).all(), name
