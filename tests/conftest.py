import shutil
import signal

import pytest

from tests.support import SAMPLES, imparse, save, scene

# A background job ignores Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def here(tmp_path, monkeypatch):
    """An empty working folder, with one small drawing in it."""
    monkeypatch.chdir(tmp_path)
    save("a.png", scene())
    return tmp_path


@pytest.fixture(scope="session")
def parsed_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsed")
    for name in ("sign.png", "astronaut.jpg"):
        shutil.copy(SAMPLES / name, folder)
    imparse("parse sign.png astronaut.jpg -o out", cwd=folder)
    return folder


@pytest.fixture
def parsed(parsed_once, tmp_path, monkeypatch):
    """A working folder with two samples, and their full parses in out/."""
    shutil.copytree(parsed_once, tmp_path / "moved")
    monkeypatch.chdir(tmp_path / "moved")
    return tmp_path / "moved"
