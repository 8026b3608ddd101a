"""The search with the trunk: a close look at each promising place decides what is there, and how far it reaches.

In the whole image an object is a few patches, coloured by all around it. A close look shows it as the examples were shown.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .clutter import is_traced
from .energy import Evidence, climb, ratios
from .figures import figure_at, inside, mean_response
from .matches import Match, Sought, survivors
from .places import LEAST_CONTRAST, Place
from .poses import SCALE, box_of, framing, shared_area
from .responses import Maps, measure
from .scanning import scanned_poses
from .trunk import Seen, close_look, saturated, surroundings, trunk_responses

_LOOK_STEP = 18  # degrees, at most, between the turns that a close look starts from
_BEHIND = 15  # nats; an alternative that starts further behind the best in a close look does not climb
_STARTS = 2
_SEEN = 0.45  # the share of their union from which a place has been looked at
_TAKEN = 0.6  # the share of it that lies within an object, from which it is a piece of that
_APART = 0.15  # of their union; under it, a place of another kind may be an object in front
_DISAPPOINTED = 0.7  # what is left of a promise after a look for the same kind has failed nearby
_WELL_FRAMED = 0.62  # the share of their union under which a match has moved so far that it is looked at again
_MOST_LOOKS = 3  # at one place
_HOPEFUL = 0.6  # of the threshold
_SAME_KIND = 0.6  # of a piece's response, which the figure that it lies on must keep, or the template is of the piece alone
_SURROUND = 0.7  # how much of what the ground would earn is taken off a ratio
_MARGIN = 0.45  # around a place, in which strokes are measured


def _starts(sought: Sought, place: Place) -> np.ndarray:
    """Poses that frame the place, at every turn; and for the alternative that proposed it, its own pose as well."""
    size = np.array(sought.model.alternative.size)
    poses = [framing(place.polygon, size, *pose[-2:]) for pose in scanned_poses(1, sought.template.turn, _LOOK_STEP)]
    return np.array(poses + [place.pose] * (sought is place.sought))


def _matches(rgb: np.ndarray, tokens: Maps, place: Place, all_sought: Sequence[Sought]) -> list[Match]:
    """The alternatives that fit the place best, each at its best pose."""
    tried = []
    for sought in all_sought:
        trunk, starts = trunk_responses(tokens, sought.model.prototypes), _starts(sought, place)
        found = ratios(sought.model, Evidence(None, trunk), starts)
        tried.append((found.max() - sought.threshold, sought, trunk, starts[np.argsort(-found)[:_STARTS]]))
    window, filled = surroundings(rgb, box_of(place.polygon), _MARGIN)
    matches = []
    lead = max(gain for gain, *_ in tried)
    for _, sought, trunk, starts in (entry for entry in tried if entry[0] >= lead - _BEHIND * (lead > -_BEHIND)):
        maps, strokes = measure(window, np.exp(-starts[0, SCALE]))
        evidence = Evidence(maps._replace(origin=maps.origin + filled[:2] + 0.5), trunk)
        poses, found = climb(sought.model, evidence, starts)
        matches.append(Match(sought, poses[found.argmax()], evidence, strokes, found.max()))
    return matches


def _of_surround(match: Match, tokens: Maps) -> float:
    """What the trunk's patches would earn on the ground around a match. Where that is as much, it is no object."""
    ground = np.pad(inside(tokens, match.polygon)[1:-1, 1:-1] == 0, 1, constant_values=True)
    model = match.sought.model
    return float(model.trunk.weight @ saturated(model.prototypes @ tokens.values[:, ground].mean(1)))


def _look(rgb: np.ndarray, place: Place, all_sought: Sequence[Sought]) -> Match:
    """The best match in one close look. Unless its strokes trace the object, its outline is that of the figure there."""
    seen = close_look(rgb, box_of(place.polygon))
    match = max(_matches(rgb, seen.tokens, place, all_sought), key=lambda match: match.gain)
    if match.evidence.trunk and not is_traced(match, rgb.shape):
        match = replace(match, figure=figure_at(seen.cells, match.evidence.trunk, match.polygon))
    return replace(match, ratio=match.ratio - _SURROUND * _of_surround(match, seen.tokens))


def _best_match(rgb: np.ndarray, place: Place, all_sought: Sequence[Sought]) -> Match:
    """The match at a place. While a look frames it badly, it gets another."""
    best = _look(rgb, place, all_sought)
    for _ in range(_MOST_LOOKS - 1):
        if shared_area(best.polygon, place.polygon)[0] >= _WELL_FRAMED or best.ratio < _HOPEFUL * best.sought.threshold:
            break
        place = Place(place.promise, best.polygon, best.sought, best.pose)
        again = _look(rgb, place, all_sought)
        if again.ratio < _SAME_KIND * best.ratio:
            return replace(best, figure=None)
        best = again
    return best


def _widened(place: Place, whole: Seen) -> Place:
    """The figure of the whole image on which a place lies, if that responds to the template throughout."""
    responses = trunk_responses(whole.tokens, place.sought.model.prototypes)
    figure = figure_at(whole.cells, responses, place.polygon)
    if figure is None or mean_response(responses, figure) < _SAME_KIND * mean_response(responses, place.polygon):
        return place
    return place._replace(polygon=figure)


def _is_piece(place: Place, match: Match) -> bool:
    """Whether a place is only a piece of an object. A small one of another kind may be an object in front."""
    of_union, of_smaller = shared_area(place.polygon, match.polygon)
    return of_smaller > _TAKEN and (place.sought.template is match.sought.template or of_union >= _APART)


class _Agenda:
    """The places that are left to look at. The pieces of an object wait, for as long as no better match explains it away."""

    def __init__(self, places: Sequence[Place]) -> None:
        self.places = places
        self.promises = np.array([place.promise for place in places])
        self.low = np.reshape([place.polygon.min(0) for place in places], (-1, 2))
        self.high = np.reshape([place.polygon.max(0) for place in places], (-1, 2))
        self.pieces: dict[Match, list[int]] = {}
        self.waiting: list[int] = []

    def take(self) -> Place | None:
        promises = self.promises.copy()
        promises[self.waiting] = 0
        if promises.max(initial=0) <= LEAST_CONTRAST:
            return None
        best = int(promises.argmax())
        self.promises[best] = 0
        return self.places[best]

    def note(self, looked: Place, match: Match) -> None:
        both = np.vstack([looked.polygon, match.polygon])
        self.pieces[match] = []
        near = (self.low < both.max(0)).all(1) & (self.high > both.min(0)).all(1)
        for index in np.flatnonzero(near & (self.promises > 0)).tolist():
            place = self.places[index]
            if max(shared_area(place.polygon, polygon)[0] for polygon in (match.polygon, looked.polygon)) > _SEEN:
                self.promises[index] = 0
            elif match.gain > 0 and _is_piece(place, match):
                self.pieces[match].append(index)
            elif match.gain <= 0 and place.sought.template is looked.sought.template:
                self.promises[index] *= _DISAPPOINTED
        self.waiting = [index for standing in survivors(list(self.pieces)) for index in self.pieces[standing]]


def looked_at(rgb: np.ndarray, whole: Seen, places: Sequence[Place], all_sought: Sequence[Sought], patience: int) -> list[Match]:
    """Look at the places, the most promising first, until `patience` looks have failed. Each object found makes up for one."""
    agenda = _Agenda(places)
    matches: list[Match] = []
    failures = 0
    while failures < patience and (proposed := agenda.take()):
        place = _widened(proposed, whole)
        if any(shared_area(place.polygon, match.polygon)[0] > _WELL_FRAMED for match in matches):
            continue
        match = _best_match(rgb, place, all_sought)
        matches.append(match)
        failures = max(failures - 1, 0) if match.gain > 0 else failures + 1
        agenda.note(place, match)
    return matches
