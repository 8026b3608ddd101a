import subprocess
import sys
from pathlib import Path

import imparse
from imparse.document.model import SECTIONS
from imparse.pipeline import plan
from imparse.pipeline.table import STAGES
from imparse.runtime import store
from imparse.runtime.files import content_hash
from imparse.runtime.manifest import WEIGHTS, models
from imparse.settings import Settings
from tests.support import ROOT, scene


def test_imports_run_one_way():
    done = subprocess.run(
        [Path(sys.executable).with_name("lint-imports"), "--no-cache"], cwd=ROOT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_the_table_covers_the_document_the_settings_and_the_models():
    assert sorted(key for stage in STAGES.values() for key in stage.sections) == sorted(SECTIONS)
    assert all(stage.sections[0] == name and hasattr(Settings(), name) for name, stage in STAGES.items())
    assert all(getattr(imparse, name).__name__ == name for name in STAGES)
    assert {model for stage in STAGES.values() for model in stage.models} <= models().keys()


def test_the_manifest_lists_every_file_with_its_hash():
    shipped = {model.file for model in models().values() if model.origin == "shipped" and model.command}
    assert shipped == {path.name for path in WEIGHTS.iterdir()} - {"manifest.toml"}
    for name, model in models().items():
        assert model.origin == "hub" or content_hash(store.place_of(name).read_bytes()) == model.sha256, name


def test_a_result_is_not_reused_once_its_model_has_changed(monkeypatch):
    before = imparse.objects(imparse.curves(scene()))
    fingerprint = plan.fingerprint
    monkeypatch.setattr(plan, "fingerprint", lambda name: "retrained" if name == "faces" else fingerprint(name))
    after = imparse.objects(imparse.curves(before))
    assert after.recipes["objects"].key != before.recipes["objects"].key and after.curves is before.curves
