"""Fit the PCA face model, and print the weights that turn the proposer's evidence and its likelihood into log odds.

The faces are ORL's. The weights are fitted on the photos that the proposer was not trained on, in colour and in grey.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import minimize

from imparse.image import Image
from imparse.stages.objects.face import (
    INSIDE,
    SIZE,
    FaceModel,
    best_frame,
    likelihood_ratio,
    model_odds,
    proposed_frame,
    standardised,
)
from imparse.stages.objects.odds import DOUBT
from imparse.stages.objects.patches import cut
from imparse.stages.objects.proposer import Proposal, propose_faces
from imparse.stages.objects.referee import opinion
from imparse.stages.objects.settings import ObjectSettings

from .arguments import trainer_parser
from .proposer import photos

COMPONENTS = 100
COPIES = 12
RIDGE = 0.01
TEMPERINGS = np.geomspace(0.001, 0.03, 8)  # a higher one would rest on too few false proposals that the model likes
TOUCHING = 0.8  # face widths between centres
Rng = np.random.Generator
Portrait = tuple[np.ndarray, Proposal]


def worn(rng: Rng, grey: np.ndarray) -> np.ndarray:
    """The portrait under uneven light, another tone curve, blur and noise."""
    y, x = np.indices(grey.shape) / np.array(grey.shape)[:, None, None] - 0.5
    light = np.exp(rng.normal(0, 0.25) * np.tanh(x * rng.uniform(3, 15)) + rng.normal(0, 0.4) * y)
    shaded = ((grey / 255) ** np.exp(rng.normal(0, 0.35)) * light * rng.uniform(150, 330)).clip(0, 255)
    noise = cv2.GaussianBlur(rng.normal(size=grey.shape), (0, 0), 1.2) * rng.uniform(0, 30)
    return (cv2.GaussianBlur(shaded, (0, 0), rng.uniform(0.3, 2)) + noise).clip(0, 255).astype(np.uint8)


def _image(grey: np.ndarray) -> Image:
    return Image.of(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB))


def located(path: Path) -> Portrait | None:
    grey = cv2.copyMakeBorder(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), *[20] * 4, cv2.BORDER_REPLICATE)
    proposals = propose_faces(_image(grey), ObjectSettings(smallest_face=45))
    return (grey, max(proposals, key=lambda proposal: proposal.evidence)) if proposals else None


def fit_pca(rng: Rng, portraits: Sequence[Portrait], frames: Sequence[np.ndarray], copies: int) -> FaceModel:
    patches = [
        cut(worn(rng, grey), frame + rng.normal(0, 0.8, (4, 2)), SIZE)
        for (grey, _), frame in zip(portraits, frames, strict=True)
        for _ in range(copies)
    ]
    rows = standardised(np.array([view[INSIDE] for patch in patches for view in (patch, patch[:, ::-1])], float))
    variances, vectors = np.linalg.eigh(np.cov(rows.T))
    kept = np.r_[variances[::-1][:COMPONENTS], variances[:-COMPONENTS].mean()]
    return FaceModel(rows.mean(0), vectors.T[::-1][:COMPONENTS], kept)


def fit_model(rng: Rng, portraits: Sequence[Portrait]) -> FaceModel:
    """A few components from the proposed frames align the portraits; the model is fitted to the aligned ones."""
    rough = fit_pca(rng, portraits, [proposed_frame(proposal) for _, proposal in portraits], 2)
    rough = FaceModel(rough.mean, rough.eigenfaces[:8], np.r_[rough.variances[:8], rough.variances[20]])
    return fit_pca(rng, portraits, [best_frame(rough, *portrait) for portrait in portraits], COPIES)


class Example(NamedTuple):
    """What speaks for a proposal, and whether it is a face."""

    evidence: float
    blur: float
    opinion: float
    ratio: float
    is_face: bool


def example(model: FaceModel, image: Image, proposal: Proposal, is_face: bool) -> Example:
    patch = cut(image.grey, best_frame(model, image.grey, proposal), SIZE)
    return Example(proposal.evidence, proposal.blur, opinion(image.rgb, proposal), likelihood_ratio(model, patch)[0], is_face)


def examples(model: FaceModel, photo: photos.Photo) -> list[Example]:
    """The best proposal for each labelled face, and those that are clear of any face. A part of a face counts neither way."""
    image = Image.of(photo.rgb)
    proposals = propose_faces(image, ObjectSettings())
    poses = np.reshape([proposal.pose for proposal in proposals], (-1, 4))
    is_unknown = photos.in_unknown(photo, poses)
    hits = np.flatnonzero(~photos.misses(photo, poses) & ~is_unknown)[: len(photo.faces)]
    touches = (np.linalg.norm(poses[:, None, :2] - photo.faces[:, :2], axis=-1) < TOUCHING * photo.faces[:, 2]).any(1)
    false = np.flatnonzero(~touches & ~is_unknown & photos.misses(photo, poses))
    return [example(model, image, proposals[index], index in hits) for index in (*hits, *false)]


def _cost(odds: np.ndarray, truth: np.ndarray) -> float:
    return float(np.logaddexp(0, odds * (1 - 2 * truth)).sum())


def _regressed(columns: Sequence[np.ndarray], given: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The intercept and slopes that best add to the `given` log odds, and what they add."""
    features = np.column_stack([np.ones(len(truth)), *columns])
    weights = minimize(lambda w: _cost(features @ w + given, truth) + RIDGE * w @ w / 2, np.zeros(len(columns) + 1)).x
    return weights, features @ weights


def fit_weights(rows: Sequence[Example]) -> dict[str, float]:
    """The verifier is weighed with the face model, as they work without the trunk. Then the referee corrects the verifier."""
    evidence, blur, opinions, ratio, truth = np.array(rows).T

    def cost_at(tempering: float) -> float:
        given = model_odds(ratio, tempering)
        return _cost(given + _regressed([evidence, -blur], given, truth)[1], truth)

    tempering = min(TEMPERINGS, key=cost_at)
    fit = model_odds(ratio, tempering)
    (prior, trust, blurring), odds = _regressed([evidence, -blur], fit, truth)
    (offset, kept, weight), refereed = _regressed([odds, opinions], fit, truth)
    refereed = np.where(abs(odds) < DOUBT, refereed, odds)
    for name, gains in {
        "verifier": odds,
        "with the model": odds + fit,
        "with the referee": refereed,
        "with both": refereed + fit,
    }.items():
        print(f"{name}: {np.sum((gains > 0) != truth)} of {len(rows)} wrong, {_cost(gains, truth):.1f} nats")
    return {
        "face_prior": prior,
        "proposer_weight": trust,
        "blur_weight": blurring,
        "referee_weight": weight,
        "referee_bias": -offset / weight,
        "referee_agreement": (1 - kept) / weight,
        "face_weight": tempering,
    }


def main(arguments: Sequence[str] | None = None) -> None:
    options = trainer_parser(__doc__, ("face-crops", "people", "things"), makes="faces.npz").parse_args(arguments)
    data = options.data
    rng = np.random.default_rng(0)
    portraits = [found for path in sorted((data / "face-crops/images").iterdir()) if (found := located(path))]
    model = fit_model(rng, portraits)
    np.savez_compressed(options.out, **{name: part.astype(np.float16) for name, part in model._asdict().items()})

    album = [*photos.people(data, aside=True), *photos.things(data, aside=True)]
    rows = [row for photo in album for shown in (photo, photos.in_grey(photo)) for row in examples(model, shown)]
    # The photos have few plain, frontal faces.
    rows += [example(model, _image(grey), proposal, True) for grey, proposal in portraits[::20]]
    print(", ".join(f"{name} {weight:.3g}" for name, weight in fit_weights(rows).items()))


if __name__ == "__main__":
    main()
