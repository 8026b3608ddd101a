"""Nothing that a user made or waited for is lost, and nothing outdated passes for current."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest

import imparse as api
from tests.support import COMMAND, SAMPLES, imparse, save, saved, scene, tree


def test_a_replaced_result_is_kept_whole_and_is_no_input(here):
    for name in ("left", "right"):
        shutil.copy(SAMPLES / f"stereo/{name}.jpg", ".")
    imparse("depth left.jpg --right right.jpg -o out --working-size 0.05 --no-pictures")
    before, disparity = saved("out/left.jpg"), tree("out/left.jpg")["data/disparity.pfm"]
    done = imparse("sketch left.jpg -o out --working-size 0.04")
    assert [line for line in done.errors if "kept" in line] == [
        "imparse: left.jpg: kept the earlier result in out/left.jpg/earlier/1"
    ]
    assert "depth" not in saved("out/left.jpg") and saved("out/left.jpg/earlier/1")["depth"] == before["depth"]
    assert tree("out/left.jpg/earlier/1")["data/disparity.pfm"] == disparity
    assert api.load("out/left.jpg/earlier/1").picture("depth").any()
    assert len(imparse("export out --to graphml --json").stdout.splitlines()) == 1


def test_adding_a_stage_or_running_again_keeps_nothing(here):
    for words in ("sketch", "curves", "sketch --force"):
        imparse(f"{words} a.png -o out")
    assert not Path("out/a.png/earlier").exists()


@pytest.mark.parametrize(
    "edit", [(b'"salience":', b'"note":"mine","salience":'), (b'"sketch":{"strokes"', b',"sketch":{"strokes"')]
)
def test_an_edited_or_broken_document_is_kept_as_it_was_written(here, edit):
    imparse("sketch a.png -o out")
    text = Path("out/a.png/parse.json").read_bytes().replace(*edit, 1)
    Path("out/a.png/parse.json").write_bytes(text)
    imparse("sketch a.png -o out")
    assert Path("out/a.png/earlier/1/parse.json").read_bytes() == text.replace(b"../../a.png", b"../../../../a.png")


def gathered(form):
    if form == "csv":
        with open("out/curves.csv", encoding="utf-8-sig", newline="") as file:
            return list(dict.fromkeys(row["image"] for row in csv.DictReader(file)))
    if form == "coco":
        return [image["file_name"] for image in json.loads(Path("out/coco.json").read_bytes())["images"]]
    return [part.partition("/parse.html")[0] for part in Path("out/index.html").read_text().split('<a href="')[1:]]


def with_line(seed):
    picture = scene(seed)
    picture[110:112, 5:155] = 20
    return picture


@pytest.mark.parametrize("form", ["csv", "coco", "html"])
def test_a_gathered_file_follows_single_images_and_names_no_private_folder(here, form):
    for seed, name in enumerate(["a.png", "deep/b.png"]):
        save(f"acme-job/{name}", with_line(seed))
    imparse("curves acme-job -o out")
    imparse(f"export out --to {form}")
    whole = tree("out")
    assert gathered(form) == ["a.png", "deep/b.png"]
    assert not [name for name, data in whole.items() if b"acme-job" in data and not name.endswith(("parse.json", ".imparse"))]
    imparse(f"export out/deep/b.png --to {form}")
    assert tree("out") == whole
    save("acme-job/a.png", with_line(5))
    assert any("export again" in line for line in imparse("curves acme-job -o out").errors)
    assert gathered(form) == ["deep/b.png"] and any(Path("out/earlier/1").glob("[ci]*"))


def test_an_export_does_not_outlive_its_image(here):
    imparse("sketch a.png -o out")
    imparse("export out --to svg")
    drawing = tree("out")["a.png/sketch.svg"]
    imparse("curves a.png -o out")
    assert tree("out")["a.png/sketch.svg"] == drawing
    save("a.png", scene(1))
    imparse("sketch a.png -o out")
    assert "a.png/sketch.svg" not in tree("out") and tree("out")["a.png/earlier/1/sketch.svg"] == drawing


def test_moved_images_keep_their_folders_and_a_copy_gets_its_own(here):
    save("one/a.png", scene())
    save("two/a.png", scene(1))
    imparse("curves one two -o out")
    folders = sorted(Path("out").iterdir())
    Path("one").rename("uno")
    Path("two").rename("dos")
    imparse("curves dos uno -o out")
    assert sorted(Path("out").iterdir()) == folders and not any(Path("out").glob("*/earlier"))
    assert [saved(folder)["image"]["path"] for folder in folders] == ["../../uno/a.png", "../../dos/a.png"]
    shutil.copytree("uno", "copy")
    imparse("curves copy -o out")
    assert len(list(Path("out").iterdir())) == 3


def test_commands_that_write_one_folder_at_once_all_land(here):
    runs = [
        subprocess.Popen([*COMMAND, stage, "a.png", "-o", "out", "-q"]) for stage in ("sketch", "curves", "objects", "regions")
    ]
    assert [run.wait() for run in runs] == [0] * 4
    assert saved("out/a.png")["recipes"].keys() == {"sketch", "curves", "objects", "regions"}
