"""The command line that all trainers share."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from imparse.runtime.manifest import WEIGHTS


def trainer_parser(
    description: str | None, sets: Sequence[str] = (), steps: int | None = None, makes: str | None = None
) -> argparse.ArgumentParser:
    """A parser for DATA, which must hold the `sets`, and for `--steps`, with this default.

    A trainer that `makes` a file of imparse/weights takes `--out`. If it also has steps, it takes `--checkpoint`.
    """
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    if sets:
        parser.add_argument("data", metavar="DATA", type=partial(_data_folder, sets), help=f"a folder with {', '.join(sets)}")
    if steps is not None:
        only = "; 0 only exports the checkpoint" if makes else ""
        parser.add_argument("--steps", type=int, default=steps, help=f"default: {steps}{only}")
    if makes:
        parser.add_argument("--out", type=Path, default=WEIGHTS / makes, help=f"default: imparse/weights/{makes}")
    if makes and steps is not None:
        checkpoint = Path(makes).with_suffix(".pt")
        parser.add_argument("--checkpoint", type=Path, default=checkpoint, help=f"default: {checkpoint}")
    return parser


def _data_folder(sets: Sequence[str], text: str) -> Path:
    missing = [name for name in sets if not any(Path(text, name, "images").glob("*"))]
    if missing:
        raise argparse.ArgumentTypeError(f"{text} lacks {', '.join(missing)}; `python -m training.data` makes the sets")
    return Path(text)
