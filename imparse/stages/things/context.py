"""What things say of the faces and curves on them, and faces of the things (Yuille and Kersten's explaining away)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from imparse.document.curves import Curves
from imparse.document.objects import FaceObject, Object
from imparse.document.things import Thing
from imparse.geometry.polylines import resampled
from imparse.geometry.rasters import at_points

from .proposals import Proposal

_SHOW_FACES = {"person", "tv", "laptop", "cell phone", "book", "teddy bear"}
_WHOLLY = 0.9  # the share of a curve on one thing that makes it a mark
_SEEN_THROUGH = {"sky", "foliage", "water"}  # a line on these hangs in front of them


def _atom_under(face: Object, atoms: np.ndarray) -> int:
    return int(at_points(atoms, face.polygon.mean(0))) - 1


def face_gains(objects: Sequence[Object], proposals: Sequence[Proposal], atoms: np.ndarray, lone: float) -> np.ndarray:
    """(proposals, atoms): by how much more a face on the atom is worth if it lies on that proposal."""
    gains = np.zeros((len(proposals), atoms.max()))
    shows = np.array([proposal.name in _SHOW_FACES for proposal in proposals], bool)
    for face in (item for item in objects if isinstance(item, FaceObject) and item.gain > 0):
        gains[shows, _atom_under(face, atoms)] += min(face.gain, lone)
    return gains


def judge_faces(
    objects: Sequence[Object], proposals: Sequence[Proposal], covers: np.ndarray, atoms: np.ndarray, lone: float
) -> list[Object]:
    """A face loses up to `lone` of its gain, the less the likelier a person or a picture is there.

    Proposals that died count too: a person in a crowd is often there without being whole.
    """
    bearers = np.array([proposal.name_chance * (proposal.name in _SHOW_FACES) for proposal in proposals])

    def judged(face: Object) -> Object:
        support = (bearers * covers[:, _atom_under(face, atoms)]).max(initial=0)
        return replace(face, gain=face.gain - lone * max(1 - 4 * float(support), 0))

    return [judged(item) if isinstance(item, FaceObject) else item for item in objects]


def with_marks(things: list[Thing], regions: np.ndarray, curves: Curves | None) -> list[Thing]:
    """A curve that stays on one thing is a fold, a seam or a crack of it, and is not in front of it."""
    owners = np.zeros(regions.max() + 1, int)
    for thing in things:
        owners[thing.regions] = thing.id * (thing.name not in _SEEN_THROUGH)
    hosts = {}
    for curve in curves.curves if curves else []:
        counts = np.bincount(owners[at_points(regions, resampled(np.ascontiguousarray(curve.points, float), 2.0))])
        hosts[curve.id] = int(counts.argmax()) * (counts.max() >= _WHOLLY * counts.sum())
    return [replace(thing, marks=[curve for curve, host in hosts.items() if host == thing.id]) for thing in things]
