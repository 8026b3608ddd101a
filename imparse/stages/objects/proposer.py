"""Face proposals from two small networks: a scout scans a pyramid, and a verifier looks closely at each of its guesses.

A pose is a row of x, y, size and angle: the face's centre, its width from cheek to cheek, and its clockwise tilt in radians.
Both networks answer with log odds, then with the move that takes the pose they were shown to the face's own.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np

from imparse.image import Image, resized
from imparse.runtime.networks import network

from .patches import cut, rectangle
from .settings import ObjectSettings

Run = Callable[[np.ndarray], np.ndarray]
"""A network, from (count, rows, columns, 3) RGB to (count, 5, rows, columns) answers."""


class Window(NamedTuple):
    """What a network sees, in pixels."""

    side: int
    face: int


SCOUT = Window(27, 15)
VERIFIER = Window(48, 32)
SCOUT_RANGE = 1.25  # the scout still finds a face this many times smaller or larger than its own
SAME_FACE = 0.3  # verified squares that share this much of their union show one face
_STRIDE = 4
_PADDING = 9  # lets the scout's window hang over the image's rim
_BATCH = 64
# Log odds below which a guess is dropped: by the scout, at the verifier's first look, and after its last.
_SCOUT_FLOOR = 0.0
_FIRST_FLOOR = -2.5
_LAST_FLOOR = -1.0
# A guess of under so many pixels and log odds waits until the verifier has given another these log odds.
_SMALL = 28
_FAINT = 0.75
_LIKELY = 1.5
_NO_EVIDENCE = -2.0  # the verifier's log odds at which `face_prior` holds


class Proposal(NamedTuple):
    centre: np.ndarray
    size: float
    angle: float
    evidence: float
    """The verifier's log odds, counted from where they say nothing for a face."""

    @property
    def pose(self) -> np.ndarray:
        return np.r_[self.centre, self.size, self.angle]

    @property
    def blur(self) -> float:
        """The logarithm of how much the verifier had to enlarge it. Clutter passes more easily the fewer pixels it has."""
        return max(float(np.log(VERIFIER.face / self.size)), 0.0)


def runner(session: Any) -> Run:
    return lambda views: session.run(None, {"image": views.transpose(0, 3, 1, 2).astype(np.float32)})[0]


def view(rgb: np.ndarray, pose: np.ndarray, window: Window) -> np.ndarray:
    """What a network is shown of a pose."""
    span = pose[2] * window.side / window.face
    return cut(rgb, rectangle(pose[:2], span, span, pose[3]), (window.side, window.side))


def moved(poses: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """A move is a shift in face widths along the view's own axes, the logarithm of a change in size, and a turn."""
    shifts = (moves[:, 0] + 1j * moves[:, 1]) * poses[:, 2] * np.exp(1j * poses[:, 3])
    centres = poses[:, :2] + np.column_stack([shifts.real, shifts.imag])
    return np.column_stack([centres, poses[:, 2] * np.exp(moves[:, 2]), poses[:, 3] + moves[:, 3]])


def strongest(poses: np.ndarray, odds: np.ndarray, overlap: float) -> np.ndarray:
    """The indices of the poses whose squares no surer one overlaps by this share of their union, the surest first."""
    squares = np.column_stack([poses[:, :2] - poses[:, 2:3] / 2, poses[:, 2], poses[:, 2]])
    return np.array(cv2.dnn.NMSBoxes(squares, odds - odds.min(initial=0) + 1, 0, overlap), int).ravel()


def _scan_level(scout: Run, level: np.ndarray, full: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    answers = scout(cv2.copyMakeBorder(level, *[_PADDING] * 4, cv2.BORDER_REPLICATE)[None])[0]
    peaks = (answers[0] > _SCOUT_FLOOR) & (answers[0] == cv2.dilate(answers[0], None))
    shrink = full / level.shape[1::-1]
    centres = (np.argwhere(peaks)[:, ::-1] * _STRIDE + SCOUT.side / 2 - _PADDING) * shrink - 0.5
    poses = np.column_stack([centres, np.tile([SCOUT.face * shrink.mean(), 0], (len(centres), 1))])
    return moved(poses, answers[1:, peaks].T), answers[0, peaks]


def scan(scout: Run, rgb: np.ndarray, smallest: float, step: float) -> tuple[np.ndarray, np.ndarray]:
    """The poses that the scout guesses and their log odds, the surest first."""
    full = np.array(rgb.shape[1::-1])
    shrink = smallest * SCOUT_RANGE / SCOUT.face
    found = [(np.zeros((0, 4)), np.zeros(0))]
    while full.min() / shrink >= SCOUT.face / SCOUT_RANGE:
        rgb = resized(rgb, tuple(np.rint(full / shrink).astype(int).tolist()))
        found.append(_scan_level(scout, rgb, full))
        shrink *= step
    poses, odds = (np.concatenate(part) for part in zip(*found, strict=True))
    kept = strongest(poses, odds, 0.5)
    return poses[kept], odds[kept]


def look(verifier: Run, rgb: np.ndarray, poses: np.ndarray, mirrored: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The verifier's better poses, and its log odds."""
    answers = np.zeros((len(poses), 5))
    for start in range(0, len(poses), _BATCH):
        views = np.array([view(rgb, pose, VERIFIER) for pose in poses[start : start + _BATCH]])
        answers[start : start + _BATCH] = verifier(views[:, :, ::-1] if mirrored else views)[..., 0, 0]
    return moved(poses, answers[:, 1:] * ([-1, 1, 1, -1] if mirrored else 1)), answers[:, 0]


def verify(verifier: Run, rgb: np.ndarray, guesses: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The poses and log odds of the guesses that stand a chance. Each is judged upright and centred, and in a mirror too."""
    poses, odds = look(verifier, rgb, guesses)
    poses = poses[odds > _FIRST_FLOOR]
    looks = [look(verifier, rgb, poses, mirrored) for mirrored in (False, True)]
    poses, odds = (np.mean(part, axis=0) for part in zip(*looks, strict=True))
    return _best(poses, odds)


def _best(poses: np.ndarray, odds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    kept = strongest(poses, odds, SAME_FACE)
    kept = kept[odds[kept] > _LAST_FLOOR]
    return poses[kept], odds[kept]


def _verify_in_turn(verifier: Run, rgb: np.ndarray, guesses: np.ndarray, hunches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Small, faint guesses are many and seldom right, so they are looked at only if the others hold a likely face."""
    can_wait = (guesses[:, 2] < _SMALL) & (hunches < _FAINT)
    poses, odds = verify(verifier, rgb, guesses[~can_wait])
    if not (odds > _LIKELY).any():
        return poses, odds
    more_poses, more_odds = verify(verifier, rgb, guesses[can_wait])
    return _best(np.vstack([poses, more_poses]), np.r_[odds, more_odds])


def propose_faces(image: Image, settings: ObjectSettings) -> list[Proposal]:
    """In pixels of the source. The scout scans the working size, and the verifier looks at the sharper source."""
    guesses, hunches = scan(runner(network("face-scout")), image.rgb, settings.smallest_face, settings.face_step)
    scale = image.frame.scale
    guesses = np.column_stack([(guesses[:, :2] + 0.5) * scale - 0.5, guesses[:, 2] * scale.mean(), guesses[:, 3]])
    poses, odds = _verify_in_turn(runner(network("face-verifier")), image.source, guesses, hunches)
    found = zip(poses.tolist(), odds.tolist(), strict=True)
    return [Proposal(np.array([x, y]), size, angle, each - _NO_EVIDENCE) for (x, y, size, angle), each in found]
