"""Time every command, export and API call on small, large and awkward inputs made from the samples."""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

SAMPLES = Path(__file__).parent.parent / "sample_images"
SIZES = {"0.15 MP": (480, 320), "1 MP": (1224, 816), "12 MP": (4242, 2828)}
COMMANDS = ("parse", "sketch", "regions", "objects", "curves", "things", "layers", "depth")
FORMS = ("svg", "ora", "png", "ply", "coco", "csv", "graphml", "html")


def photo(folder: Path, size: tuple[int, int], sample: str = "coffee.jpg") -> Path:
    path = folder / f"{size[0]}-{Path(sample).name}"
    Image.open(SAMPLES / sample).resize(size, Image.Resampling.BICUBIC).save(path, quality=92)
    return path


def command(*words: object, runs: int = 2, cache: Path | None = None) -> str:
    """The best time of a whole process, and its peak memory."""
    best, environment = (np.inf, 0.0), os.environ | ({"IMPARSE_CACHE": str(cache)} if cache else {})
    for _ in range(runs):
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", "imparse", *map(str, words), "--force", "--quiet"], env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise RuntimeError(f"imparse {words} failed")
        best = min(best, (time.perf_counter() - start, usage.ru_maxrss / 1024))
    return f"{best[0]:.2f} s, {best[1]:.0f} MB"


def commands(folder: Path) -> Iterator[list[str]]:
    paths = [photo(folder, size) for size in SIZES.values()]
    yield ["Command", *SIZES]
    for name in COMMANDS:
        yield [f"`{name}`", *(command(name, path, "-o", folder / name) for path in paths)]
    pairs = [[photo(folder, size, f"stereo/{side}.jpg") for side in ("left", "right")] for size in SIZES.values()]
    yield ["`depth --right`", *(command("depth", left, "--right", right, "-o", folder / "stereo") for left, right in pairs)]
    yield ["`depth --from shading`", *(command("depth", path, "--from", "shading", "-o", folder / "shading") for path in paths)]
    results = [folder / "parse" / path.name for path in paths]
    yield ["`render`", *(command("render", result) for result in results)]
    for form in FORMS:
        yield [f"`export --to {form}`", *(command("export", result, "--to", form) for result in results)]


def calls(folder: Path) -> Iterator[list[str]]:
    import imparse

    paths = [photo(folder, size) for size in SIZES.values()]
    yield ["Call, once the kernels are loaded", *SIZES]
    for name in COMMANDS:
        times = []
        for path in [paths[0], *paths]:
            start = time.perf_counter()
            getattr(imparse, name)(path)
            times.append(f"{time.perf_counter() - start:.2f} s")
        yield [f"`imparse.{name}`", *times[1:]]


def awkward(folder: Path) -> Iterator[list[str]]:
    (width, height), page = SIZES["1 MP"], np.asarray(Image.open(SAMPLES / "page.png"))[88:228, 30:250]
    pictures = {
        "photo": np.asarray(Image.open(photo(folder, (width, height)))),
        "noise": np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8),
        "dense text": np.tile(page, (6, 6))[:height, :width],
        "checkerboard": ((np.indices((height, width)) // 4).sum(0) % 2 * 255).astype(np.uint8),
    }
    yield ["`parse` at 1 MP", "Time and memory"]
    for name, pixels in pictures.items():
        Image.fromarray(pixels).save(folder / "awkward.png")
        yield [name, command("parse", folder / "awkward.png", "-o", folder / "awkward")]


def scaling(folder: Path) -> Iterator[list[str]]:
    paths = [photo(folder, size) for size in ((1224, 816), (3872, 2581))]
    yield ["`--working-size 0`", "1 MP", "10 MP"]
    for name in COMMANDS:
        yield [f"`{name}`", *(command(name, path, "--working-size", 0, "-o", folder / "full", runs=1) for path in paths)]


def start_and_workers(folder: Path) -> Iterator[list[str]]:
    (folder / "batch").mkdir()
    paths = [photo(folder / "batch", (440 + 4 * i, 320), name) for i in range(32) for name in ("coffee.jpg", "astronaut.jpg")]
    yield ["`parse`", "Time and memory"]
    yield ["first run ever", command("parse", paths[0], "-o", folder / "first", runs=1, cache=folder / "cache")]
    for jobs in (1, 2):
        yield [f"{len(paths)} photos, `--jobs {jobs}`", command("parse", *paths, "--jobs", jobs, "-o", folder / "many", runs=1)]


TABLES = {table.__name__: table for table in (commands, awkward, scaling, start_and_workers, calls)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"default: all of {', '.join(TABLES)}")
    for table in parser.parse_args().tables or TABLES:
        with tempfile.TemporaryDirectory() as scratch:
            for index, row in enumerate(TABLES[table](Path(scratch))):
                print("\n" * (index == 0) + "| " + " | ".join(row) + " |" + f"\n{'|---' * len(row)}|" * (index == 0), flush=True)
