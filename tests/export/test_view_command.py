"""`imparse view`: its server, and corrections through it in a real browser."""

import http.client
import json
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import cv2
import psutil
import pytest

from imparse import load
from tests.export.browsing import DESKTOP, PHONE
from tests.support import COMMAND, ROOT, SAMPLES, imparse, save, saved, scene

BAR, RIGHT_END, DISC, PAPER, SQUARE = (50, 120), (281, 120), (160, 60), (20, 20), (280, 205)
RESULT = "out/a.png"


@pytest.fixture(scope="module")
def parsed_drawing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drawing")
    save(folder / "a.png", cv2.rectangle(scene(zoom=2), (260, 185), (300, 225), (30, 140, 60), -1))
    imparse("parse a.png -o out --no-pictures", cwd=folder)
    return folder


@pytest.fixture
def drawing(parsed_drawing, here):
    shutil.copytree(parsed_drawing, here, dirs_exist_ok=True)


@contextmanager
def serving(result):
    """The address that the command prints, and its process."""
    with subprocess.Popen([*COMMAND, "view", result], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().strip(), server
        finally:
            server.terminate()
        assert "Traceback" not in server.stderr.read()


@pytest.fixture
def address(drawing):
    with serving(RESULT) as (printed, _):
        yield printed


def request(address, path="", body=None, **headers):
    """The status and the content of the answer. The path is sent as it is."""
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc)
    target = path if path.startswith("/") else parts.path + path
    connection.request("GET" if body is None else "POST", target, None if body is None else json.dumps(body), headers)
    with connection.getresponse() as answer:
        return answer.status, json.load(answer) if "json" in answer.headers["Content-Type"] else answer.read()


def correct(address, action, *points, **more):
    status, answer = request(address, "correct", {"action": action, "points": points, **more})
    return answer["hints" if status == 200 else "error"]


def thing_at(result, point):
    return next(thing for thing in result.things if thing.id == result.thing_labels[point[::-1]])


def rank_at(result, point):
    return next(surface.rank for surface in result.layers.surfaces if surface.id == result.surface_labels[point[::-1]])


def use(tab, tool, *points):
    tab.click(f"[data-tool={tool}]")
    for point in points:
        tab.click_at(point)
    return tab.said()


def test_the_server_keeps_to_itself(drawing):
    with serving(RESULT) as (address, server):
        listening = [link.laddr for link in psutil.Process(server.pid).net_connections() if link.status == "LISTEN"]
        assert listening == [("127.0.0.1", urlsplit(address).port)]
        assert request(address)[0] == request(address, Host="localhost:8000")[0] == 200
        assert request(address, Host="elsewhere.test")[0] == 400
        assert {request(address, path)[0] for path in ("/", "/wrong/", "/%C3%A9/", "/backdrop/photo")} == {403}
        assert request(address, "/save", {})[0] == 403 and request(address, "save")[0] == 405
        for path in ("parse.json", "../../a.png", "backdrop/..%2F..%2Fa.png", "backdrop/a.png", "static/app.py"):
            assert request(address, path)[0] in (400, 404)
        assert correct(address, "pick", DISC)
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == 0 and "without saving" in server.stderr.read()
    assert "hints" not in saved(RESULT)


def test_what_cannot_be_viewed_gets_one_line(address):
    assert imparse("view out", 1).errors == [
        f"imparse: out has no parse.json; give the result folder of one image, such as {RESULT}"
    ]
    for words in ("nothing", "a.png", f"{RESULT} --port {urlsplit(address).port}"):
        assert len(imparse(f"view {words}", 1).errors) == 1
    without = "import sys; sys.modules['flask'] = None; from imparse.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", without, "view", RESULT], capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr == "imparse: the viewer's server is an extra: pip install 'imparse[view]'\n"
    Path("a.png").unlink()
    assert len(imparse(f"view {RESULT}", 1).errors) == 1


def test_later_corrections_overrule_earlier_ones_and_bad_ones_change_nothing(address):
    assert "outside the image" in correct(address, "pick", (999, 0))
    assert "takes 2 points" in correct(address, "join", BAR) and "blank" in correct(address, "rename", BAR, name=" ")
    assert "Invalid enum" in correct(address, "__init__", BAR) and "nothing to undo" in request(address, "undo", {})[1]["error"]
    assert correct(address, "front", DISC)[0]["points"][0] == list(DISC)
    assert [hint["points"][0] for hint in correct(address, "front", BAR)] == [list(BAR)]
    correct(address, "rename", DISC, name="sign")
    assert correct(address, "join", BAR, DISC) == [{"kind": "thing", "points": [list(BAR), list(DISC)], "name": "sign"}]
    assert [hint["points"] for hint in correct(address, "part", BAR, DISC)] == [[list(BAR)], [list(DISC)]]


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_clicks_correct_the_parse_and_can_be_undone(open_tab, address, device):
    tab = open_tab(address, device)
    before = tab.layers()
    assert tab.zoom() * 320 > 380 and tab.is_within("#tabs" if device is PHONE else "#key", "body")
    assert use(tab, "join", DISC, SQUARE) == "Joined." and len(tab.layers()) == len(before) - 1
    assert "your hints" in tab.text_content("#key")
    assert use(tab, "part", BAR, RIGHT_END) == "Parted." and len(tab.layers()) == len(before)
    tab.press("Escape")
    assert use(tab, "join", DISC, SQUARE) == "both points lie on one thing already"
    for _ in range(2):
        tab.click("#undo")
        assert tab.said() == "Undone."
    assert tab.layers() == before and tab.get_attribute("#save", "aria-disabled") == "true"
    tab.click("#redo")
    tab.said()
    tab.reload()
    assert len(tab.layers()) == len(before) - 1


def test_saving_writes_what_the_hints_would_give_and_keeps_the_rest(open_tab, address):
    for form in ("html", "coco"):
        imparse(f"export out --to {form}")
    before, tab = load(RESULT), open_tab(address)
    tab.select_option("#backdrop", "depth")
    assert tab.colour_at(DISC)[1] < tab.colour_at(BAR)[1]
    assert use(tab, "front", DISC) == "Brought to the front."
    assert tab.colour_at(DISC)[1] > tab.colour_at(BAR)[1]
    use(tab, "rename")
    tab.fill("#name", "<i>moon</i>")
    tab.press("Enter")
    assert tab.said() == "Renamed." and any(name.startswith("<i>moon</i>") for name in tab.layers())
    tab.click("#save")
    assert tab.said() == "Saved in a.png, with the hints in hints.json."

    after = load(RESULT)
    assert after.document.stages == before.document.stages and thing_at(after, DISC).name == "<i>moon</i>"
    assert rank_at(after, DISC) > rank_at(after, BAR) and rank_at(before, DISC) < rank_at(before, BAR)
    assert load(f"{RESULT}/earlier/1").hints is None and not json.loads(Path("out/coco.json").read_text())["images"]
    again = json.loads(imparse(f"parse a.png --hints {RESULT}/hints.json").stdout)
    assert all(again[key] == saved(RESULT)[key] for key in ("hints", "regions", "things", "layers", "depth"))
    tab.goto(Path("out/index.html").absolute().as_uri())
    tab.click("a")
    assert any("moon" in name for name in tab.layers())


def test_the_keyboard_alone_corrects_and_saves(open_tab, address):
    tab = open_tab(address)
    count = len(tab.layers())
    tab.tab_to("[data-tool=rename]")
    tab.press("Enter", "Enter")
    tab.keyboard.type("bar\n")
    assert tab.said() == "Renamed."
    tab.tab_to("[data-tool=join]")
    tab.press("Enter")
    tab.tab_to("[role=treeitem]")
    tab.press("ArrowDown", "Enter")
    assert tab.said() == "Joined." and len(tab.layers()) == count - 1
    for key, word in (("Control+z", "Undone"), ("Control+s", "Saved")):
        tab.press(key)
        assert tab.said().startswith(word)
    assert thing_at(load(RESULT), BAR).name == "bar" and len(saved(RESULT)["layers"]["surfaces"]) == count


def test_a_click_on_a_photo_picks_a_thing_and_leaves_the_command_as_it_was(here):
    shutil.copy(SAMPLES / "astronaut.jpg", ".")
    imparse("layers astronaut.jpg -o out --no-pictures")
    with serving("out/astronaut.jpg/parse.json") as (address, _):
        assert correct(address, "pick", (30, 150)) and request(address, "save", {})[0] == 200
    result = load("out/astronaut.jpg")
    assert thing_at(result, (30, 150)).kind == "thing" and result.document.stages == ["regions", "things", "layers"]


def test_a_released_document_can_be_corrected(here):
    shutil.copytree(ROOT / "tests/fixtures/format-1", "old")
    Path("old/parse.json").rename("old/first.json")
    with serving("old/first.json") as (address, _):
        assert correct(address, "rename", DISC, name="disc") and request(address, "save", {})[0] == 200
    result = load("old/first")
    assert thing_at(result, DISC).name == "disc" and all(surface.thing for surface in result.layers.surfaces if surface.regions)
    assert {*load("old/first.json").document.stages, "things"} == {*result.document.stages}
