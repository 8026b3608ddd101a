"""The viewer as a file, in a real browser."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from tests.export.browsing import EDGE, PHONE, SELECTED
from tests.support import ROOT, SAMPLES, imparse, save, saved, scene

NAME, TEXT = '<b>a & "b" $x #1?.png', "</script><i>STOP</i><!--"
BAR, DISC, PAPER, BEHIND_BAR = (50, 120), (160, 60), (20, 20), (160, 120)
RED, BLUE, CREAM = (200, 70, 40), (40, 90, 170), (240, 236, 220)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    save(folder / "in/deep/a.png", scene(zoom=2))
    imparse("parse in -o out --no-pictures", cwd=folder)
    imparse("export out --to html", cwd=folder)
    return folder / "out"


@pytest.fixture
def address(site):
    return (site / "deep/a.png/parse.html").as_uri()


@pytest.fixture
def tab(open_tab, address):
    return open_tab(address)


def near(colour, wanted):
    return abs(colour - wanted).max() < 16


def test_the_page_is_one_offline_file_without_corrections(tab, site):
    requests = []
    tab.on("request", lambda request: requests.append(request.url))
    tab.reload()
    assert near(tab.colour_at(DISC), BLUE)
    assert [url for url in requests if not url.startswith("data:")] == [tab.url]
    assert not tab.is_visible("#correcting") and not tab.is_visible("#save")


def test_users_text_stays_text(open_tab, here):
    shutil.copy(SAMPLES / "sign.png", NAME)
    document = json.loads(imparse(f"objects '{NAME}'").stdout)
    document["objects"][0]["text"] = TEXT
    imparse("export - --to html -o site", stdin=json.dumps(document).encode())
    tab = open_tab(Path("site/index.html").absolute().as_uri())
    assert tab.text_content("a b") == NAME
    tab.click("a")
    tab.click("[data-node^='text/']")
    assert tab.text_content("h1") == NAME and TEXT in tab.text_content("#details") and TEXT in tab.text_content("#rows")
    assert not tab.locator("b, i").count()


def test_a_link_leads_back_to_the_gallery(tab, site):
    tab.click("#gallery")
    assert tab.url == (site / "index.html").as_uri()
    shutil.copytree(site, site.with_name("other"))
    imparse("export out other --to html --jobs 1", cwd=site.parent)
    tab.goto(site.with_name("index.html").as_uri())
    tab.click("a")
    tab.click("#gallery")
    assert tab.url == site.with_name("index.html").as_uri()


def test_the_key_explains_what_is_shown_and_no_colour_has_two_meanings(tab):
    assert "edge" not in tab.text_content("#key") and not tab.count(EDGE)
    for name in ("strokes", "regions"):
        tab.click(f"[data-overlay={name}]")
    tab.click_at(DISC)
    assert all(words in tab.text_content("#key") for words in ("edge", "region of one colour", "outline of a thing", "selected"))
    colours = [swatch.get_attribute("style") for swatch in tab.locator(".swatch").all()]
    assert len(set(colours)) == len(colours) >= 4 and tab.count(EDGE)


def test_depth_is_shown_over_the_image_with_a_scale(tab):
    tab.select_option("#backdrop", "depth")
    tab.fill("#opacity", "100")
    far, depth = tab.colour_at(PAPER), tab.colour_at(BAR)
    assert depth[1] > far[1] + 50 and re.match("far.*near", tab.text_content("#scale"))
    tab.fill("#opacity", "50")
    assert near(tab.colour_at(BAR), (depth + RED) / 2)


def test_layers_are_listed_nearest_first_and_can_be_hidden_and_soloed(tab):
    tab.click_at(BAR)
    bar = tab.selected()
    assert tab.locator("[role=treeitem]").first.get_attribute("data-node") == bar
    assert "nearest first" in tab.text_content("#tree") and "1 of 3; 1 is nearest" in tab.text_content("#details")
    tab.press("Escape")
    tab.click(f"[data-node='{bar}'] .hide")
    assert near(tab.colour_at(BEHIND_BAR), BLUE) and near(tab.colour_at(BAR), CREAM)
    tab.click(f"[data-node='{bar}'] .solo")
    assert near(tab.colour_at(BAR), RED) and near(tab.colour_at(DISC), 0)
    tab.click("#show-all")
    assert near(tab.colour_at(BEHIND_BAR), RED) and near(tab.colour_at(DISC), BLUE)


def test_a_selected_layer_shows_its_hidden_part_and_stays_open(tab):
    tab.click_at(DISC)
    row = tab.locator(f"[data-node='{tab.selected()}']")
    assert tab.colour_at(BEHIND_BAR)[2] > RED[2] + 30 and near(tab.colour_at(BAR), RED)
    assert "hidden part" in tab.text_content("#key") and re.search(r"Visible area[\d,]+ px²", tab.text_content("#details"))
    row.locator(".twist").click()
    row.locator(".name").click()
    assert row.get_attribute("aria-expanded") == "true"


def test_overlays_and_selection_go_with_the_layers_when_they_are_pulled_apart(tab):
    tab.fill("#pull", "100")
    assert not tab.count(EDGE)
    tab.click("[data-overlay=strokes]")
    assert tab.count(EDGE) > 100
    red, blue = (np.argwhere(abs(tab.pixels()[..., :3] - colour).max(2) < 9).mean(0)[::-1] for colour in (RED, BLUE))
    assert red[0] > blue[0] + 100
    tab.mouse.click(*(red + tab.box("#picture")[:2]))
    assert "1 of 3" in tab.text_content("#details") and tab.count(SELECTED)


def test_in_the_parallax_preview_nearer_layers_move_more(tab):
    tab.click("#parallax")
    places = []
    for quarter in (1, 3):
        tab.evaluate(f"performance.now = () => {quarter} * 1000")
        pixels = tab.pixels()[..., :3]
        places.append([np.argwhere(abs(pixels - colour).max(2) < 9)[:, 1].max() for colour in (RED, BLUE)])
    bar, disc = np.subtract(*places)
    assert bar > 1.5 * disc > 10


def test_a_near_miss_that_slips_still_selects_a_stroke_and_shows_its_row(open_tab, address, site):
    tab = open_tab(address, {"viewport": {"width": 1000, "height": 500}})
    tab.click("[data-overlay=strokes]")
    x, y = tab.on_screen((160, 39.5))
    tab.mouse.move(x, y - 4)
    tab.mouse.down()
    tab.mouse.move(x + 2, y - 3)
    tab.mouse.up()
    [stroke] = [s for s in saved(site / "deep/a.png")["sketch"]["strokes"] if f"stroke/{s['id']}" == tab.selected()]
    assert np.min(stroke["points"], 0)[1] < 43 and tab.is_within("[aria-selected=true]", "#rows")
    for point in (BAR, PAPER, (28, 120)):
        tab.mouse.move(*tab.on_screen(point))
        assert tab.is_within("[aria-selected=true]", "#rows") and tab.text_content("#details h2") == f"stroke {stroke['id']}"
    tab.click_at(DISC)
    assert tab.evaluate("details.scrollTop = 99, details.scrollTop") > 0
    tab.click_at(BAR)
    assert tab.evaluate("details.scrollTop") == 0


def test_a_drag_pans_and_the_wheel_zooms_in_proportion_and_within_limits(tab):
    fitted, (x, y) = tab.zoom(), tab.on_screen(DISC)
    tab.mouse.move(x, y)
    tab.mouse.down()
    tab.mouse.move(x + 60, y + 30, steps=5)
    tab.mouse.up()
    assert np.allclose(tab.on_screen(DISC), (x + 60, y + 30), atol=1) and "selected" not in tab.text_content("#key")
    for _ in range(20):
        tab.mouse.wheel(0, -2)
    assert 1.02 < tab.zoom() / fitted < 1.2 and np.allclose(tab.on_screen(DISC), (x + 60, y + 30), atol=1)
    for delta, limit in ((-9000, 32), (9000, fitted / 2)):
        for _ in range(14):
            tab.mouse.wheel(0, delta)
        assert tab.zoom() == pytest.approx(limit)
    tab.click("#fit")
    assert np.allclose(tab.on_screen(DISC), (x, y))


@pytest.mark.parametrize("size", [(390, 760), (760, 390)])
def test_on_a_phone_the_picture_is_large_and_fingers_work(open_tab, address, size):
    tab = open_tab(address, PHONE | {"viewport": {"width": size[0], "height": size[1]}})
    fitted = tab.zoom()
    assert fitted * 320 > 380 and tab.evaluate("document.documentElement.scrollWidth") <= size[0]
    tab.touchscreen.tap(*tab.on_screen(DISC))
    assert tab.is_within("[aria-selected=true]", "#rows")
    tab.tap("button[data-tab=show]")
    tab.tap("[data-overlay=strokes]")
    tab.tap("button[data-tab=details]")
    assert tab.count(EDGE) and "2 of 3" in tab.inner_text("#details") and tab.is_within("#details", "body")
    (x, y), touch = tab.on_screen(BEHIND_BAR), tab.context.new_cdp_session(tab.page)
    for kind, gap in (("touchStart", 30), ("touchMove", 45), ("touchMove", 60), ("touchEnd", 0)):
        fingers = [{"x": x + side * gap, "y": y, "id": side + 1} for side in (-1, 1) if gap]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    assert tab.zoom() == pytest.approx(2 * fitted, rel=0.02) and "2 of 3" in tab.inner_text("#details")


def test_the_keyboard_alone_pans_selects_and_walks_the_tree(tab):
    tab.tab_to("#picture")
    tab.press("Enter")
    bar, before = tab.selected(), tab.on_screen(DISC)
    tab.press(*["ArrowUp"] * 4, "Enter")
    disc = tab.selected()
    assert disc != bar and tab.on_screen(DISC)[1] == pytest.approx(before[1] + 120) and tab.is_visible("#cross")
    tab.press("0")
    tab.tab_to("[role=treeitem]")
    tab.press("ArrowUp", "Enter")
    assert tab.selected() == bar
    tab.press("ArrowRight", "ArrowRight", " ")
    assert tab.get_attribute("[aria-selected=true]", "aria-level") == "2"
    tab.press("Escape", "ArrowLeft", "ArrowLeft", "h")
    assert tab.get_attribute(f"[data-node='{bar}']", "aria-expanded") == "false" and near(tab.colour_at(BEHIND_BAR), BLUE)
    tab.press("ArrowDown", "s")
    assert near(tab.colour_at(PAPER), 0)


def test_after_back_and_forward_the_controls_agree_with_the_picture(open_tab, site):
    tab = open_tab((site / "index.html").as_uri())
    tab.click("a")
    tab.select_option("#backdrop", "depth")
    tab.fill("#pull", "60")
    tab.click("[data-overlay=strokes]")
    before = tab.pixels()
    for move in (tab.go_back, tab.go_forward, tab.reload):
        move()
    assert (tab.input_value("#backdrop"), tab.input_value("#pull")) == ("depth", "60")
    assert tab.get_attribute("[data-overlay=strokes]", "aria-pressed") == "true" and (tab.pixels() == before).all()


def test_released_documents_open_without_things(open_tab, here):
    shutil.copytree(ROOT / "tests/fixtures/format-1", "old")
    imparse("export old/parse.json old/stereo.json --to html -o site")
    tab = open_tab(Path("site/a.png/parse.html").absolute().as_uri())
    assert len(tab.layers()) == len(saved("old")["layers"]["surfaces"]) and "or layer" in tab.text_content("#key")
    tab.click("[data-overlay=strokes]")
    tab.fill("#pull", "50")
    assert tab.count(EDGE)
    tab = open_tab(Path("site/left.png/parse.html").absolute().as_uri())
    tab.select_option("#backdrop", "depth")
    assert re.match(r"far [\d.]+near [\d.]+ \(.+\)", tab.text_content("#scale"))
