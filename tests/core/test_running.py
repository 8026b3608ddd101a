"""The order in which stages run, and the work that a later command is spared."""

import json
import subprocess
import sys
import threading

import pytest

import imparse
from imparse.pipeline.plan import make_plan
from imparse.runtime import parallel
from imparse.settings import Settings, changed
from imparse.stages.features import stage as features
from tests.support import SAMPLES

PHOTO = SAMPLES / "astronaut.jpg"
SMALL = {"working_size": 0.03, "settings": {"features.patches": 100, "features.cells": 64}}


@pytest.mark.parametrize("inputs", [(), ("right",), ("regions",), ("template",)])
@pytest.mark.parametrize("surfaces", ["things", "regions"])
def test_every_stage_comes_after_those_that_it_reads(inputs, surfaces):
    plan = make_plan("parse", changed(Settings(), {"layers.surfaces": surfaces}), inputs)
    order = plan.by_urgency()
    assert sorted(order) == sorted(plan.stages)
    assert all(order.index(other) < order.index(stage) for stage in order for other in plan.reads(stage))


def test_the_sketch_of_one_photo_is_left_to_a_spare_thread():
    assert make_plan("parse", Settings(), ()).by_urgency()[-3:] == ["layers", "sketch", "depth"]


def test_a_call_that_no_spare_thread_took_runs_in_the_one_that_asks(monkeypatch):
    monkeypatch.setattr(parallel, "_cap", 2)
    release = threading.Event()
    with parallel.spare_threads() as offer:
        busy, queued = offer(release.wait), offer(threading.get_ident)
        assert queued() == threading.get_ident()
        release.set()
        assert busy()


def test_the_networks_can_start_before_numba_is_loaded():
    code = "import sys, imparse.batch.work, imparse.stages.cues.stage; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.fixture(scope="module")
def things():
    return imparse.things(PHOTO, **SMALL).to_json()


def test_later_commands_do_not_run_the_pretrained_networks_again(things, monkeypatch):
    whole = imparse.depth(PHOTO, **SMALL)
    monkeypatch.setattr(features, "network", lambda name: pytest.fail(f"{name} ran again"))
    piped = imparse.depth(imparse.load(imparse.layers(imparse.load(things)).to_json()))
    assert piped.to_json() == whole.to_json() and (piped.maps["nearness"] == whole.maps["nearness"]).all()


def test_a_document_without_the_readings_gives_the_same_layers(things):
    document = json.loads(things)
    del document["scene"]["readings"]
    with_them, without = (json.loads(imparse.layers(imparse.load(start)).to_json()) for start in (things, document))
    assert with_them["layers"] == without["layers"]


@pytest.mark.parametrize("damage", [{"rows": 0}, {"rows": 997}, {"nearness": ""}, {"rows": 1, "nearness": "///////////="}])
def test_damaged_readings_are_named(things, damage):
    document = json.loads(things)
    document["scene"]["readings"] |= damage
    with pytest.raises(imparse.InputError, match="malformed document"):
        imparse.load(document)


def test_layers_of_regions_are_made_of_the_regions_that_the_things_cut():
    result = imparse.parse(
        PHOTO, skip=["objects", "curves", "sketch"], **SMALL | {"settings": SMALL["settings"] | {"layers.surfaces": "regions"}}
    )
    assert sorted(region for surface in result.layers.surfaces for region in surface.regions) == [r.id for r in result.regions]


def test_a_parse_loads_no_library_that_would_slow_its_start():
    """The second run counts, since compiling loads all of numba."""
    code = f"import sys, imparse; imparse.parse({str(PHOTO)!r}, **{SMALL}); print(*sys.modules)"
    imported = [subprocess.check_output([sys.executable, "-c", code], text=True) for _ in range(2)][-1].split()
    assert not {"scipy.linalg", "scipy.ndimage", "networkx", "numba.np.arraymath"} & set(imported)
