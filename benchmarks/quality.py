"""Run `imparse` on public data with truth and print its figures beside their targets. Exits 1 if any falls short."""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.case import Case, Figures
from benchmarks.commands import Program
from benchmarks.sets import find_set
from benchmarks.tasks import TASKS, Task, meets

HERE = Path(__file__).resolve().parent


def run_task(task: Task, folder: Path, paths: list[Path], out: Path, options: argparse.Namespace) -> float:
    """Write the results into `out`, and return the seconds that the task's own command took."""
    imparse = Program([os.path.abspath(shutil.which(options.imparse) or options.imparse)])
    if task.before:
        task.before(imparse, folder)
    start = time.perf_counter()
    imparse.run_on(task.command, folder, paths, out, *shlex.split(options.extra), *([] if options.keep else ["--no-pictures"]))
    seconds = time.perf_counter() - start
    if task.after:
        for path in paths:
            task.after(imparse, out / path.name)
    return seconds


def score_one(task: Task, out: Path | None, path: Path) -> tuple[Any, float]:
    """One image's row, from the results in `out` or else from the peer, and the seconds that it took to get them."""
    start = time.perf_counter()
    found = task.read(out / path.name) if out else task.peer(Case(path))
    seconds = time.perf_counter() - start
    return task.score(found, Case(path)), seconds


def report(heading: str, figures: Figures, targets: Figures) -> bool:
    """Print one line, and say whether the figures meet the targets that they have."""
    met = {key: meets(key, value, targets[key]) for key, value in figures.items() if key in targets}
    cells = [f"{key} not measured" for key in targets if key not in figures]
    for key, value in figures.items():
        verdict = f" ({'meets' if met[key] else 'SHORT of'} {targets[key]})" if key in met else ""
        cells.append(f"{key} {value:.3f}{verdict}")
    print(f"{heading}: {', '.join(cells)}", flush=True)
    return all(met.values())


def measure(name: str, options: argparse.Namespace, scratch: Path) -> bool:
    task = TASKS[name]
    folder = find_set(task.set, options.data, scratch, options.seed)
    if not folder or (options.peer and not task.peer):
        print(f"{name}: {'it has no peer' if folder else 'DATA lacks its images'}")
        return not options.tasks
    paths = sorted((folder / "images").iterdir())
    paths = paths[:: -(-len(paths) // (options.limit or len(paths)))]
    out = None if options.peer else (options.keep or scratch) / "out" / name
    seconds = run_task(task, folder, paths, out, options) if out else 0
    with ProcessPoolExecutor(min(len(paths), os.cpu_count() or 1)) as pool:
        rows, times = zip(*pool.map(partial(score_one, task, out), paths), strict=True)
    figures = task.total(list(rows))
    targets = {} if options.peer else json.loads(options.targets.read_text()).get(name, {})
    who, each = (task.peer.__name__, np.median(times)) if options.peer else ("imparse", seconds / len(paths))
    met = report(f"{name} [{who}, {len(paths)} images, {each:.2f} s each]", figures, targets)
    return met and (bool(options.limit) or targets.keys() <= figures.keys())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=lambda p: Path(p).resolve(), help="the public sets, as docs/benchmarks.md lays them out")
    parser.add_argument("tasks", nargs="*", metavar="TASK", help=f"default: all of {', '.join(TASKS)}")
    parser.add_argument("--peer", action="store_true", help="score the task's peer instead")
    parser.add_argument("--limit", type=int, help="use about this many images, evenly spread")
    parser.add_argument("--keep", type=lambda p: Path(p).resolve(), help="keep the results, with pictures, in this folder")
    parser.add_argument("--seed", type=int, default=0, help="first seed of the drawn scenes")
    parser.add_argument("--targets", type=Path, default=HERE / "targets.json")
    parser.add_argument("--extra", default="", help="more options for imparse, as in --extra='--steps 0'")
    parser.add_argument("--imparse", default="imparse", help="the command to run")
    options = parser.parse_intermixed_args()
    if unknown := set(options.tasks) - set(TASKS):
        parser.error(f"no such task: {', '.join(unknown)}")
    status = 0
    with tempfile.TemporaryDirectory() as scratch:
        for name in options.tasks or TASKS:
            try:
                status |= not measure(name, options, Path(scratch))
            except subprocess.CalledProcessError as error:
                print(f"{name}: SHORT, `imparse {error.cmd[1]}` ended with status {error.returncode}", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
