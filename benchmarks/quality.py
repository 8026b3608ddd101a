"""Run `imparse` on public data with truth and print its figures beside their targets. Exits 1 if any falls short."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

from benchmarks import outputs, peers, scenes, scores
from benchmarks.scores import Case

HERE = Path(__file__).resolve().parent
LOWER_IS_BETTER = {"VI", "grain", "kB", "bad1", "bad1_all", "bad1_jumps", "teddy", "bad3", "degrees"}


class Task(NamedTuple):
    set: str  # a folder of the data, or a maker in scenes.py
    command: str  # {set} stands for the set's folder
    read: Callable[[Path], outputs.Found]
    score: Callable[[outputs.Found, Case], Any]
    peer: Callable[[Case], outputs.Found] | None
    total: Callable[[list[Any]], scores.Figures] = scores.average


TASKS = {
    "sketch": Task("photos", "sketch", outputs.sketch, scores.boundaries, peers.canny, scores.boundaries_total),
    "redraw": Task("figure", "sketch", outputs.redrawn, scores.likeness, peers.vtracer),
    "regions": Task("photos", "regions", outputs.regions, scores.partition, peers.felzenszwalb),
    "posters": Task("poster", "regions", outputs.regions, scores.partition, peers.felzenszwalb),
    "faces": Task("faces", "parse", outputs.faces, scores.faces, peers.haar_cascade, scores.faces_total),
    "text": Task("text", "parse", outputs.text, scores.text, peers.rapidocr),
    "cracks": Task("cracks", "curves --polarity dark", outputs.curves, scores.centrelines, peers.sato, scores.centrelines_total),
    "wires": Task("wires", "curves", outputs.curves, scores.centrelines, peers.sato, scores.centrelines_total),
    "vessels": Task(
        "vessels", "curves --polarity dark", outputs.curves, scores.centrelines, peers.sato, scores.centrelines_total
    ),
    "groups": Task("wired", "curves", outputs.curves, scores.grouping, None),
    "order-given": Task("figure", "layers --regions {set}/given", outputs.layers, scores.ownership, peers.lower_and_smaller),
    "order": Task("figure", "layers", outputs.layers, scores.ownership, peers.felzenszwalb_lower_and_smaller),
    "completion": Task("layered", "layers", outputs.layers, scores.completion, peers.hull_of_true_pieces),
    "stereo": Task("stereo", "depth --right {set}/right", outputs.disparity, scores.stereo, peers.sgbm),
    "streets": Task("streets", "depth --right {set}/right", outputs.disparity, scores.streets, peers.sgbm),
    "shading": Task("shading", "depth --from shading", outputs.normals, scores.slopes, peers.balloon),
    "cloth": Task("draped", "depth --from shading", outputs.normals, scores.slopes, peers.flat),
    "rooms": Task("rooms", "depth", outputs.nearness, scores.depth_order, peers.lower_row),
    "tables": Task("stereo", "depth", outputs.nearness, scores.depth_order, peers.lower_row),
}


def find_set(name: str, options: argparse.Namespace, scratch: Path) -> Path:
    """The folder of a public set, or of twenty scenes drawn on the spot."""
    if name not in ("layered", "wired", "draped", "poster"):
        return options.data / name
    photos = sorted((options.data / "photos" / "images").iterdir())
    for folder in ("images", "truth"):
        (scratch / name / folder).mkdir(parents=True, exist_ok=True)
    for seed in range(options.seed, options.seed + 20):
        image, truth = getattr(scenes, name)(seed, photos)
        cv2.imwrite(str(scratch / name / "images" / f"{seed}.png"), image)
        np.savez(scratch / name / "truth" / str(seed), **truth)
    return scratch / name


def redraw(imparse: list[str], folder: Path) -> None:
    """Render from a copy of the document that no longer leads to the image."""
    document = json.loads((folder / "parse.json").read_text(encoding="utf-8"))
    document["image"].pop("data", None)
    document["image"]["path"] = "gone.jpg"
    with tempfile.TemporaryDirectory() as alone:
        Path(alone, "parse.json").write_text(json.dumps(document), encoding="utf-8")
        subprocess.run([*imparse, "render", "parse.json", "-o", "out", "--quiet"], cwd=alone, check=True)
        (folder / "redrawn").mkdir(exist_ok=True)
        shutil.copy(next(Path(alone, "out").rglob("sketch-synthesis.png")), folder / "redrawn")


def score_one(name: str, out: Path | None, path: Path) -> tuple[Any, float]:
    task, start = TASKS[name], time.perf_counter()
    found = task.read(out / path.name) if out else task.peer(Case(path))
    seconds = time.perf_counter() - start
    return task.score(found, Case(path)), seconds


def measure(name: str, options: argparse.Namespace, scratch: Path) -> bool:
    task = TASKS[name]
    folder = find_set(task.set, options, scratch)
    if not folder.is_dir() or (options.peer and not task.peer):
        print(f"{name}: nothing to measure here")
        return not options.tasks
    paths = sorted((folder / "images").iterdir())
    paths = paths[:: -(-len(paths) // (options.limit or len(paths)))]
    out = None if options.peer else (options.keep or scratch) / "out" / name
    if out:
        imparse, start = [os.path.abspath(shutil.which(options.imparse) or options.imparse)], time.perf_counter()
        words = [word.format(set=folder) for word in f"{task.command} {options.extra}".split()]
        pictures = [] if options.keep else ["--no-pictures"]
        subprocess.run([*imparse, *words, *map(str, paths), "-o", str(out), "--force", "--quiet", *pictures], check=True)
        seconds = time.perf_counter() - start
        for path in paths if task.read is outputs.redrawn else []:
            redraw(imparse, out / path.name)
    with ProcessPoolExecutor(os.cpu_count()) as pool:
        rows, times = zip(*pool.map(partial(score_one, name, out), paths), strict=False)
    figures = task.total(list(rows))
    targets = {} if options.peer else json.loads(options.targets.read_text()).get(name, {})
    cells = [f"{key} not measured" for key in targets.keys() - figures.keys()]
    short = bool(cells) and not options.limit
    for key, value in figures.items():
        cells.append(f"{key} {value:.3f}")
        if key in targets:
            misses = not (value <= targets[key] if key in LOWER_IS_BETTER else value >= targets[key])
            cells[-1] += f" ({'SHORT of' if misses else 'meets'} {targets[key]})"
            short |= misses
    who, each = (task.peer.__name__, np.median(times)) if options.peer else ("imparse", seconds / len(paths))
    print(f"{name} [{who}, {len(paths)} images, {each:.2f} s each]: {', '.join(cells)}", flush=True)
    return not short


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
    with tempfile.TemporaryDirectory() as scratch:
        return int(False in [measure(name, options, Path(scratch)) for name in options.tasks or TASKS])


if __name__ == "__main__":
    sys.exit(main())
