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
from .patches import bounding_box, cut, placed, rectangle
from .proposer import Proposal, propose_faces
from .settings import ObjectSettings
from .witness import testimony

SIZE = (20, 24)
"""The model's width and height in pixels."""
_SPAN = 0.84  # the model's width as a share of the face's
_VIEW = 40  # the side of the view in which poses are tried, at the model's resolution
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


def judge_face(rgb: np.ndarray, grey: np.ndarray, proposal: Proposal, settings: ObjectSettings) -> Object:
    model = face_model()
    corners = best_frame(model, grey, proposal)
    patch, colours = cut(grey, corners, SIZE), cut(rgb, corners, SIZE)[INSIDE]
    ratio, rival = likelihood_ratio(model, patch)
    prior = settings.face_prior + settings.proposer_weight * proposal.evidence - settings.blur_weight * proposal.blur
    if settings.witness_weight:
        prior += settings.witness_weight * testimony(grey, proposal)
    pixels = patch[INSIDE].astype(np.float32)
    face = Face(
        corners=corners,
        coefficients=_explain(model, pixels)[0].round(2),
        colour=colours.mean(0).round().astype(int),
        contrast=(standardised(pixels) @ colours / len(pixels)).round(1),
    )
    turn = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    oval = placed(_HALF - 0.5 + 1.2 * _HALF * np.column_stack([np.cos(turn), np.sin(turn)]), corners, SIZE)
    gain = prior + settings.face_weight * ratio
    return FaceObject(id=1, box=bounding_box(oval), polygon=oval, gain=gain, prior=prior, rival=rival, face=face)


def find_faces(image: Image, settings: ObjectSettings) -> list[Object]:
    """Every proposed face, in pixels of the working size. They are judged in the source."""
    proposals = propose_faces(image, settings)
    if not proposals:
        return []
    grey = cv2.cvtColor(image.source, cv2.COLOR_RGB2GRAY)
    return image.frame.to_working([judge_face(image.source, grey, proposal, settings) for proposal in proposals])


def drawn_face(face: Face) -> np.ndarray:
    """The model's RGB picture of a face in its frame, as float32; its mean colour outside the oval."""
    model = face_model()
    grey = np.zeros(INSIDE.shape)
    grey[INSIDE] = model.mean + (face.coefficients * np.sqrt(model.variances[:-1])) @ model.eigenfaces
    return (face.colour + grey[..., None] * face.contrast).astype(np.float32)
