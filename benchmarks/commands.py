"""Running `imparse`, which the benchmarks know only by its command line."""

from __future__ import annotations

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Program(NamedTuple):
    words: Sequence[str] = (sys.executable, "-m", "imparse")

    def run(self, *words: object, cwd: str | None = None) -> None:
        subprocess.run([*self.words, *map(str, words), "--quiet"], cwd=cwd, check=True)

    def run_on(self, command: str, folder: Path, paths: Sequence[Path], out: Path, *options: str) -> None:
        """A task's command on some images of the set in `folder`."""
        self.run(*(word.format(set=folder) for word in command.split()), *paths, "-o", out, "--force", *options)


def redraw(imparse: Program, folder: Path) -> None:
    """Render from a copy of the document that no longer leads to the image."""
    document = json.loads((folder / "parse.json").read_text(encoding="utf-8"))
    document["image"].pop("data", None)
    document["image"]["path"] = "gone.jpg"
    with tempfile.TemporaryDirectory() as alone:
        Path(alone, "parse.json").write_text(json.dumps(document), encoding="utf-8")
        imparse.run("render", "parse.json", "-o", "out", cwd=alone)
        (folder / "redrawn").mkdir(exist_ok=True)
        shutil.copy(next(Path(alone, "out").rglob("sketch-synthesis.png")), folder / "redrawn")


def export_layers(imparse: Program, folder: Path) -> None:
    imparse.run("export", folder / "parse.json", "--to", "ora", "--force")


def learn(imparse: Program, folder: Path) -> None:
    for kind in sorted((folder / "examples").iterdir()):
        imparse.run("learn", kind, "--name", kind.name, "-o", folder / "templates")
