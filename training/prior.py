"""Learn the potentials of the prior that `imparse restore` uses, from BSDS500 training photos.

python -m training.prior DATA

This is FRAME's learning rule with chains that start at the data and take one step: contrastive divergence (Zhu and Wu, 10.1.8).
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from imparse.image import OPPONENT
from imparse.runtime.manifest import WEIGHTS
from imparse.stages.restore.energy import KNOTS, NOISES, SIDE, potentials_with
from imparse.textures.frame import langevin
from imparse.textures.windows import inside

HELD_OUT = 20  # the last photos are kept for setting the steps of the diffusion
_CROPS, _CROP = 10, 40  # for each update; they are laid in a row
_MARGIN = 5  # windows this near to a crop's edge feel its neighbour, and are not counted
_STEP = 0.4  # of Langevin's equation, in standard deviations of the noise
_RATE = 0.12


def _crops(planes: Sequence[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    crops = []
    for index in rng.integers(len(planes), size=_CROPS):
        top, left = rng.integers(np.subtract(planes[index].shape, _CROP - 1))
        crop = planes[index][top : top + _CROP, left : left + _CROP]
        crops.append(np.rot90(crop, rng.integers(4)))
    return np.hstack(crops)[..., None]


def learn(planes: Sequence[np.ndarray], noise: float, updates: int, rng: np.random.Generator) -> np.ndarray:
    """The slopes for these planes under this much noise, averaged over the later updates."""
    potentials = potentials_with(np.zeros((SIDE**2 - 1, KNOTS)))
    counted = np.tile(np.pad(np.ones((_CROP - 2 * _MARGIN,) * 2, bool), _MARGIN), _CROPS)
    places, kept = inside(counted, SIDE, counted.size, rng), []
    for _ in range(updates):
        photos = _crops(planes, rng) / np.float32(noise)
        photos += rng.standard_normal(photos.shape, np.float32)
        moved = langevin(photos, potentials, _STEP, 1, rng)
        slopes = potentials.tilted(potentials.quantiles(photos, places), potentials.quantiles(moved, places), _RATE).slopes
        potentials = replace(potentials, slopes=(slopes - slopes[:, ::-1]) / 2)  # a wave is as likely as its negative
        kept.append(potentials.slopes)
    return np.mean(kept[updates // 4 :], 0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=240, help="updates for each channel and level of noise")
    parser.add_argument("--out", type=Path, default=WEIGHTS / "prior.npy")
    arguments = parser.parse_args()
    paths = sorted((arguments.data / "photos" / "images").iterdir())
    photos = [cv2.imread(str(path))[..., ::-1] for path in paths[:-HELD_OUT] or paths]
    planes = [cv2.split(cv2.transform(photo.astype(np.float32), OPPONENT)) for photo in photos]
    kinds = [[photo[0] for photo in planes], [plane for photo in planes for plane in photo[1:]]]
    rng = np.random.default_rng(0)
    slopes = [[learn(kind, noise, arguments.steps, rng) for noise in NOISES] for kind in kinds]
    np.save(arguments.out, np.array(slopes, np.float16))


if __name__ == "__main__":
    main()
