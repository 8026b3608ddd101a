"""Pictures that are drawn back: the sketch, cut-outs, what lies behind them, and textures."""

from __future__ import annotations

import cv2
import numpy as np
from scipy.ndimage import maximum_filter

from benchmarks.case import Case, Figures, Found


def _smooth_and_grain(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    picture = picture.astype(np.float32)
    smooth = cv2.GaussianBlur(picture, (0, 0), 1.5)
    return smooth, np.sqrt(cv2.blur(((picture - smooth) ** 2).mean(2), (16, 16)).clip(0)) + 1


def likeness(found: Found, case: Case) -> Figures:
    """`psnr` compares the pictures without their grain; `grain` compares how much grain each has, block by block."""
    smooth, grain = zip(*map(_smooth_and_grain, (found["picture"], case.image)), strict=False)
    return {"psnr": cv2.PSNR(*smooth), "grain": float(abs(np.log(grain[0] / grain[1])).mean()), "kB": found["bytes"] / 1000}


def _given_layer(found: Found, case: Case) -> tuple[int, np.ndarray]:
    given = cv2.imread(str(case.beside("given")), cv2.IMREAD_GRAYSCALE) / 255
    return int(np.argmin([abs(layer[..., 3] - given).sum() for layer in found["stack"]])), given


def matte(found: Found, case: Case) -> Figures:
    """The error of the cut-out's opacity, as a share of the error of the hard mask that was given."""
    index, given = _given_layer(found, case)
    truth = case.truth["alpha"] / 255
    return {"error": float(abs(found["stack"][index][..., 3] - truth).sum() / abs(given - truth).sum())}


def plate(found: Found, case: Case) -> Figures:
    """`psnr` and `grain` as in `likeness`, where the pasted thing was, once its layer is hidden."""
    index, given = _given_layer(found, case)
    picture = np.zeros(case.image.shape)
    for layer in found["stack"][:index] + found["stack"][index + 1 :]:
        picture += layer[..., 3:] * (255 * layer[..., :3] - picture)
    smooth, grain = zip(*map(_smooth_and_grain, (picture, case.truth["behind"])), strict=False)
    hole = maximum_filter(given > 0, 5)
    return {"psnr": cv2.PSNR(smooth[0][hole], smooth[1][hole]), "grain": float(abs(np.log(grain[0] / grain[1]))[hole].mean())}


def texture(found: Found, case: Case) -> Figures:
    """`likeness`: to the unseen quarters, as a network sees it. `copied`: the share of patches that repeat the example's."""
    from benchmarks import pretrained

    sample, whole, example = found["sample"], case.truth["whole"], case.image[..., 0]
    if sample.shape != whole.shape:
        raise ValueError(f"{case.path.name}: the sample is {sample.shape}, not {whole.shape}")
    half = len(example)
    quarters = [(slice(y, y + half), slice(x, x + half)) for y in (0, half) for x in (0, half)]
    ours, theirs = pretrained.look([sample[at] for at in quarters]), pretrained.look([whole[at] for at in quarters[1:]])
    corners = np.random.default_rng(0).integers(0, len(sample) - 24, (200, 2))
    errors = [cv2.matchTemplate(example, sample[y : y + 24, x : x + 24], cv2.TM_SQDIFF).min() / 24**2 for y, x in corners]
    return {"likeness": float((ours @ theirs.T).mean()), "copied": float(np.mean(np.array(errors) < 3**2))}
