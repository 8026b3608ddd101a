"""What imparse does to the machine and the program around it, and what they do to it."""

import os
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from imparse.batch.pools import _fate
from imparse.runtime import parallel
from imparse.runtime.cache import cache_folder
from imparse.runtime.cores import cores
from imparse.stages.cues.filters import magnitude
from tests.support import ROOT, imparse

HOST = """
import warnings, cv2, numpy, numba, onnxruntime, scipy.ndimage, threadpoolctl
from PIL import Image
Image.init()

def state():
    blas = {library["filepath"]: library["num_threads"] for library in threadpoolctl.threadpool_info()}
    log_level = getattr(cv2.utils, "logging", cv2).getLogLevel()
    return Image.MAX_IMAGE_PIXELS, sorted(Image.OPEN), list(warnings.filters), log_level, cv2.getNumThreads(), blas

threadpoolctl.threadpool_limits(2)
before = state()
import imparse
imparse.curves("a.png")
imparse.curves("a.heic")
assert state() == before, (before, state())
"""


def test_the_api_leaves_its_host_as_it_was(here):
    import pillow_heif

    pillow_heif.from_bytes("RGB", (64, 64), bytes(64 * 64 * 3)).save("a.heic")
    done = subprocess.run([sys.executable, "-c", HOST], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_calls_that_overlap_give_blas_its_threads_back():
    def counts():
        return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}

    with threadpool_limits(2, "blas"):
        before, first, second = counts(), parallel.one_blas_thread(), parallel.one_blas_thread()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert counts() == {1}
        second.__exit__(None, None, None)
        assert counts() == before != {1}


@pytest.mark.parametrize("words", ["sketch a.png", "objects a.png a.png --jobs 2"])
def test_a_run_leaves_nothing_in_a_fresh_home(here, words):
    """The cache is kept elsewhere, which spares compiling again."""
    (here / "home").mkdir()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "ORT_"))}
    imparse(words, env=environment | {"HOME": str(here / "home"), "IMPARSE_CACHE": str(cache_folder())})
    assert not list((here / "home").iterdir())


def sources_with(pattern):
    return [path.name for path in (ROOT / "imparse").rglob("*.py") if re.search(pattern, path.read_text())]


def test_only_the_module_that_stops_its_telemetry_loads_onnxruntime():
    assert sources_with(r"(import|from) (onnxruntime|rapidocr)") == ["networks.py"]


def test_magnitudes_do_not_depend_on_where_arrays_lie():
    values = np.random.default_rng(0).random(4096, np.float32)
    shifted = [np.r_[np.zeros(shift, np.float32), values][shift:] for shift in range(16)]
    assert len({magnitude(copy, copy[::-1]).tobytes() for copy in shifted}) == 1
    assert sources_with(r"cv2\.magnitude\(") == []


@pytest.mark.parametrize(
    ("code", "fate"), [("os._exit(3)", "exit status 3"), ("os.kill(os.getpid(), 15)", "signal 15"), ("os.abort()", "signal 6")]
)
def test_a_worker_s_own_end_is_reported(code, fate, tmp_path):
    said = _fate(subprocess.Popen([sys.executable, "-c", f"import os, time; time.sleep(0.2); {code}"], cwd=tmp_path))
    assert fate in said and "memory" not in said


@pytest.mark.parametrize("words", ["sketch a.png", "sketch a.png a.png --jobs 2"])
@pytest.mark.parametrize("library", ["cv2", "numba", "onnxruntime"])
def test_a_broken_library_is_named(here, words, library):
    (here / "broken").mkdir()
    (here / f"broken/{library}.py").write_text("raise ImportError('libGL.so.1 is missing')")
    path = os.pathsep.join([str(here / "broken"), *sys.path])
    (line,) = imparse(words, status=1, env=os.environ | {"PYTHONPATH": path}).errors
    assert "libGL.so.1 is missing" in line and "memory" not in line


def test_the_cap_holds_where_opencv_ignores_it(monkeypatch):
    told = []
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(cv2, "setNumThreads", told.append)
    monkeypatch.setattr(cv2, "getNumThreads", lambda: 8)
    monkeypatch.setattr(parallel, "cores", lambda: 8)
    monkeypatch.setattr(parallel, "_cap", None)
    parallel.cap_threads(2)
    assert told == [0] and parallel.threads() == 2


@pytest.mark.parametrize(
    ("membership", "files", "expected"),
    [
        ("0::/", {"cpu.max": "250000 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/a/b", {"a/cpu.max": "50000 100000", "a/b/cpu.max": "max 100000"}, 1),
        ("3:cpu,cpuacct:/docker/x", {"cpu,cpuacct/cpu.cfs_quota_us": "200000", "cpu,cpuacct/cpu.cfs_period_us": "100000"}, 2),
        ("3:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_a_container_s_quota_limits_the_cores(tmp_path, monkeypatch, membership, files, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name, text in ({"proc/self/cgroup": membership} | {f"sys/fs/cgroup/{n}": t for n, t in files.items()}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cores(tmp_path) == expected
