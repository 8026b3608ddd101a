"""Train the networks that propose faces, and their referee. The verifier takes `--steps`, and the scout some times as many."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnxruntime import quantization

from imparse.runtime.manifest import WEIGHTS
from imparse.runtime.networks import session
from imparse.stages.objects.proposer import SCOUT, VERIFIER, Window, runner, scan, verify
from imparse.stages.objects.referee import REFEREE
from imparse.stages.objects.settings import ObjectSettings
from training.arguments import trainer_parser
from training.quantising import export_8_bit

from . import photos, referee
from .fitting import Course, batch, fit, tiles
from .networks import Scout, Verifier, running
from .photos import Photo

SCOUTING = Course(SCOUT, batch=128, face_share=0.25, rate=6e-3, spread=(0.1, 0.1, 0.15, 0.33))
VERIFYING = Course(VERIFIER, batch=48, face_share=0.375, rate=1.5e-3, spread=(0.07, 0.07, 0.13, 0.24))
_CALIBRATING = 100  # photos
_CLEAR = 28  # pixels; the verifier sees a face of this width twice as often
_SURE = 3.0  # log odds
Poses = list[np.ndarray]


def _tiles(album: Sequence[Photo], poses: Poses, window: Window) -> list[np.ndarray]:
    return [tile for photo, each in zip(album, poses, strict=True) for tile in tiles(photo.rgb, each, window)]


def _false_tiles(album: Sequence[Photo], poses: Poses, window: Window, most: int) -> list[np.ndarray]:
    return _tiles(album, [each[photos.misses(photo, each)][:most] for photo, each in zip(album, poses, strict=True)], window)


def _anywhere(rng: np.random.Generator, photo: Photo, count: int = 12) -> np.ndarray:
    centres = rng.uniform(0, photo.rgb.shape[1::-1], (count, 2))
    return np.column_stack([centres, 15 * 6 ** rng.random(count) ** 2, np.zeros(count)])


def _guesses(scout: Scout, album: Sequence[Photo]) -> Poses:
    """Every third photo is scanned in grey, where other things look like faces."""
    settings = ObjectSettings()
    scanned = (photo.rgb if index % 3 else photos.in_grey(photo).rgb for index, photo in enumerate(album))
    return [scan(running(scout), rgb, settings.smallest_face, settings.face_step)[0] for rgb in scanned]


def _unlabelled_faces(verifier: Verifier, album: Sequence[Photo], guesses: Poses) -> Poses:
    """The faces of which the verifier is sure, on people without head points."""

    def found(photo: Photo, poses: np.ndarray) -> np.ndarray:
        poses, odds = verify(running(verifier), photo.rgb, poses[photos.in_unknown(photo, poses)])
        return poses[(odds > _SURE) & (poses[:, 2] >= _CLEAR * 0.75)]

    return list(map(found, album, guesses))


def _most_face_like(verifier: Verifier, others: list[np.ndarray]) -> list[np.ndarray]:
    rim = (len(others[0]) - VERIFIER.side) // 2
    views = np.array([tile[rim:-rim, rim:-rim] for tile in others])
    odds = np.concatenate([running(verifier)(part)[:, 0, 0, 0] for part in np.array_split(views, len(views) // 64 + 1)])
    return [others[index] for index in np.argsort(-odds)[: len(others) // 6 + 1]]


def _fitted(network: Any, course: Course, steps: int, faces: list[np.ndarray], *others: list[np.ndarray]) -> Any:
    print(f"{type(network).__name__}: {len(faces)} faces, {sum(map(len, others))} others", flush=True)
    fit(network, course, steps, faces, *others)
    return network


def _kept(work: Path, name: str, step: Callable[[], Any]) -> Any:
    if not (work / name).exists():
        torch.manual_seed(len(name))
        (work / name).write_bytes(pickle.dumps(step()))
    return pickle.loads((work / name).read_bytes())


class _Calibration(quantization.CalibrationDataReader):
    def __init__(self, course: Course, faces: list[np.ndarray], others: list[np.ndarray]) -> None:
        self.feeds = iter({"image": batch(course, faces, [others])[0].contiguous().numpy()} for _ in range(6))

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def export(network: Any, course: Course, album: Sequence[Photo], guesses: Poses, target: Path) -> None:
    torch.manual_seed(0)
    faces = _tiles(album, [photo.faces for photo in album], course.window)
    calibration = _Calibration(course, faces, _false_tiles(album, guesses, course.window, 4))
    exact = ("/answer", "/Sub", "/Mul")
    export_8_bit(network.eval(), ["answers"], calibration, lambda node: node.startswith(exact), target, batches=True)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = trainer_parser(__doc__, ("people", "things", "face-crops"), steps=2400)
    parser.add_argument("--out", type=Path, default=WEIGHTS, help="the folder for the three files; default: imparse/weights")
    parser.add_argument("--work", type=Path, default=Path("proposer"), help="the folder that keeps each finished step")
    options = parser.parse_args(arguments)
    data = options.data
    rng = np.random.default_rng(0)
    kept = partial(_kept, options.work)
    options.work.mkdir(parents=True, exist_ok=True)

    things = list(photos.things(data))
    album = [*photos.people(data), *things, *photos.drawings(rng, things)]
    with_faces = album + list(photos.portraits(rng, data, things))
    small, large = (_tiles(with_faces, [photo.faces for photo in with_faces], window) for window in (SCOUT, VERIFIER))
    large += _tiles(album, [photo.faces[photo.faces[:, 2] >= _CLEAR] for photo in album], VERIFIER)
    easy = _false_tiles(album, [_anywhere(rng, photo) for photo in album], SCOUT, 12)

    # Each network learns from what fools the scout, and then from what still fools itself.
    scout = kept("scout-1", lambda: _fitted(Scout(), SCOUTING, options.steps // 2, small, easy))
    hard = _false_tiles(album[::2], kept("guesses-1", lambda: _guesses(scout, album[::2])), SCOUT, 50)
    scout = kept("scout-2", lambda: _fitted(scout, SCOUTING, options.steps * 2, small, easy, hard, hard))
    guesses = kept("guesses-2", lambda: _guesses(scout, album))
    if not any(each.any() for each in map(photos.misses, album, guesses)):  # as after very few steps
        guesses = [_anywhere(rng, photo) for photo in album]
    false = _false_tiles(album, guesses, VERIFIER, 20)
    verifier = kept("verifier-1", lambda: _fitted(Verifier(), VERIFYING, options.steps // 3 + 1, large, false))
    worst = kept("worst", lambda: _most_face_like(verifier, false))
    unlabelled = kept("unlabelled", lambda: _unlabelled_faces(verifier, album, guesses))
    large += _tiles(album, unlabelled, VERIFIER)
    gently = VERIFYING._replace(rate=VERIFYING.rate / 2)
    verifier = kept("verifier-2", lambda: _fitted(verifier, gently, options.steps * 2 // 3, large, false, worst))

    export(scout, SCOUTING, album[:_CALIBRATING], guesses[:_CALIBRATING], options.out / "face-scout.onnx")
    export(verifier, VERIFYING, album[:_CALIBRATING], guesses[:_CALIBRATING], options.out / "face-verifier.onnx")

    some = album + with_faces[len(album) :: 2]  # the portraits are much alike
    faces = _tiles(some, [photo.faces for photo in some], REFEREE) + _tiles(album, unlabelled, REFEREE)
    examples = kept(
        "examples", lambda: referee.examples(runner(session(options.out / "face-verifier.onnx")), album, guesses, faces)
    )
    drawn = kept("drawn", lambda: referee.drawn_examples(len(faces) // 2))
    np.save(options.out / "face-referee.npy", referee.fit_referee(examples, drawn))


if __name__ == "__main__":
    main()
