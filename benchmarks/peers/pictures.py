"""Matting, inpainting and texture synthesis."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from benchmarks.case import Case, Found


def closed_form_matting(case: Case) -> Found:
    """pymatting, unsure within 12 pixels of the given border."""
    from pymatting import estimate_alpha_cf

    given = cv2.imread(str(case.beside("given")), cv2.IMREAD_GRAYSCALE) > 0
    trimap = np.where(distance_transform_edt(given) + distance_transform_edt(~given) > 12, given, 0.5)
    return {"stack": [np.dstack([case.image / 255, estimate_alpha_cf(case.image / 255, trimap)])]}


def telea(case: Case) -> Found:
    given = cv2.imread(str(case.beside("given")), cv2.IMREAD_GRAYSCALE)
    behind = cv2.inpaint(case.image, cv2.dilate(given, np.ones((5, 5))), 5, cv2.INPAINT_TELEA)
    return {"stack": [np.dstack([behind, np.full_like(given, 255)]) / 255, np.dstack([case.image, given]) / 255]}


def spectrum_and_histogram(case: Case) -> Found:
    """Noise with the example's power spectrum and grey levels."""
    example = case.image[..., 0].astype(float)
    padded = np.pad(example - example.mean(), (0, len(example)))
    amplitude, levels = abs(np.fft.fft2(padded)), np.repeat(np.sort(example, None), 4)
    sample = np.random.default_rng(0).normal(size=padded.shape)
    for _ in range(20):
        sample = np.fft.ifft2(amplitude * np.exp(1j * np.angle(np.fft.fft2(sample)))).real
        sample.flat[sample.argsort(None)] = levels
    return {"sample": sample.astype(np.uint8)}
