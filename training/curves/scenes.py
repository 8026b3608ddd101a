"""Drawn scenes in which railings, trees and loose wires cross one another, with the kind of every curve."""

from __future__ import annotations

import cv2
import numpy as np

from training.cues.scenes import SIDE, Rng, _axes, _bent, _camera, _cover, _over, _tree, _turned

KINDS = ("parallel", "tree", None)


def tangle(rng: Rng, photo: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """An image, and a mask of the axes of each of `KINDS`."""
    turn, centre = rng.uniform(0, 7), np.full(2, SIDE / 2)
    width, lean, height = rng.uniform(1.5, 6), rng.normal(np.pi / 2, 0.15), rng.uniform(70, 200)
    posts = np.arange(-140, -50, width + rng.uniform(7, 18))
    railing = [(_bent(rng, np.array([x, -height / 2 + rng.normal(0, 3)]), lean, height, 0.004), width) for x in posts]
    tree = _tree(rng, np.array([65.0, 120]), -np.pi / 2, rng.uniform(70, 100), rng.uniform(3.5, 8), rng.uniform(0.01, 0.04))
    wires = [(_bent(rng, np.array([-160.0, y]), -y / 200, rng.uniform(220, 330), 0.025), rng.uniform(1.2, 4)) for y in (-90, 70)]
    image = cv2.GaussianBlur(photo[:SIDE, :SIDE], (0, 0), rng.uniform(3, 8)).astype(np.float32) * 0.55 + 55
    families = [[(_turned(path, turn) + centre, size) for path, size in family] for family in (railing, tree, wires)]
    for index in rng.permutation(3):
        ink = (rng.uniform(0, 50, 3) if rng.random() < 0.65 else rng.uniform(205, 255, 3)).astype(np.float32)
        image = _over(image, ink, np.max([_cover([path], size) for path, size in families[index]], 0))
    return _camera(rng, image, False), [_axes([path for path, _ in family]) for family in families]
