import pytest

from tests.export.browsing import chromium, tabs


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def open_tab(browser):
    with tabs(browser) as opener:
        yield opener
