"""Remove Gaussian noise from photos, beside OpenCV's non-local means, and print PSNR and processor time.

python -m benchmarks.restoring DATA
"""

from __future__ import annotations

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np

import imparse

NOISES = (15, 25, 50)
STRENGTHS = (0.45, 0.6, 0.8)
"""The peer is told the noise, and keeps the best of these multiples of it as its `h`."""
Remover = Callable[[np.ndarray], np.ndarray]


def _ours(noisy: np.ndarray) -> np.ndarray:
    return imparse.restore(noisy).picture("restored")


def _peer(strength: float, noisy: np.ndarray) -> np.ndarray:
    """On the three channels together, since the noise is alike in each."""
    return cv2.fastNlMeansDenoising(noisy, None, strength, 5, 21)


def _figures(remove: Remover, photos: list[np.ndarray], noisy: list[np.ndarray]) -> tuple[float, float]:
    start = time.process_time()
    scores = [cv2.PSNR(remove(seen), photo) for photo, seen in zip(photos, noisy, strict=True)]
    return float(np.mean(scores)), (time.process_time() - start) / len(photos)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--limit", type=int, help="use only so many photos")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    paths = sorted((arguments.data / "photos" / "images").iterdir())[: arguments.limit]
    photos = [cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB) for path in paths]
    rng = np.random.default_rng(0)
    _ours(photos[0][:64, :64])  # loads the kernels
    for noise in NOISES:
        noisy = [np.rint(photo + rng.normal(0, noise, photo.shape)).clip(0, 255).astype(np.uint8) for photo in photos]
        ours = _figures(_ours, photos, noisy)
        peer = max(_figures(partial(_peer, share * noise), photos, noisy) for share in STRENGTHS)
        print(f"noise {noise}: imparse {ours[0]:.2f} dB in {ours[1]:.2f} s; non-local means {peer[0]:.2f} dB in {peer[1]:.2f} s")


if __name__ == "__main__":
    main()
