import json
import os
import pty
import subprocess
import sys
import tomllib
from pathlib import Path

import numpy as np
import pytest

from imparse.settings import presets
from tests.support import COMMAND, documents, imparse, save, saved, scene


def test_help_has_examples_and_imports_no_numerical_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "imparse", "parse", "--help"], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "imparse parse photo.jpg -o out" in done.stdout and "click" in imported
    assert not imported & {"numpy", "cv2", "numba", "scipy", "PIL", "onnxruntime", "networkx"}


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("regions gone.png --set regions.stepz=3", "regions.stepz"),
        ("regions gone.png --set regions.steps=many", "regions.steps"),
        ("sketch gone.png --detail 1.5", "detail"),
        ("sketch gone.png --detail nan", "detail"),
        ("sketch gone.png --pipeline fastest", "fastest"),
        ("sketch gone.png --pipeline bad.toml", "colour"),
        ("depth gone.png --from stereo", "--right"),
        ("depth gone.png --calib c.txt", "--right"),
        ("depth gone.png --light 1,2", "--light"),
        ("sketch - --files-from -", "standard input"),
        ("sketch", "no input"),
    ],
)
def test_wrong_usage_is_named_before_any_image_is_read(here, words, named):
    Path("bad.toml").write_text("[sketch]\ncolour = 1\n")
    done = imparse(words, status=2)
    assert named in done.errors[-1] and "gone.png" not in done.errors[-1] and not done.stdout


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "no such file"), (b"", "empty"), (b"hello", "not an image"), ("half", "cut off")]
)
def test_a_bad_file_gets_one_line_and_no_result(here, content, cause):
    if content is not None:
        Path("bad.png").write_bytes(Path("a.png").read_bytes()[:300] if content == "half" else content)
    (line,) = imparse("parse bad.png -o out", status=1).errors
    assert "bad.png" in line and cause in line and not Path("out").exists()


def test_an_output_folder_that_cannot_be_written_is_reported_first(here):
    (line,) = imparse("sketch gone.png a.png -o a.png/out", status=1).errors
    assert "cannot write to the output folder a.png/out" in line


def test_where_results_go(here):
    assert list(documents(imparse("curves a.png"))[0]) == [
        "format",
        "version",
        "image",
        "settings",
        "recipes",
        "warnings",
        "curves",
        "graph",
    ]
    assert os.listdir() == ["a.png"]
    assert not imparse("curves a.png -o out").stdout and saved("out/a.png")["image"]["path"] == "../../a.png"
    assert documents(imparse("curves a.png -o out --json"))[0]["image"]["path"] == "a.png"
    terminal = pty.openpty()
    subprocess.run([*COMMAND, "curves", "a.png"], stdout=terminal[1], check=True)
    assert Path("imparse-out/a.png/curves.png").exists()


def test_a_shown_preset_gives_the_same_settings_when_saved_on_windows(here):
    assert [line.split()[0] for line in imparse("pipelines").stdout.decode().splitlines()] == list(presets())
    assert set(presets()) == {"default", "fast", "best", "classical", "artwork", "curvilinear"}
    for name in presets():
        shown = imparse(f"pipelines {name}").stdout
        Path("mine.toml").write_bytes(b"\xef\xbb\xbf" + shown.replace(b"\n", b"\r\n"))
        assert imparse("pipelines mine.toml").stdout == shown and "regions" in tomllib.loads(shown.decode())
    assert documents(imparse("regions a.png --pipeline classical --steps 7"))[0]["settings"]["cues"]["source"] == "filters"


def test_skipping_a_stage_skips_those_that_need_it(here):
    (document,) = documents(imparse("parse a.png --skip regions --skip objects"))
    assert list(document["recipes"]) == ["sketch", "curves"]


def test_label_images(here):
    labels = (scene() == (200, 70, 40)).all(2).astype(np.uint8)
    save("labels/a.png", labels)
    save("small.png", labels[:50, :70])
    assert len(documents(imparse("layers a.png --regions labels"))[0]["regions"]) == 2
    (line,) = imparse("layers a.png --regions small.png", status=1).errors
    assert "70 x 50" in line and "160 x 120" in line
    save("labels/a.tif", labels)
    assert "several files match" in imparse("layers a.png --regions labels", status=1).errors[0]


def test_the_schema_is_printed():
    assert "sketch" in json.loads(imparse("schema").stdout)["$defs"]["Document"]["properties"]
