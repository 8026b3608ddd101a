"""The search with the trunk: its features of the whole image propose places, and a close look at each decides.

In the whole image an object is a few patches, coloured by all around it. A close look shows it as the examples were shown.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from imparse.geometry.polylines import resampled

from .energy import Evidence, Model, Terms, climb, ratios
from .matches import Match, Sought
from .poses import SCALE, STRETCH, box_of, framing, placed, shared_area
from .responses import Maps, measure
from .scanning import Pyramid, doubled, scan, scanned_poses, strongest
from .searching import classical_matches
from .trunk import close_look, surroundings, trunk_responses

_TRUNK_SEES = 2.3  # patches across; smaller objects are left to the strokes to propose
_TURN_STEP = 52  # degrees, at most, between the turns at which places are proposed
_LOOK_STEP = 18  # and between those that a close look starts from
_RING = 0.17  # how far outside the outline the surround is read, as a share of the size
_SURROUND = 0.9  # how much of the surround's response counts against a place, which makes whole objects win over their pieces
_GROUND = 0.4  # the quantile of a map that counts as 0, like all beyond the image: an object tints every patch's features
_LEAST_CONTRAST = 0.1  # of a place with its surround, as a share of an example's response
_SIZE_POWER = 0.4  # a larger place holds more patches, so that as much contrast is more evidence
_USUAL_PATCHES = 5  # across
_MOST_PATCHES = 8  # beyond which a place gains no more for its size
_CLIMB_POWER = 0.25  # the same in a close look
_STRETCHES = np.outer([0, -0.25, 0.25], np.arange(6) == STRETCH)
_CLASSICAL_PROMISE = 0.4  # of a classical match at its threshold
_MOST_PLACES = 400  # for one alternative
_BEHIND = 25  # nats; an alternative that starts further behind the best in a close look does not climb
_STARTS = 3
_SEEN = 0.45  # the share of their union from which a place has been looked at
_TAKEN = 0.6  # the share of it that lies within an object, from which it is a piece of that
_APART = 0.15  # of their union; under it, a place of another kind may be an object in front
_WHOLE = 0.6  # of its promise; from there on, a larger place may be the whole of which a match is a piece
_DISAPPOINTED = 0.7  # what is left of a promise after a look for the same kind has failed nearby
_WELL_FRAMED = 0.68  # the share of their union under which a match has moved so far that it is looked at again
_RISING = 1.12  # and so is one whose ratio has risen by this factor
_MOST_LOOKS = 5  # at one place
_HOPEFUL = 0.5  # of the threshold
_MARGIN = 0.45  # around a place, in which strokes are measured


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
        poses, contrasts = scan(terms, maps, poses, model.size * scale / 4, _LEAST_CONTRAST)
        peaks.append(
            (poses, contrasts * (min(model.size * scale / tokens.pitch.mean(), _MOST_PATCHES) / _USUAL_PATCHES) ** _SIZE_POWER)
        )
    poses, promises = strongest(peaks, model.size, _MOST_PLACES)
    places = [Place(promise, placed(model.outline, pose), sought, pose) for pose, promise in zip(poses, promises, strict=True)]
    for match in classical_matches(sought, range(levels.start, min(first, levels.stop)), pyramid):
        if match.ratio > sought.classical_threshold > 0:
            places.append(Place(_CLASSICAL_PROMISE * match.ratio / sought.classical_threshold, match.polygon, sought, match.pose))
    return places


def _starts(sought: Sought, place: Place) -> np.ndarray:
    """Poses that frame the place, at every turn; and for the alternative that proposed it, its own pose as well."""
    size = np.array(sought.model.alternative.size)
    poses = [framing(place.polygon, size, *pose[-2:]) for pose in scanned_poses(1, sought.template.turn, _LOOK_STEP)]
    return np.array(poses + [place.pose] * (sought is place.sought))


def _look(rgb: np.ndarray, place: Place, all_sought: Sequence[Sought]) -> list[Match]:
    """The alternatives that fit the place best, each at its best pose."""
    box = box_of(place.polygon)
    tokens = close_look(rgb, box)
    tried = []
    for sought in all_sought:
        trunk, starts = trunk_responses(tokens, sought.model.prototypes), _starts(sought, place)
        found = ratios(sought.model, Evidence(None, trunk), starts)
        tried.append((found.max() - sought.threshold, sought, trunk, starts[np.argsort(-found)[:_STARTS]]))
    window, filled = surroundings(rgb, box, _MARGIN)
    matches = []
    lead = max(gain for gain, *_ in tried)
    for _, sought, trunk, starts in (entry for entry in tried if entry[0] >= lead - _BEHIND * (lead > -_BEHIND)):
        maps, strokes = measure(window, np.exp(-starts[0, SCALE]))
        evidence = Evidence(maps._replace(origin=maps.origin + filled[:2] + 0.5), trunk)
        poses, found = climb(sought.model, evidence, starts, _CLIMB_POWER)
        matches.append(Match(sought, poses[found.argmax()], evidence, strokes, found.max()))
    return matches


def _best_match(rgb: np.ndarray, place: Place, all_sought: Sequence[Sought]) -> Match:
    """The best match at a place. While a look frames it badly, or improves much on the last, it gets another."""
    best = max(_look(rgb, place, all_sought), key=lambda match: match.gain)
    is_unsettled = shared_area(best.polygon, place.polygon)[0] < _WELL_FRAMED
    for _ in range(_MOST_LOOKS - 1):
        if not is_unsettled or best.ratio < _HOPEFUL * best.sought.threshold:
            break
        last = best
        again = _look(rgb, Place(place.promise, last.polygon, last.sought, last.pose), all_sought)
        best = max([last, *again], key=lambda match: match.gain + _CLIMB_POWER * last.ratio * match.pose[SCALE])
        is_unsettled = best.ratio > _RISING * last.ratio
    return best


def _is_settled(place: Place, looked: Place, match: Match) -> bool:
    """Whether the look that gave this match leaves nothing to see at a place."""
    of_union, of_smaller = shared_area(place.polygon, match.polygon)
    if place.sought.template is match.sought.template:
        is_whole = place.pose[SCALE] > match.pose[SCALE] and place.promise > _WHOLE * looked.promise
        is_other = is_whole and of_union > _APART
    else:
        is_other = of_union < _APART
    is_piece = match.gain > 0 and of_smaller > _TAKEN and not is_other
    return is_piece or max(of_union, shared_area(place.polygon, looked.polygon)[0]) > _SEEN


def looked_at(rgb: np.ndarray, places: Sequence[Place], all_sought: Sequence[Sought], patience: int) -> list[Match]:
    """Look at the places, the most promising first, until `patience` looks have failed. Each object found makes up for one."""
    matches: list[Match] = []
    promises = np.array([place.promise for place in places])
    low, high = (np.reshape([extreme(place.polygon, 0) for place in places], (-1, 2)) for extreme in (np.min, np.max))
    failures = 0
    while failures < patience and promises.max(initial=0) > _LEAST_CONTRAST:
        chosen = int(promises.argmax())
        promises[chosen] = 0
        place = places[chosen]
        match = _best_match(rgb, place, all_sought)
        matches.append(match)
        failures = max(failures - 1, 0) if match.gain > 0 else failures + 1
        both = np.vstack([place.polygon, match.polygon])
        for index in np.flatnonzero((promises > 0) & (low < both.max(0)).all(1) & (high > both.min(0)).all(1)).tolist():
            if _is_settled(places[index], place, match):
                promises[index] = 0
            elif places[index].sought.template is place.sought.template and match.gain <= 0:
                promises[index] *= _DISAPPOINTED
    return matches
