"""Documents that an earlier release wrote, and documents that a user edited."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

import imparse
from imparse.document.migrations import current_settings
from tests import support
from tests.support import ROOT

RELEASED = ROOT / "tests/fixtures/format-1"  # written by commit 9f1d95a
SECTIONS = ("sketch", "regions", "partition", "objects", "rejected", "curves", "layers", "depth", "graph")


@pytest.fixture
def released(tmp_path, monkeypatch):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("name", ["parse.json", "stereo.json"])
def test_a_released_document_opens_whole(released, name):
    written, result = json.loads(Path(name).read_bytes()), imparse.load(name)
    opened = json.loads(result.to_json())
    assert {key: opened.get(key) for key in SECTIONS} == {key: written.get(key) for key in SECTIONS}
    assert list(result.graph) == [node.name for node in result._view.nodes]
    result.save("again")
    assert all(result.export(form, "again") for form in ("svg", "ply", "graphml", "html"))
    carried = imparse.objects(result)
    assert len(carried.sketch.strokes) == len(written["sketch"]["strokes"]) and carried.objects is not None


def test_settings_that_moved_or_went_do_not_stop_a_document(released):
    moved = {"a.old": "b.c.new", "gone": None, "absent.key": "x"}
    assert current_settings({"a": {"old": 1, "kept": 2}, "gone": {"k": 3}}, moved) == {"a": {"kept": 2}, "b": {"c": {"new": 1}}}
    document = json.loads(Path("parse.json").read_bytes())
    document["settings"]["regions"]["forgotten"] = 1
    assert imparse.sketch(imparse.load(document)).sketch.strokes


def test_a_released_preset_still_loads(released):
    assert support.imparse("pipelines default.toml").stdout


EDITS = {
    "refers to region": lambda d: d["regions"].pop(),
    "refers to curve": lambda d: d["curves"]["curves"].clear(),
    "regions have the id 1": lambda d: d["regions"][1].update(id=1),
    "over the limit of 65535": lambda d: d["regions"][0].update(id=10**10),
    "belongs to 2 surfaces": lambda d: d["layers"]["surfaces"][0]["regions"].extend(d["layers"]["surfaces"][1]["regions"]),
    "refers to surface 99": lambda d: d["layers"]["occludes"][0].update(front=99),
    "the rank 1000000000": lambda d: d["layers"]["surfaces"][0].update(rank=10**9),
    "a width of 100000": lambda d: d["sketch"]["strokes"][0].update(width=100000),
    "points of 1e.09": lambda d: d["regions"][0]["outline"][0].append([1e9, 0]),
    "points of the wrong shape": lambda d: d["sketch"]["strokes"][0].update(points=[1, 2, 3]),
    "250 megapixels": lambda d: d["image"].update(width=100000, height=100000),
    "one width for each point": lambda d: d["curves"]["curves"][0].update(widths=[1]),
}


@pytest.mark.parametrize("cause", EDITS)
def test_a_bad_edit_is_named_on_loading(released, cause):
    document = json.loads(Path("parse.json").read_bytes())
    EDITS[cause](document)
    with pytest.raises(imparse.InputError, match=cause):
        imparse.load(document)


def test_deep_nesting_fails_one_document_of_a_stream(released):
    good = Path("parse.json").read_bytes()
    deep = good.replace(b'"warnings":', b'"deep":' + b"[" * 100_000 + b"]" * 100_000 + b',"warnings":', 1)
    done = support.imparse("export - --to graphml -o out", status=1, stdin=deep + good)
    assert "nested too deeply" in done.errors[0] and Path("out/a.png/parse.graphml").exists()


def test_a_result_pickles(released):
    result = imparse.depth("a.png", source="shading")
    again = pickle.loads(pickle.dumps(result))
    assert again.to_json() == result.to_json() and np.array_equal(again.picture("depth"), result.picture("depth"))
