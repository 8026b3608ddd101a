"""Search for the weights of the curves stage, and print them for `CurveSettings`."""

from __future__ import annotations

import argparse
from pathlib import Path

from .search import search

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("data", type=Path, help="a folder laid out as training/README.md describes")
parser.add_argument("--rounds", type=int, default=2)
options = parser.parse_args()
print(search(options.data, options.rounds))
