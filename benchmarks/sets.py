"""Sets made on the spot, in the layout of the public ones: `name(data, folder, seed)` fills `folder`."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from benchmarks import scenes
from benchmarks.case import Case
from benchmarks.scores.things import clicks

DRAWN = ("layered", "wired", "draped", "poster")  # the makers in scenes.py


def _put(folder: Path, name: str, content: np.ndarray | dict[str, np.ndarray]) -> None:
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        np.savez(folder / name, **content)
    else:
        cv2.imwrite(str(folder / name), content)


def _cases(data: Path, name: str) -> list[Case]:
    return [Case(path) for path in sorted((data / name / "images").iterdir())]


def _paste(scene: np.ndarray, case: Case, longest: float, degrees: float, mirror: bool, centre: np.ndarray) -> np.ndarray:
    """Lays the case's object on the scene, and returns its mask there."""
    mask = case.truth["mask"].astype(np.float32)
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    scale = longest / max(width, height)
    move = cv2.getRotationMatrix2D((0, 0), degrees, scale)
    move[:, 0] *= -1 if mirror else 1
    move[:, 2] = centre - move[:, :2] @ (x + width / 2, y + height / 2)
    image, alpha = (
        cv2.warpAffine(cv2.GaussianBlur(part, (0, 0), 0.4 / scale), move, scene.shape[1::-1]) for part in (case.image, mask)
    )
    scene[:] = (scene + alpha[..., None] * (image.astype(float) - scene)).round()
    return alpha > 0.5


def draw(name: str, folder: Path, seeds: Iterable[int], photos: Sequence[Path]) -> None:
    """Fill the folder with one of the `DRAWN` kinds of scene."""
    for seed in seeds:
        image, truth = getattr(scenes, name)(seed, photos)
        _put(folder, f"images/{seed}.png", image)
        _put(folder, f"truth/{seed}", truth)


def _twenty_drawn(name: str, data: Path, folder: Path, seed: int) -> None:
    draw(name, folder, range(seed, seed + 20), sorted((data / "photos" / "images").glob("*")))


def clicked(data: Path, folder: Path, seed: int) -> None:
    """The `things` set, with a file of hints for each photo: one point on each large thing."""
    (folder / "hints").mkdir(parents=True)
    for part in ("images", "truth"):
        (folder / part).symlink_to(data / "things" / part)
    for case in _cases(data, "things"):
        hints = [{"kind": "thing", "points": [point]} for point in clicks(case)]
        (folder / "hints" / f"{case.path.stem}.json").write_text(json.dumps({"hints": hints}))


def pasted(data: Path, folder: Path, seed: int) -> None:
    """An object on a photo, with its mask given and the photo behind it known."""
    rng, objects = np.random.default_rng(seed), _cases(data, "subjects")
    for number, photo in enumerate(rng.choice(_cases(data, "photos"), 30, replace=False)):
        scene = photo.image.copy()
        mask = _paste(
            scene, rng.choice(objects), rng.uniform(110, 220), 0, False, rng.uniform(0.38, 0.62, 2) * scene.shape[1::-1]
        )
        _put(folder, f"images/{number}.png", scene)
        _put(folder, f"given/{number}.png", mask.astype(np.uint8) * 255)
        _put(folder, f"truth/{number}", {"behind": photo.image})


def cluttered(data: Path, folder: Path, seed: int) -> None:
    """Ten cropped examples of each kind to learn from, and photos that each hold three other objects of those kinds."""
    rng, others = np.random.default_rng(seed), []
    for index, case in enumerate(_cases(data, "categories")):
        if index % 28 < 10:
            x, y, width, height = cv2.boundingRect(case.truth["mask"].astype(np.uint8))
            _put(folder, f"examples/{case.path.stem[:-3]}/{index}.png", case.image[y : y + height, x : x + width])
        else:
            others.append(case)
    for number, (photo, trio) in enumerate(zip(_cases(data, "photos"), rng.permutation(others).reshape(-1, 3), strict=False)):
        scene = cv2.resize(photo.image, (720, 480))
        centres = rng.permutation([(x, y) for x in (130, 360, 590) for y in (130, 350)])[:3] + rng.uniform(-15, 15, (3, 2))
        masks = [
            _paste(scene, case, rng.uniform(120, 210), rng.uniform(-10, 10), rng.random() < 0.5, at)
            for case, at in zip(trio, centres, strict=False)
        ]
        _put(folder, f"images/{number}.jpg", scene)
        boxes = np.array([cv2.boundingRect(mask.astype(np.uint8)) for mask in masks], float)
        _put(folder, f"truth/{number}", {"boxes": boxes, "names": np.array([case.path.stem[:-3] for case in trio])})


MAKERS = {name: partial(_twenty_drawn, name) for name in DRAWN} | {"clicked": clicked, "pasted": pasted, "cluttered": cluttered}
SOURCES = {"wired": ["photos"], "clicked": ["things"], "pasted": ["photos", "subjects"], "cluttered": ["photos", "categories"]}
"""The public sets that each is made from."""


def find_set(name: str, data: Path, scratch: Path, seed: int) -> Path | None:
    """The folder of a public set, or of one made in `scratch`. None if `data` lacks what it takes."""
    needed = SOURCES.get(name, []) if name in MAKERS else [name]
    if not all(any((data / source / "images").glob("*")) for source in needed):
        return None
    if name not in MAKERS:
        return data / name
    if not (scratch / name).exists():
        MAKERS[name](data, scratch / name, seed)
    return scratch / name
