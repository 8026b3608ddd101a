"""A real browser, and what a user does with the viewer's page."""

import base64
import io
import shutil
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
DESKTOP = {"viewport": {"width": 1280, "height": 760}}
PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}
PATIENCE = 300_000  # milliseconds; a first correction may have to compile kernels
SELECTED, EDGE = (255, 43, 208), (255, 162, 0)
_AFTER_A_FRAME = "await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));"


@contextmanager
def chromium():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@contextmanager
def tabs(browser):
    """A function that opens an address. No page may raise an error, or break its own content policy."""
    opened, errors = [], []

    def open_tab(address, device=DESKTOP):
        page = browser.new_page(**device)
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: errors.append(error.stack))
        page.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
        page.goto(address)
        opened.append(page)
        return Tab(page)

    yield open_tab
    for page in opened:
        page.close()
    assert not errors


class Tab:
    def __init__(self, page):
        self.page = page

    def __getattr__(self, name):
        return getattr(self.page, name)

    def ask(self, module, expression):
        """An expression's value once the page has been drawn; `m` is one of the page's modules."""
        return self.evaluate(
            f"async () => {{ const m = await import('page/{module}.js'); {_AFTER_A_FRAME} return {expression} }}"
        )

    def zoom(self):
        return self.ask("camera", "m.zoomLevel()")

    def on_canvas(self, point):
        return np.array(self.ask("camera", f"m.mapped(m.viewMatrix(), {[float(value) for value in point]})"))

    def on_screen(self, point):
        return (self.on_canvas(point) + self.box("#picture")[:2]).tolist()

    def box(self, selector):
        found = self.locator(selector).bounding_box()
        return np.array([found[key] for key in ("x", "y", "width", "height")])

    def click_at(self, point):
        self.mouse.click(*self.on_screen(point))

    def pixels(self):
        """The canvas as RGBA, once its pictures have loaded."""
        while not self.ask("state", "Boolean(m.state.pictures.photo && m.state.pictures[m.state.backdrop])"):
            pass
        encoded = base64.b64decode(self.ask("dom", "m.$('picture').toDataURL()").partition(",")[2])
        return np.asarray(Image.open(io.BytesIO(encoded))).astype(int)

    def colour_at(self, point):
        x, y = self.on_canvas(point).astype(int)
        return self.pixels()[y, x, :3]

    def count(self, colour):
        return int((abs(self.pixels()[..., :3] - colour).max(2) < 45).sum())

    def selected(self):
        return self.locator("[aria-selected=true]").get_attribute("data-node")

    def layers(self):
        """The rows of the list of layers, from the top."""
        self.wait_for_selector("[role=treeitem]")
        return [name.strip() for name in self.locator("[data-node^='surface/'][aria-level='1'] .name").all_text_contents()]

    def is_within(self, inner, outer):
        (*a, across, down), (*b, width, height) = self.box(inner), self.box(outer)
        return (np.subtract(a, b) >= -1).all() and (np.add(a, (across, down)) <= np.add(b, (width + 1, height + 1))).all()

    def press(self, *keys):
        for key in keys:
            self.keyboard.press(key)

    def tab_to(self, selector):
        for _ in range(40):
            if self.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
            self.press("Tab")
        raise AssertionError(f"Tab does not lead to {selector}")

    def said(self):
        """What the page says once the server has answered."""
        self.wait_for_selector("body[aria-busy=false]")
        return self.text_content("#prompt")
