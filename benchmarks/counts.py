"""Measure how well `discover` counts the kinds in drawn scenes.

python -m benchmarks.counts
"""

from __future__ import annotations

import argparse
from collections import Counter

import numpy as np

import imparse
from training.templates.scenes import repeats

COPIES = (20, 40, 60, 100, 200)
TOLERANCE = 0.05


def counted(picture: np.ndarray, copies: list[tuple[str, np.ndarray]]) -> tuple[dict[str, int], int]:
    """For each true kind, the count of the template that finds it most often; and how many objects other templates found."""
    templates = imparse.discover(picture)
    found = imparse.find(picture, template=templates).objects if templates else []
    centres = np.array([box[:2] + box[2:] / 2 for _, box in copies])
    nearest = [copies[np.linalg.norm(centres - item.box[:2] - item.box[2:] / 2, axis=1).argmin()][0] for item in found]
    left = Counter(item.name for item in found)
    counts = {}
    for (kind, template), _ in Counter(zip(nearest, (item.name for item in found), strict=True)).most_common():
        if kind not in counts and template in left:
            counts[kind] = left.pop(template)
    return counts, left.total()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=300, help="of the first scene; default: 300")
    right = []
    for seed, count in enumerate(COPIES, parser.parse_args().seed):
        picture, copies = repeats(seed, count)
        counts, others = counted(picture, copies)
        true = Counter(name for name, _ in copies)
        right += [abs(counts.get(kind, 0) - number) <= TOLERANCE * number for kind, number in true.items()]
        print(*(f"{kind} {counts.get(kind, 0)} of {number}," for kind, number in true.items()), f"{others} others")
    print(f"{sum(right)} of {len(right)} counts are within {TOLERANCE:.0%}")


if __name__ == "__main__":
    main()
