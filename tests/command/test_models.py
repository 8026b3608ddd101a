"""The model store, against a hub of our own on the loopback address."""

import contextlib
import http.server
import os
import queue
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from skimage import data, io

from imparse.runtime.cache import cache_folder
from imparse.runtime.manifest import models
from tests.support import SAMPLES, documents, imparse

PRETRAINED = {name: model for name, model in models().items() if model.origin == "hub"}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    imparse(f"models fetch --to {folder}")
    return folder


@pytest.fixture
def fresh(here):
    """The environment of a user who has compiled the kernels, but has no models."""
    Path("cache").mkdir()
    for entry in (entry for entry in cache_folder().iterdir() if entry.name != "models"):
        Path("cache", entry.name).symlink_to(entry)
    shutil.copy(SAMPLES / "coffee.jpg", ".")
    shutil.copy(SAMPLES / "coffee.jpg", "again.jpg")
    return os.environ | {"IMPARSE_CACHE": str(here / "cache")}


@pytest.fixture
def hub(originals, fresh):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.model = next(
                (name for name, model in PRETRAINED.items() if f"/{model.source}/resolve/{model.revision}/" in self.path), None
            )
            server.asked.append((self.command, self.model))
            self.send_response(200 if self.model and server.state != "closed" else 403)
            if self.model and server.state != "closed":
                self.send_header("X-Repo-Commit", PRETRAINED[self.model].revision)
                self.send_header("ETag", PRETRAINED[self.model].sha256)
                self.send_header("Content-Length", str(PRETRAINED[self.model].size))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            if server.state == "stalled":
                server.waiting.put(self.connection.dup())
                server.released.wait()
            elif self.model and server.state != "closed":
                content = (originals / self.model / "model.safetensors").read_bytes()
                self.wfile.write(content[::-1] if server.state == "wrong" else content)

        def log_message(self, *words):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.state, server.asked = "open", []
        server.waiting, server.released = queue.Queue(), threading.Event()
        fresh["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


def present(environment):
    rows = [line.split() for line in imparse("models", env=environment).stdout.decode().splitlines()]
    return {row[0]: row[3] for row in rows if row[0] in PRETRAINED}


def test_a_batch_downloads_each_model_once_after_a_bad_download(hub, fresh):
    hub.state = "wrong"
    assert "its hash differs" in imparse("things coffee.jpg -q", status=1, env=fresh).errors[0]
    assert present(fresh) == dict.fromkeys(PRETRAINED, "no")
    hub.state, hub.asked = "open", []
    first, second = documents(imparse("things coffee.jpg again.jpg --jobs 2", env=fresh))
    assert first["things"] == second["things"] and "cup" in [thing.get("name") for thing in first["things"]]
    assert sorted(name for verb, name in hub.asked if verb == "GET" and name) == sorted(PRETRAINED)
    assert present(fresh) == dict.fromkeys(PRETRAINED, "yes")


def test_without_the_hub_one_line_names_the_ways_out_and_they_work(hub, fresh, originals):
    hub.state = "closed"
    (line,) = imparse("layers coffee.jpg again.jpg -o out -q", status=1, env=fresh).errors
    assert all(words in line for words in ("cannot download", "imparse models fetch", "IMPARSE_MODELS", "--pipeline classical"))
    hub.asked = []
    io.imsave("coins.png", data.coins())  # two look a little like faces
    imparse("parse coffee.jpg --pipeline classical", env=fresh)
    imparse("parse coffee.jpg coins.png --skip things --skip layers", env=fresh)
    imparse("objects coins.png", env=fresh)
    assert "is not there" in imparse("things coffee.jpg -q", status=1, env=fresh | {"IMPARSE_MODELS": "nowhere"}).errors[0]
    wanted = imparse("things coffee.jpg", env=fresh | {"IMPARSE_MODELS": str(originals)}).stdout
    next(Path("cache/models").glob("dinov2*.onnx")).write_bytes(b"cut off")
    assert imparse("things coffee.jpg", env=fresh | {"IMPARSE_MODELS": str(originals)}).stdout == wanted
    assert hub.asked == []


@pytest.mark.parametrize("inputs", ["coffee.jpg", "coffee.jpg again.jpg"])
def test_a_download_ends_with_the_command(hub, fresh, inputs):
    hub.state = "stalled"
    words = [sys.executable, "-m", "imparse", "things", *inputs.split(), "--jobs", "2", "-q"]
    with subprocess.Popen(words, env=fresh, stdout=subprocess.DEVNULL) as command, hub.waiting.get(timeout=300) as connection:
        command.kill()
        connection.settimeout(60)
        with contextlib.suppress(ConnectionResetError):
            assert connection.recv(1) == b""
