"""Fit the PCA face model, and print the weights that turn the proposer's evidence and its likelihood into log odds.

The faces are ORL's. The weights are fitted on the photos that the proposer was not trained on, in colour and in grey.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from scipy.optimize import minimize

from imparse.image import Image
from imparse.stages.objects.face import INSIDE, SIZE, FaceModel, best_frame, likelihood_ratio, proposed_frame, standardised
from imparse.stages.objects.patches import cut
from imparse.stages.objects.proposer import Proposal, propose_faces
from imparse.stages.objects.settings import ObjectSettings
from imparse.stages.objects.witness import testimony

from .arguments import trainer_parser
from .logistic import logistic
from .proposer import photos

COMPONENTS = 100
COPIES = 12
RIDGE = 0.01
WEIGHED = ("face_prior", "proposer_weight", "blur_weight", "witness_weight", "face_weight")
Rng = np.random.Generator
Portrait = tuple[np.ndarray, Proposal]


def worn(rng: Rng, grey: np.ndarray) -> np.ndarray:
    """The portrait under uneven light, another tone curve, blur and noise."""
    y, x = np.indices(grey.shape) / np.array(grey.shape)[:, None, None] - 0.5
    light = np.exp(rng.normal(0, 0.25) * np.tanh(x * rng.uniform(3, 15)) + rng.normal(0, 0.4) * y)
    shaded = ((grey / 255) ** np.exp(rng.normal(0, 0.35)) * light * rng.uniform(150, 330)).clip(0, 255)
    noise = cv2.GaussianBlur(rng.normal(size=grey.shape), (0, 0), 1.2) * rng.uniform(0, 30)
    return (cv2.GaussianBlur(shaded, (0, 0), rng.uniform(0.3, 2)) + noise).clip(0, 255).astype(np.uint8)


def located(path: Path) -> Portrait | None:
    grey = cv2.copyMakeBorder(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE), *[20] * 4, cv2.BORDER_REPLICATE)
    proposals = propose_faces(Image.of(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)), ObjectSettings(smallest_face=45))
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


def evidence(model: FaceModel, grey: np.ndarray, proposal: Proposal) -> list[float]:
    patch = cut(grey, best_frame(model, grey, proposal), SIZE)
    return [1, proposal.evidence, -proposal.blur, testimony(grey, proposal), likelihood_ratio(model, patch)[0]]


def examples(model: FaceModel, photo: photos.Photo) -> list[list[float]]:
    """For each proposal whose truth is known, its evidence and then whether it is a face."""
    image = Image.of(photo.rgb)
    proposals = propose_faces(image, ObjectSettings())
    poses = np.reshape([(*proposal.centre, proposal.size, proposal.angle) for proposal in proposals], (-1, 4))
    is_false = photos.misses(photo, poses)
    is_known = is_false | ~photos.in_unknown(photo, poses)
    return [[*evidence(model, image.grey, proposals[index]), not is_false[index]] for index in np.flatnonzero(is_known)]


def fit_weights(features: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The cascades and the face model both favour frontal faces, so the model is weighed first, without the cascades."""
    ones = np.ones(len(truth))
    face_weight = logistic(np.delete(features, 3, 1), truth, ones, RIDGE)[-1]
    witness_weight = logistic(features, truth, ones, RIDGE)[3]
    rest = minimize(_cost, np.zeros(3), (features[:, :3], features[:, 3:] @ [witness_weight, face_weight], truth)).x
    return np.r_[rest, witness_weight, face_weight]


def _cost(weights: np.ndarray, features: np.ndarray, offsets: np.ndarray, truth: np.ndarray) -> float:
    return float(np.logaddexp(0, (1 - 2 * truth) * (features @ weights + offsets)).sum() + RIDGE * weights @ weights / 2)


def main(arguments: Sequence[str] | None = None) -> None:
    options = trainer_parser(__doc__, ("face-crops", "people", "things"), makes="faces.npz").parse_args(arguments)
    data = options.data
    rng = np.random.default_rng(0)
    portraits = [found for path in sorted((data / "face-crops/images").iterdir()) if (found := located(path))]
    model = fit_model(rng, portraits)
    np.savez_compressed(options.out, **{name: part.astype(np.float16) for name, part in model._asdict().items()})

    album = [*photos.people(data, aside=True), *photos.things(data, aside=True)]
    rows = [row for photo in album for shown in (photo, photos.in_grey(photo)) for row in examples(model, shown)]
    rows += [[*evidence(model, *portrait), True] for portrait in portraits[::20]]  # the photos have few plain, frontal faces
    features, truth = np.array(rows)[:, :-1], np.array(rows)[:, -1]
    weights = fit_weights(features, truth)
    print(", ".join(f"{name} {weight:.3g}" for name, weight in zip(WEIGHED, weights, strict=True)))
    print(f"judges {np.mean((features @ weights > 0) == truth):.1%} of {len(truth)} proposals rightly")


if __name__ == "__main__":
    main()
