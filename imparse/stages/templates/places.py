"""Where to look: places of the whole image at which a template's trunk patches respond more than around them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from imparse.geometry.polylines import resampled

from .energy import Model, Terms
from .matches import Sought
from .poses import STRETCH, placed
from .responses import Maps
from .scanning import Pyramid, doubled, scan, scanned_poses, strongest
from .searching import classical_matches
from .trunk import trunk_responses

_TRUNK_SEES = 2.3  # patches across; smaller objects are left to the strokes to propose
_TURN_STEP = 52  # degrees, at most, between the turns at which places are proposed
_RING = 0.17  # how far outside the outline the surround is read, as a share of the size
_SURROUND = 0.9  # how much of the surround's response counts against a place, which makes whole objects win over their pieces
_GROUND = 0.4  # the quantile of a map that counts as 0, like all beyond the image: an object tints every patch's features
LEAST_CONTRAST = 0.1  # of a place with its surround, as a share of an example's response
_SIZE_POWER = 0.2  # a larger place holds more patches, so that as much contrast is more evidence
_USUAL_PATCHES = 5  # across
_MOST_PATCHES = 8  # beyond which a place gains no more for its size
_STRETCHES = np.outer([0, -0.25, 0.25], np.arange(6) == STRETCH)
_CLASSICAL_PROMISE = 0.4  # of a classical match at its threshold
_MOST_PLACES = 400  # for one alternative


class Place(NamedTuple):
    promise: float
    polygon: np.ndarray
    sought: Sought
    pose: np.ndarray


def _contrast_terms(model: Model) -> Terms:
    """The trunk's patches less a ring around them, which reads one more channel. A typical example would sum to 1."""
    patches = model.trunk
    ring = resampled(np.vstack([model.outline, model.outline[:1]]), model.size / 4)[:-1]
    ring = ring * (1 + _RING * model.size / np.linalg.norm(ring, axis=1, keepdims=True).clip(1))
    typical = sum(element.gain + element.log_z for element in model.alternative.elements if element.kind == "trunk")
    weights = np.r_[patches.weight, np.full(len(ring), -_SURROUND * patches.weight.sum() / len(ring))] / max(typical, 1e-6)
    channels = np.minimum(np.arange(len(weights)), len(patches.weight))
    nothing = np.zeros_like(channels)
    return Terms(np.vstack([patches.at, ring]), np.ones((len(weights), 2)), channels, nothing + 1, nothing, weights, 0 * weights)


def places_of(sought: Sought, levels: range, pyramid: Pyramid, tokens: Maps) -> list[Place]:
    model = sought.model
    maps = trunk_responses(tokens, model.prototypes)
    raised = maps.values - np.float32(np.quantile(maps.values, _GROUND, axis=(1, 2), keepdims=True))
    maps = doubled(maps._replace(values=np.vstack([raised, raised.mean(0, keepdims=True)])))
    first = Pyramid.level(_TRUNK_SEES * tokens.pitch.mean() / model.size)
    terms, peaks = _contrast_terms(model), []
    for scale in map(Pyramid.scale, range(max(first, levels.start), levels.stop)):
        poses = np.vstack(scanned_poses(scale, sought.template.turn, _TURN_STEP) + _STRETCHES[:, None])
        poses, contrasts = scan(terms, maps, poses, model.size * scale / 4, LEAST_CONTRAST)
        peaks.append(
            (poses, contrasts * (min(model.size * scale / tokens.pitch.mean(), _MOST_PATCHES) / _USUAL_PATCHES) ** _SIZE_POWER)
        )
    poses, promises = strongest(peaks, model.size, _MOST_PLACES)
    places = [Place(promise, placed(model.outline, pose), sought, pose) for pose, promise in zip(poses, promises, strict=True)]
    for match in classical_matches(sought, range(levels.start, min(first, levels.stop)), pyramid):
        if sought.classical_threshold > 0:
            places.append(Place(_CLASSICAL_PROMISE * match.ratio / sought.classical_threshold, match.polygon, sought, match.pose))
    return places
