import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest
from distributed import LocalCluster

from tests.support import COMMAND, imparse, save, scene, tree

COUNT = 24


@pytest.fixture(scope="module")
def batch_folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    for seed in range(COUNT):
        save(folder / f"in/{seed:02}.png", scene(seed, zoom=3))
    imparse("regions in -o unbroken --jobs 1", cwd=folder)
    return folder


@pytest.fixture
def out(batch_folder, request, monkeypatch):
    monkeypatch.chdir(batch_folder)
    return request.node.name


def under_way(out, *more):
    """A run that has written its first result."""
    run = subprocess.Popen([*COMMAND, "regions", "in", "-o", out, "--jobs", "2", *more], stderr=subprocess.PIPE, text=True)
    for _ in range(12000):
        if any(Path(out).glob("*/parse.json")) or run.poll() is not None:
            break
        time.sleep(0.01)
    assert run.poll() is None
    return run


def carries_on(out):
    assert tree(out) != tree("unbroken")
    imparse(f"regions in -o {out} --jobs 2")
    assert tree(out) == tree("unbroken")


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)], ids=["interrupt", "kill"])
def test_a_stopped_run_leaves_no_worker_and_carries_on(out, stop, status):
    run = under_way(out)
    workers = psutil.Process(run.pid).children()
    run.send_signal(stop)
    assert "Traceback" not in run.communicate(timeout=60)[1] and run.returncode == status
    assert workers and all(worker.status() == psutil.STATUS_ZOMBIE for worker in psutil.wait_procs(workers, 5)[1])
    next(Path(out).glob("*/parse.json")).with_name(".imparse-123.tmp").write_text("half a file")
    carries_on(out)


def test_a_dead_worker_fails_one_image(out):
    run = under_way(out)
    psutil.Process(run.pid).children()[0].kill()
    errors = run.communicate(timeout=120)[1]
    assert (
        run.returncode == 1 and "worker died" in errors and f"{COUNT - 1} done, 1 failed" in errors and "  failed: in/" in errors
    )
    imparse(f"regions in -o {out}")
    assert tree(out) == tree("unbroken")


def test_a_full_disk_leaves_no_half_written_file(out):
    done = imparse(f"regions in -o {out}", status=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000)))
    assert "cannot write" in done.errors[0]
    assert all(data == tree("unbroken")[name] for name, data in tree(out).items() if not name.endswith(".imparse"))
    carries_on(out)


def test_a_cluster_that_loses_a_worker_gives_the_same_files(out, monkeypatch, batch_folder):
    monkeypatch.chdir(batch_folder / "in")  # the cluster starts somewhere else than the command
    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=50) as cluster:
        monkeypatch.chdir(batch_folder)
        run = under_way(out, "--scheduler", cluster.scheduler_address)
        os.kill(next(iter(cluster.workers.values())).pid, signal.SIGKILL)
        errors = run.communicate(timeout=300)[1]
    assert run.returncode == 0, errors
    assert tree(out) == tree("unbroken")
