"""Time `imparse` and what a user would script today, as whole processes on the same files. Exits 1 if a ratio falls short."""

from __future__ import annotations

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent


def trace(path: Path, out: Path) -> None:
    import vtracer

    vtracer.convert_image_to_svg_py(str(path), str(out / f"{path.stem}.svg"))


def merge_regions(path: Path, out: Path) -> None:
    from skimage import io, segmentation

    labels = segmentation.felzenszwalb(io.imread(path), scale=300, sigma=0.8, min_size=1500)
    io.imsave(out / f"{path.stem}-regions.png", labels.astype("uint16"), check_contrast=False)


def find_ridges(path: Path, out: Path) -> None:
    from skimage import filters, io, morphology

    grey = io.imread(path, as_gray=True)
    ridges = filters.sato(grey, (1.5, 2, 3), black_ridges=True) + filters.sato(grey, (1.5, 2, 3), black_ridges=False)
    lines = morphology.skeletonize(filters.apply_hysteresis_threshold(ridges, 0.05, 0.1))
    io.imsave(out / f"{path.stem}-curves.png", lines.astype("uint8") * 255, check_contrast=False)


def find_objects(path: Path, out: Path) -> None:
    from benchmarks.case import Case
    from benchmarks.peers.objects import haar_cascade, rapidocr

    (out / f"{path.stem}.txt").write_text(repr([haar_cascade(Case(path)), rapidocr(Case(path))]))


def cut_out_things(path: Path, out: Path) -> None:
    import cv2

    from benchmarks.case import Case
    from benchmarks.peers.objects import detr_and_sam

    cv2.imwrite(str(out / f"{path.stem}-things.png"), detr_and_sam(Case(path))["labels"].astype("uint16"))


def match_views(path: Path, out: Path) -> None:
    import cv2

    views = [cv2.imread(str(view)) for view in (path, path.parent.parent / "right" / path.name)]
    matcher = cv2.StereoSGBM_create(0, 96, 3, 216, 864, 1, 15, 10, 100, 2, cv2.STEREO_SGBM_MODE_HH)
    cv2.imwrite(str(out / f"{path.stem}.pfm"), matcher.compute(*views).astype("float32") / 16)


RACES = {
    "sketch": ("photos", "sketch --no-pictures", [trace]),
    "regions": ("photos", "regions --no-pictures", [merge_regions]),
    "curves": ("photos", "curves --no-pictures", [find_ridges]),
    "stereo": ("stereo", "depth --no-pictures --right {set}/right", [match_views]),
    "layers": ("things", "layers --no-pictures", [cut_out_things]),
    "parse": ("photos", "parse --no-pictures", [trace, merge_regions, find_ridges, find_objects]),
    "pictures": ("photos", "parse", [trace, merge_regions, find_ridges, find_objects]),
}


def run_steps(name: str, out: Path, path: Path) -> None:
    for step in RACES[name][2]:
        step(path, out)


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start


def race(name: str, count: int, options: argparse.Namespace) -> bool:
    folder = options.data / RACES[name][0]
    paths = [str(path) for path in sorted((folder / "images").iterdir())[:count]]
    words = [word.format(set=folder) for word in RACES[name][1].split()]
    with tempfile.TemporaryDirectory() as out:
        ours = [options.imparse, *words, *paths, "-o", out, "--force", "--quiet"]
        theirs = [sys.executable, "-m", "benchmarks.race", "--be-peer", name, out, *paths]
        runs = [(seconds(ours), seconds(theirs)) for _ in range(4)][1:]
        if len(list(Path(out).rglob("parse.json"))) != len(paths):
            sys.exit(f"{name}: imparse did not write a document for each image")
    ratio = statistics.median(a / b for a, b in runs)
    target = json.loads((HERE / "targets.json").read_text())["race"][name]["one" if count == 1 else "many"]
    a, b = map(statistics.median, zip(*runs, strict=False))
    verdict = "meets" if ratio <= target else "SHORT of"
    print(f"{name} on {len(paths)}: {a:.2f} s, peer {b:.2f} s, ratio {ratio:.2f} ({verdict} {target})", flush=True)
    return ratio <= target


def main() -> int:
    if sys.argv[1:2] == ["--be-peer"]:
        name, out, *paths = sys.argv[2:]
        work = partial(run_steps, name, Path(out))
        if len(paths) == 1:
            work(Path(paths[0]))
        else:
            with ProcessPoolExecutor() as pool:
                list(pool.map(work, map(Path, paths)))
        return 0
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the public sets, as docs/benchmarks.md lays them out")
    parser.add_argument("races", nargs="*", help=f"default: all of {', '.join(RACES)}")
    parser.add_argument("--imparse", default="imparse")
    options = parser.parse_args()
    return int(False in [race(name, count, options) for name in options.races or RACES for count in (1, 24)])


if __name__ == "__main__":
    sys.exit(main())
