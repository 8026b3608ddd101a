"""Turn the public sets' own downloads into the folder that the trainers read. training/README.md lists the downloads."""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from . import berkeley, coco, depths, masks
from .items import write

LISTS = Path(__file__).parent.parent / "lists"
CONVERTERS = {
    "photos": berkeley.photos,
    "figure": berkeley.figure,
    "horses": masks.horses,
    "cracks": masks.cracks,
    "wires": masks.wires,
    "subjects": masks.subjects,
    "face-crops": masks.face_crops,
    "things": coco.things,
    "people": coco.people,
    "stereo": depths.stereo,
    "rooms": depths.rooms,
}


def convert(name: str, downloads: Path, data: Path, lists: Path) -> str:
    """Make one set, and say what was done. It appears whole or not at all, and one that is there already is left alone."""
    if (data / name).exists():
        return "already there"
    names = (lists / f"{name}.txt").read_text(encoding="utf-8").split()
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        for item in CONVERTERS[name](downloads, names):
            write(item, Path(scratch, name))
        Path(scratch, name).rename(data / name)
    return f"{len(names)} images"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("downloads", metavar="DOWNLOADS", type=Path, help="the folder in which they are unpacked")
    parser.add_argument("data", metavar="DATA", type=Path, help="the folder to fill")
    parser.add_argument("--only", nargs="+", choices=CONVERTERS, default=CONVERTERS, metavar="SET", help=", ".join(CONVERTERS))
    parser.add_argument("--lists", type=Path, default=LISTS, help="a folder with SET.txt, the names to take from each set")
    options = parser.parse_args(arguments)
    status = 0
    for name in options.only:
        try:
            print(f"{name}: {convert(name, options.downloads, options.data, options.lists)}", flush=True)
        except OSError as error:
            print(f"{name}: not made: {error}", file=sys.stderr)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
