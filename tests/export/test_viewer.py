import html
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import imparse, saved

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync"
FLAGS += " --disable-background-networking --disable-component-update"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")

NAME, TEXT = '<b>a & "b" #1?.png', "</script><i>STOP</i><!--"
USE = """
const point = (element) => element.dispatchEvent(new MouseEvent("mouseover", {bubbles: true}));
const one = (selector) => document.querySelector(selector), seen = (selector) => one(selector).getBoundingClientRect().width > 0;
const found = {title: one("h1").textContent, text: one('#graph [data-node^="text/"] small').textContent, marked: !!one("b, i")};
point(one('#graph [data-node="region/2"]'));
found.lit = one("#light path:last-child").getAttribute("d") === one('#picture [data-node="region/2"]').getAttribute("d");
point(one('#picture [data-node="region/1"]'));
found.row = one("#graph .lit").dataset.node;
found.sketch = [seen("#stage-sketch"), (one("#show-sketch").click(), seen("#stage-sketch"))];
const before = one("#pixels").getBoundingClientRect().width;
one("#zoom-in").click();
found.zoom = Math.round(10 * one("#pixels").getBoundingClientRect().width / before);
one("#pull").value = 100;
one("#pull").dispatchEvent(new Event("input"));
found.places = new Set([...document.querySelectorAll("#stack > g")].map((sheet) => sheet.getCTM().e)).size;
found.stack = seen("#stack");
return found;
"""


def in_browser(page, script):
    """What a script returns when it is run at the end of the page."""
    copy = Path(page).with_name("probed.html").absolute()
    probe = f"<script>document.title = JSON.stringify((() => {{{script}}})())</script></body>"
    copy.write_text(Path(page).read_text(encoding="utf-8").replace("</body>", probe), encoding="utf-8")
    flags = [*FLAGS.split(), f"--user-data-dir={Path('profile').absolute()}", *["--no-sandbox"] * (os.geteuid() == 0)]
    dom = subprocess.run(
        [CHROMIUM, *flags, "--dump-dom", copy.as_uri()], capture_output=True, text=True, timeout=120, check=True
    ).stdout
    return json.loads(html.unescape(re.search("<title>(.*?)</title>", dom)[1]))


def test_the_viewer_and_the_gallery_work_and_keep_text_as_text(parsed):
    document = saved("out/sign.png")
    document["image"]["path"], document["objects"][0]["text"] = NAME, TEXT
    os.rename("sign.png", NAME)
    imparse("export - out/astronaut.jpg --to html -o site", stdin=json.dumps(document).encode())
    ranks = {surface["rank"] for surface in document["layers"]["surfaces"]}
    assert in_browser(f"site/{NAME}/parse.html", USE) == {
        **{"title": NAME, "text": TEXT, "marked": False, "lit": True, "row": "region/1"},
        **{"sketch": [False, True], "zoom": 15, "places": len(ranks), "stack": True},
    }
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", Path(f"site/{NAME}/parse.html").read_text(encoding="utf-8"))
    cards = in_browser(
        "site/index.html",
        'return [...document.links].map((a) => [decodeURIComponent(a.pathname), a.querySelector("b").textContent])',
    )
    assert [name for _, name in cards] == [NAME, "astronaut.jpg"] and all(Path(link).is_file() for link, _ in cards)
