"""Record the scores on a few drawn scenes, which the tests then hold. They need no public data."""

from __future__ import annotations

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.case import Case, Figures
from benchmarks.commands import Program
from benchmarks.sets import draw
from benchmarks.tasks import LOWER_IS_BETTER, TASKS, meets

RECORD = Path(__file__).with_suffix(".json")
SCENES = {"sketch": "poster", "regions": "poster", "groups": "wired", "completion": "layered", "cloth": "draped"}
"""Each task that is recorded, and the scenes that it runs on."""
TOLERANCE = 0.01  # the share by which a score may get worse
_SEEDS = range(100, 104)  # the benchmarks' own scenes start at 0
_PHOTOS = [Path(__file__).parent.parent / "sample_images" / name for name in ("coffee.jpg", "astronaut.jpg")]


def scores(name: str, folder: Path) -> Figures:
    """Draw a task's scenes into the folder, and score the command on them."""
    task = TASKS[name]
    draw(SCENES[name], folder, _SEEDS, _PHOTOS)
    paths = sorted((folder / "images").iterdir())
    Program().run_on(task.command, folder, paths, folder / "out", "--no-pictures", "--jobs", "1")
    rows = [task.score(task.read(folder / "out" / path.name), Case(path)) for path in paths]
    return {measure: round(float(value), 4) for measure, value in task.total(rows).items()}


def drops(figures: Figures, recorded: Figures) -> list[str]:
    """A line for each score that is worse than its record by more than the tolerance."""
    return [
        f"{measure} went from {before} to {figures[measure]}"
        for measure, before in recorded.items()
        if not meets(measure, figures[measure], before * (1 + TOLERANCE if measure in LOWER_IS_BETTER else 1 - TOLERANCE))
    ]


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    record = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name in SCENES:
            record[name] = scores(name, Path(scratch, name))
            print(name, record[name], flush=True)
    RECORD.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
