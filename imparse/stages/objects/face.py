"""The generative model of a face: probabilistic PCA (Tipping and Bishop) of the grey levels in an oval."""

from __future__ import annotations

import itertools
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from imparse.document.objects import Face, FaceObject, Object
from imparse.image import Image
from imparse.runtime.store import path_of
from imparse.textures.markov import gaussian_cost

from .generic import region_cost
from .odds import prior_odds
from .patches import bounding_box, cut, placed, rectangle
from .proposer import Proposal, propose_faces
from .settings import ObjectSettings

SIZE = (20, 24)
"""The model's width and height in pixels."""
_SPAN = 0.84  # the model's width as a share of the face's
_VIEW = 40  # the side of the view in which poses are tried, at the model's resolution
_NESTED = 0.45  # of the larger width, between the centres of two faces: just inside its oval
_HALF = np.array(SIZE) / 2
RADIUS = np.hypot(*((np.indices(SIZE[::-1]).T[..., ::-1] + 0.5) / _HALF - 1).T)
"""For each pixel of the model, its distance from the centre; the oval is at 1."""
INSIDE = RADIUS < 1.05


class FaceModel(NamedTuple):
    """Of faces with zero mean and unit variance. Rows hold the pixels of `INSIDE`."""

    mean: np.ndarray
    eigenfaces: np.ndarray
    """Orthonormal rows."""
    variances: np.ndarray
    """Along each eigenface, and last in every other direction."""


@cache
def face_model() -> FaceModel:
    with np.load(path_of("faces")) as stored:
        return FaceModel(*(stored[name].astype(np.float32) for name in FaceModel._fields))


def standardised(pixels: np.ndarray) -> np.ndarray:
    return (pixels - pixels.mean(-1, keepdims=True)) / (pixels.std(-1, keepdims=True) + 1e-3)


def _explain(model: FaceModel, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each row of pixels, its coefficients, and its mean squared Mahalanobis distance from the mean face."""
    offsets = standardised(pixels) - model.mean
    along = offsets @ model.eigenfaces.T
    coefficients = along / np.sqrt(model.variances[:-1])
    left_over = ((offsets**2).sum(-1) - (along**2).sum(-1)) / model.variances[-1]
    return coefficients, ((coefficients**2).sum(-1) + left_over) / len(model.mean)


def face_cost(model: FaceModel, pixels: np.ndarray) -> float:
    """Nats to code the oval's grey levels, with the covariance scaled to suit them."""
    count = len(pixels)
    log_volume = np.log(model.variances).sum() + (count - len(model.variances)) * np.log(model.variances[-1])
    return float(gaussian_cost(pixels.var() * _explain(model, pixels)[1] * np.exp(log_volume / count), count))


@cache
def _poses() -> tuple[np.ndarray, np.ndarray]:
    """The frames that are tried within a view, and the points of the view that each reads."""
    shifts, scales, turns = (-1.0, 0.0, 1.0), (0.92, 1.0, 1.08), (-0.12, 0.0, 0.12)
    frames = [
        rectangle(np.array([x, y]) + (_VIEW - 1) / 2, SIZE[0] * scale, SIZE[1] * scale, turn)
        for x, y, scale, turn in itertools.product(shifts, shifts, scales, turns)
    ]
    return np.array(frames), np.array([placed(np.argwhere(INSIDE)[:, ::-1], frame, SIZE) for frame in frames], np.float32)


def proposed_frame(proposal: Proposal) -> np.ndarray:
    width = _SPAN * proposal.size
    return rectangle(proposal.centre, width, width * SIZE[1] / SIZE[0], proposal.angle)


def best_frame(model: FaceModel, grey: np.ndarray, proposal: Proposal) -> np.ndarray:
    """The corners of the position, size and tilt near the proposal at which the model fits best."""
    side = 2 * _VIEW
    span = _SPAN * proposal.size * _VIEW / SIZE[0]
    around = rectangle(proposal.centre, span, span, proposal.angle)
    view = cv2.GaussianBlur(cut(grey, around, (side, side)).astype(np.float32), (0, 0), 0.8)
    frames, points = _poses()
    distances = _explain(model, cv2.remap(view, 2 * points + 0.5, None, cv2.INTER_LINEAR))[1]
    return placed(frames[distances.argmin()], around, (_VIEW, _VIEW))


def likelihood_ratio(model: FaceModel, patch: np.ndarray) -> tuple[float, str]:
    """The nats that the face model saves on a grey patch against the best region model, and that model."""
    cost, rival = region_cost(patch, INSIDE)
    return cost - face_cost(model, patch[INSIDE].astype(np.float32)), rival


def model_odds(ratio: float | np.ndarray, weight: float) -> np.ndarray:
    """What a likelihood ratio says for a face, once tempered by `weight`.

    Half of all faces are frontal and clear enough for the model. The rest look like any region, so a poor fit costs little.
    """
    return np.logaddexp(weight * ratio, 0) - np.log(2)


def judge_face(rgb: np.ndarray, grey: np.ndarray, proposal: Proposal, prior: float, settings: ObjectSettings) -> Object:
    model = face_model()
    corners = best_frame(model, grey, proposal)
    patch, colours = cut(grey, corners, SIZE), cut(rgb, corners, SIZE)[INSIDE]
    ratio, rival = likelihood_ratio(model, patch)
    pixels = patch[INSIDE].astype(np.float32)
    face = Face(
        corners=corners,
        coefficients=_explain(model, pixels)[0].round(2),
        colour=colours.mean(0).round().astype(int),
        contrast=(standardised(pixels) @ colours / len(pixels)).round(1),
    )
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    oval = placed(_HALF - 0.5 + 1.2 * _HALF * np.column_stack([np.cos(turn), np.sin(turn)]), corners, SIZE)
    gain = prior + float(model_odds(ratio, settings.face_weight))
    return FaceObject(id=1, box=bounding_box(oval), polygon=oval, gain=gain, prior=prior, rival=rival, face=face)


def _apart(faces: list[Object]) -> list[Object]:
    """No face holds another, whatever their sizes. Of two such, one is a face with its shoulders, or only a part of one."""
    faces = sorted(faces, key=lambda face: -face.gain)
    boxes = np.array([face.box for face in faces])
    centres, widths = boxes[:, :2] + boxes[:, 2:] / 2, boxes[:, 2:].min(1)
    kept = np.zeros(len(faces), bool)
    for i in range(len(faces)):
        is_nested = np.linalg.norm(centres - centres[i], axis=1) < _NESTED * np.maximum(widths, widths[i])
        kept[i] = not (is_nested & kept).any()
    return list(itertools.compress(faces, kept))


def find_faces(image: Image, settings: ObjectSettings, has_trunk: bool) -> list[Object]:
    """Every proposed face, in pixels of the working size. They are judged in the source."""
    proposals = propose_faces(image, settings)
    if not proposals:
        return []
    grey = cv2.cvtColor(image.source, cv2.COLOR_RGB2GRAY)
    priors = prior_odds(image.source, proposals, settings, has_trunk)
    faces = [judge_face(image.source, grey, *each, settings) for each in zip(proposals, priors, strict=True)]
    return image.frame.to_working(_apart(faces))


def drawn_face(face: Face) -> np.ndarray:
    """The model's RGB picture of a face in its frame, as float32; its mean colour outside the oval."""
    model = face_model()
    grey = np.zeros(INSIDE.shape)
    grey[INSIDE] = model.mean + (face.coefficients * np.sqrt(model.variances[:-1])) @ model.eigenfaces
    return (face.colour + grey[..., None] * face.contrast).astype(np.float32)
