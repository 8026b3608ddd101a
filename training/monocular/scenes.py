"""Ray-cast rooms with exact depth. The world has y up, and the camera stands over the origin."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

WIDTH, HEIGHT, FOCAL = 440, 330, 374
Rng = np.random.Generator


class Solid(NamedTuple):
    centre: np.ndarray
    halves: np.ndarray
    yaw: float = 0.0
    kind: str = "box"
    """Or "ball", or "room" for a box seen from within."""


def _turn(yaw: float, pitch: float = 0.0) -> np.ndarray:
    return cv2.Rodrigues(np.array([0, yaw, 0.0]))[0] @ cv2.Rodrigues(np.array([pitch, 0, 0.0]))[0]


def _hit(solid: Solid, eye: np.ndarray, rays: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For (3, n) rays: the depth or infinity, the point in the solid's own unit space, and the normal there."""
    turn = _turn(solid.yaw)
    start, way = ((eye - solid.centre) @ turn / solid.halves)[:, None], turn.T @ rays / solid.halves[:, None] + 1e-9
    if solid.kind == "ball":
        a, b = (way**2).sum(0), (start * way).sum(0)
        room = b**2 - a * ((start**2).sum() - 1)
        depth = np.where(room > 0, (-b - np.sqrt(abs(room))) / a, -1)
    else:
        near, far = ((-np.sign(way) - start) / way).max(0), ((np.sign(way) - start) / way).min(0)
        depth = far if solid.kind == "room" else np.where(near < far, near, -1)
    point = start + way * depth
    normal = point if solid.kind == "ball" else np.trunc(point * 1.00001) * (-1 if solid.kind == "room" else 1)
    return np.where(depth > 0.05, depth, np.inf), point, turn @ normal


def _paint(rng: Rng, photos: Sequence[np.ndarray], points: np.ndarray, tint: np.ndarray) -> np.ndarray:
    """A plain colour with more or less of a photo wrapped around it."""
    photo = photos[rng.integers(len(photos))]
    x, y = (np.array([[1, 0, 1], [0, 1, 0.5]]) @ points * rng.uniform(60, 300)).astype(int)
    share = rng.choice([0.03, 0.1, 0.3, 0.8])
    return (1 - share) * (tint * rng.uniform(0.3, 1.2) + rng.normal(0, 18, 3)) + share * photo[y % len(photo), x % photo.shape[1]]


def _photograph(
    rng: Rng, photos: Sequence[np.ndarray], solids: list[Solid], eye: np.ndarray, aim: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    y, x = np.indices((HEIGHT, WIDTH)).reshape(2, -1)
    rays = aim @ np.stack([x - WIDTH / 2, HEIGHT / 2 - y, np.full(len(x), FOCAL)]) / FOCAL
    depth, colour, tint = np.full(len(x), np.inf), np.zeros((len(x), 3)), rng.uniform(160, 210, 3)
    light = aim @ [rng.normal(0, 0.6), rng.uniform(0.3, 1), -0.5]
    for solid in solids:
        here, point, normal = _hit(solid, eye, rays)
        front = np.flatnonzero(here < depth)
        point, normal = point[:, front], normal[:, front]
        paint = _paint(rng, photos, point * solid.halves[:, None], tint)
        if solid.kind == "room":
            paint[normal[1] > 0] = _paint(rng, photos, (point * solid.halves[:, None])[:, normal[1] > 0], 0.7 * tint)
        facing = light @ normal / np.linalg.norm(light) / (np.linalg.norm(normal, axis=0) + 1e-9)
        depth[front], colour[front] = here[front], paint * (0.75 + 0.3 * facing[:, None])
    image = cv2.GaussianBlur(colour.reshape(HEIGHT, WIDTH, 3), (0, 0), 0.7) + rng.normal(0, 2, (HEIGHT, WIDTH, 3))
    return image.clip(0, 255).astype(np.uint8), 1 / depth.reshape(HEIGHT, WIDTH)


def _standing(rng: Rng, foot: Sequence[float], halves: np.ndarray) -> Solid:
    return Solid(np.add(foot, [0, halves[1], 0]), halves, rng.uniform(0, 3), rng.choice(["box", "ball"]))


def room(rng: Rng, photos: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """RGB and inverse depth of furniture along the walls and on the floor, with things on it."""
    left, right, far = -rng.uniform(1, 3), rng.uniform(1, 3), rng.uniform(2.5, 6)
    solids = [Solid(np.array([(left + right) / 2, 1.3, 0]), np.array([(right - left) / 2, 1.3, far]), kind="room")]
    for _ in range(22):
        halves, centre = rng.uniform([0.2, 0.2, 0.2], [0.7, 0.55, 0.7]), rng.uniform([left, 0, 1.2], [right, 0, far])
        side, hung = rng.integers(4), rng.random() < 0.45
        if side < 3:
            axis, wall = [(0, left), (0, right), (2, far)][side]
            halves[axis] *= rng.choice([0.03, 0.4]) if hung else 0.8
            halves[1] *= rng.choice([1, 1, 2])
            centre[axis] = wall - np.sign(wall) * halves[axis]
        elif rng.random() < 0.5:
            continue
        centre[1] = rng.uniform(1.3, 1.9) if hung and side < 3 else halves[1]
        solids.append(Solid(centre, halves))
        if not hung:
            solids.append(_standing(rng, centre + halves * rng.uniform([-1, 1, -1], 1), rng.uniform(0.05, 0.2, 3)))
    eye = np.array([0, rng.uniform(1.2, 1.6), 0])
    return _photograph(rng, photos, solids, eye, _turn(rng.normal(0, 0.5), rng.uniform(0, 0.35)))
