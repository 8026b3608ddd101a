"""Fit the names of stuff and the test for flat pictures, and write `kinds.npz`.

    python -m training.kinds DATA

`stuff.csv` is model-labelled: the trunk's patches of the training photos were clustered, and a language model named each
cluster from nine of its patches.
"""

from __future__ import annotations

import csv
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict, cross_val_score

from imparse.stages.features.readings import SEMANTIC
from training.features import TOKEN_STEP, feature_parser, features_of, features_of_made, images_of

from .pictures import flat_picture

_PHOTOS_BELOW, _MARGIN = 0.997, 0.7  # the margin, in log odds, keeps close-ups of table tops among the photos


def _fitted(what: str, samples: list[np.ndarray], labels: list[object], strength: float) -> LogisticRegression:
    model = LogisticRegression(C=strength, max_iter=300)
    print(f"{what}: {cross_val_score(model, np.array(samples), labels, cv=2).mean():.3f} right on the other half")
    return model.fit(np.array(samples), labels)


def stuff_model(data: Path, cache: Path, points: Path) -> LogisticRegression:
    samples, names = [], []
    with open(points, encoding="utf-8", newline="") as file:
        for (name, stem), rows in groupby(csv.DictReader(file), lambda row: (row["set"], row["image"])):
            patches = features_of(data, cache, next((data / name / "images").glob(f"{stem}.*")))["patches"]
            for row in rows:
                samples.append(
                    patches[int(float(row["y"]) * len(patches)), int(float(row["x"]) * patches.shape[1]), SEMANTIC] * TOKEN_STEP
                )
                names.append(row["name"])
    return _fitted("stuff", samples, names, 0.01)


def flatness_model(data: Path, cache: Path, drawn: int) -> LogisticRegression:
    """Real flat pictures are less like ours than photos are like photos, so 0 is set just above nearly all the photos."""
    sets = ("things", "subjects", "photos", "rooms", "stereo")
    photos = [features_of(data, cache, path)["whole"] for name in sets for path in images_of(data, name)]
    make = partial(flat_picture, photos=images_of(data, "photos"))
    flat = [features_of_made(cache, f"flat/{seed}", partial(make, seed))["whole"] for seed in range(drawn)]
    labels = [False] * len(photos) + [True] * len(flat)
    model = _fitted("flatness", photos + flat, labels, 0.01)
    scores = cross_val_predict(
        model, np.array(photos + flat), labels, cv=StratifiedKFold(2, shuffle=True, random_state=0), method="decision_function"
    )
    model.intercept_ -= np.quantile(scores[: len(photos)], _PHOTOS_BELOW) + _MARGIN
    return model


def main(words: Sequence[str] | None = None) -> None:
    parser = feature_parser(__doc__, ["things", "subjects", "photos", "rooms", "stereo"], makes="kinds.npz")
    parser.add_argument("--points", type=Path, default=Path(__file__).with_name("stuff.csv"))
    parser.add_argument("--drawn", type=int, default=120)
    options = parser.parse_args(words)
    stuff, flat = (
        stuff_model(options.data, options.cache, options.points),
        flatness_model(options.data, options.cache, options.drawn),
    )
    weights = {
        name: np.vstack([model.coef_.T, model.intercept_]).astype(np.float32)
        for name, model in (("stuff", stuff), ("flat", flat))
    }
    np.savez_compressed(options.out, names=stuff.classes_, **weights)


if __name__ == "__main__":
    main()
