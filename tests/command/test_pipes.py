import json
import re
import subprocess
from pathlib import Path

import pytest

from tests.support import COMMAND, documents, imparse, save, scene, tree


def test_a_chain_of_commands_equals_the_single_command(here):
    save("in/deep/big.png", scene(zoom=4))
    stream = imparse("sketch in --working-size 0.1 --seed 4").stdout
    for command in ("regions", "layers"):
        stream = imparse(f"{command} -", stdin=stream).stdout
    imparse("depth - -o chained", stdin=stream)
    imparse("depth in --working-size 0.1 --seed 4 -o single")
    assert tree("chained") == tree("single") and "deep/big.png/depth.png" in tree("single")


def test_parse_does_not_depend_on_what_ran_before(here):
    stream = imparse("curves -", stdin=imparse("layers a.png").stdout).stdout
    assert imparse("parse -", stdin=stream).stdout == imparse("parse a.png").stdout


def test_finished_stages_are_reused_even_when_indented_and_saved_on_windows(here):
    (document,) = documents(imparse("sketch a.png"))
    document["sketch"]["strokes"][0]["salience"] = 0.123
    text = b"\xef\xbb\xbf" + (json.dumps(document, indent=2) + "\n").replace("\n", "\r\n").encode() * 2
    results = documents(imparse("layers -", stdin=text))
    assert [result["sketch"] for result in results] == [document["sketch"]] * 2 and "layers" in results[0]


def test_whole_numbers_may_lose_their_point_as_in_jq(parsed):
    text = re.sub(rb"(\d)\.0\b", rb"\1", Path("out/sign.png/parse.json").read_bytes())
    Path("out/sign.png/parse.json").write_bytes(text)
    imparse("render out/sign.png -o again")
    assert all(data == tree("out/sign.png")[name] for name, data in tree("again/sign.png").items() if name.endswith(".png"))


def test_an_image_on_standard_input_travels_in_the_document(here):
    stream = imparse("sketch -", stdin=Path("a.png").read_bytes()).stdout
    Path("a.png").unlink()
    imparse("layers - -o out", stdin=stream)
    assert {"stdin/layers.png", "stdin/parse.json"} <= tree("out").keys()


def test_failures_keep_their_place_along_a_pipe(here):
    first = imparse("curves a.png gone.png a.png", status=1)
    second = imparse("regions -", status=1, stdin=first.stdout)
    assert [sorted(d.keys() & {"regions", "error"}) for d in documents(second)] == [["regions"], ["error"], ["regions"]]
    assert documents(second)[1] == {
        "format": "imparse",
        "version": 1,
        "image": {"path": "gone.png"},
        "error": "no such file or directory",
    }


def test_documents_leave_as_they_finish_and_a_closed_reader_ends_the_run_quietly(here):
    line = imparse("curves a.png").stdout
    with subprocess.Popen(
        [*COMMAND, "curves", "-"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0
    ) as run:
        run.stdin.write(line)
        assert run.stdout.readline() == line
        run.stdout.close()
        run.stdin.write(line)
        assert run.wait(60) == 0 and run.stderr.read() == b""


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "malformed"),
        (lambda text: text.replace(b'"width":160', b'"width":"wide"'), "malformed"),
        (lambda text: text.replace(b'"version":1', b'"version":2'), "newer version"),
        (lambda text: b'{"hello": 1}', "not an imparse document"),
        (lambda text: save("a.png", scene(1)) or text, "has changed"),
        (lambda text: Path("a.png").unlink() or text, "is gone"),
    ],
)
def test_a_bad_document_gets_a_message_that_says_which(here, spoil, message):
    (line,) = imparse("regions -", status=1, stdin=spoil(imparse("curves a.png").stdout)).errors
    assert message in line
