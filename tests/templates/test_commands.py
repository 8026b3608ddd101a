import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.support import SAMPLES, documents, imparse, save, saved

FLOTSAM = SAMPLES / "templates/flotsam.jpg"
QUICK = "--pipeline classical --set objects.templates.alternatives=1"


@pytest.fixture(scope="module")
def learned_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learned")
    imparse(f"learn '{SAMPLES}/templates/anchors' --name 'ancre à jas' -o templates {QUICK}", cwd=folder)
    return folder / "templates"


@pytest.fixture
def template(learned_once, here):
    shutil.copytree(learned_once, "templates")
    shutil.copy(FLOTSAM, ".")
    return Path("templates/ancre à jas.json")


def test_found_objects_and_their_parts_reach_the_document_the_graph_and_the_exports(template):
    assert template.with_suffix(".png").exists()
    found = imparse("find flotsam.jpg --template templates --pipeline classical").stdout
    imparse("objects - -o out", stdin=found)
    document = saved("out/flotsam.jpg")
    assert [(item["kind"], item["name"]) for item in document["objects"]] == [("template", "ancre à jas")] * 3
    parts = {(edge["source"], edge["target"]) for edge in document["graph"]["edges"] if edge["relation"] == "part"}
    assert {("template/1", f"template-part/{part['id']}") for part in document["objects"][0]["parts"]} <= parts
    assert Path("out/flotsam.jpg/objects.png").exists()
    imparse("export out --to coco")
    coco = json.loads(Path("out/coco.json").read_bytes())
    names = {category["id"]: category["name"] for category in coco["categories"]}
    assert [names[entry["category_id"]] for entry in coco["annotations"]] == ["ancre à jas"] * 3

    template.write_text(json.dumps(json.loads(template.read_bytes()) | {"name": "other"}))
    imparse("find flotsam.jpg --template templates --pipeline classical -o out")
    assert {item["name"] for item in saved("out/flotsam.jpg")["objects"]} == {"other"}


def test_the_parse_keeps_them(template):
    (document,) = documents(imparse("parse flotsam.jpg --template templates --pipeline classical --skip sketch --skip curves"))
    assert sum(item["kind"] == "template" for item in document["objects"]) == 3


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[: len(text) // 2], "cut off"),
        (lambda text: text.replace(b'"version": 1', b'"version": 2'), "newer version"),
        (lambda text: text.replace(b'"stroke"', b'"trunk"'), "prototype"),
        (lambda text: b"{}", "no templates in this folder"),
    ],
)
def test_a_bad_template_gets_one_line(template, damage, words):
    template.write_bytes(damage(template.read_bytes()))
    (line,) = imparse("find flotsam.jpg a.png --template templates", status=1).errors
    assert words in line


def test_bad_examples_get_one_line_and_nothing_is_written(here):
    Path("empty").mkdir()
    Path("cut.png").write_bytes(Path("a.png").read_bytes()[:60])
    save("clear.png", np.zeros((40, 40, 4), np.uint8))
    for given, words in [("empty", "empty: no images"), ("a.png cut.png", "cut.png: "), ("clear.png", "too little shows")]:
        (line,) = imparse(f"learn {given} --name x -o out", status=1).errors
        assert words in line
    (line,) = imparse("learn a.png --name ../x -o out", status=2).errors
    assert "cannot name a file" in line and not Path("out").exists()


def test_learning_again_keeps_the_earlier_template(template):
    before = template.read_bytes()
    imparse(f"learn a.png --name 'ancre à jas' -o templates {QUICK}")
    assert template.read_bytes() != before == Path("templates/earlier/1", template.name).read_bytes()


def test_discover_saves_templates_and_counts_with_them(here):
    imparse("discover - -o out", stdin=(SAMPLES / "templates/charms.jpg").read_bytes())
    names = [item["name"] for item in saved("out/stdin")["objects"]]
    assert [names.count(path.stem) for path in sorted(Path("out/discovered").glob("element-*.json"))] == [14, 10, 7]
