"""Fit the PCA face model, and print the weights that turn votes and its likelihood into log odds.

The faces are ORL's. What the cascade proposes on photos without people stands for all that is no face.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from imparse.image import resized
from imparse.stages.objects.cascade import Proposal, propose_faces
from imparse.stages.objects.face import INSIDE, SIZE, FaceModel, best_frame, likelihood_ratio, standardised, upright_frame
from imparse.stages.objects.patches import cut
from imparse.stages.objects.settings import ObjectSettings

from .arguments import trainer_parser
from .logistic import logistic

COMPONENTS = 100
COPIES = 12
RIDGE = 0.01
# The photos in which the cascade proposes a real face (model-labelled).
WITH_PEOPLE = """
65019 65074 122048 156079 181018 181079 187083 189003 189011 198004 198023 198054 239007 245051
246053 260081 271008 285036 286092 302003 323016 370036 376001 376020 388016
"""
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
    proposals = propose_faces(grey, 55, 1.1)
    return (grey, max(proposals, key=lambda proposal: proposal.votes)) if proposals else None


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
    """A few components from the cascade's frames align the portraits; the model is fitted to the aligned ones."""
    rough = fit_pca(rng, portraits, [upright_frame(proposal) for _, proposal in portraits], 2)
    rough = FaceModel(rough.mean, rough.eigenfaces[:8], np.r_[rough.variances[:8], rough.variances[20]])
    return fit_pca(rng, portraits, [best_frame(rough, *portrait) for portrait in portraits], COPIES)


def evidence(model: FaceModel, grey: np.ndarray, proposal: Proposal) -> list[float]:
    patch = cut(grey, best_frame(model, grey, proposal), SIZE)
    return [1, np.log(proposal.votes), likelihood_ratio(model, patch)[0]]


def hard_face(rng: Rng, portrait: Portrait) -> list[Portrait]:
    """The portrait worn, tilted and small, with its proposal if the cascade still makes one."""
    grey, (centre, size, _) = portrait
    turn = cv2.getRotationMatrix2D(centre.tolist(), rng.normal(0, 9), 1)
    tilted = cv2.warpAffine(worn(rng, grey), turn, grey.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    zoom = 19 * 2.5 ** rng.random() / size
    small = resized(tilted, (round(grey.shape[1] * zoom), round(grey.shape[0] * zoom)))
    small = cv2.imdecode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))])[1], 0)
    return [(small, found) for found in proposed(small) if np.hypot(*(found.centre - centre * zoom)) < 0.25 * size * zoom][:1]


def proposed(grey: np.ndarray) -> list[Proposal]:
    return propose_faces(grey, ObjectSettings().smallest_face, ObjectSettings().face_step)


def fit_weights(faces: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The faces are weighted as if one proposal in three were a face."""
    truth = np.r_[np.ones(len(faces)), np.zeros(len(others))]
    return logistic(np.vstack([faces, others]), truth, np.where(truth, 0.5 * len(others) / len(faces), 1), RIDGE)


def main(arguments: Sequence[str] | None = None) -> None:
    options = trainer_parser(__doc__, ("face-crops", "photos"), makes="faces.npz").parse_args(arguments)
    data = options.data
    rng = np.random.default_rng(0)
    portraits = [found for path in sorted((data / "face-crops/images").iterdir()) if (found := located(path))]
    model = fit_model(rng, portraits)
    np.savez_compressed(options.out, **{name: part.astype(np.float16) for name, part in model._asdict().items()})

    # The weights are fitted on people whom the model has not seen.
    split = len(portraits) * 2 // 3
    model = fit_model(rng, portraits[:split])
    faces = [evidence(model, *found) for portrait in portraits[split:] * 4 for found in hard_face(rng, portrait)]
    paths = [path for path in sorted((data / "photos/images").iterdir()) if path.stem not in WITH_PEOPLE.split()]
    photos = (cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths)
    others = [evidence(model, grey, proposal) for grey in photos for proposal in proposed(grey)]
    weights = fit_weights(np.array(faces), np.array(others))
    print("face_prior {:.2f}, vote_weight {:.2f}, face_weight {:.4f}".format(*weights))
    for name, rows in (("faces", faces), ("others", others)):
        print(f"accepts {np.mean(rows @ weights > 0):.1%} of {len(rows)} {name}")


if __name__ == "__main__":
    main()
