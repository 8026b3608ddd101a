"""From bonds between curves to the document's groups, with their measures."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import count

import numpy as np
from msgspec.structs import replace

from imparse.document.curves import Curve, Group

from .sections import cross, dot, norm, unit

_SAME_PLACE = 4.0  # branches that start this close together share a branch point


def rows_of(pairs: Sequence[Sequence[int]]) -> list[list[int]]:
    """Put the curves that these pairs chain together in order."""
    beside = defaultdict(list)
    for a, b in pairs:
        beside[a].append(b)
        beside[b].append(a)
    rows = []
    for first in sorted(beside):
        if len(beside[first]) == 1:
            rows.append([first])
            while beside[rows[-1][-1]]:
                last = rows[-1][-1]
                rows[-1].append(beside[last].pop())
                beside[rows[-1][-1]].remove(last)
    return rows


def grouped(curves: list[Curve], rows: list[list[int]]) -> tuple[list[Curve], list[Group]]:
    """The groups that these parallel rows and the curves' parents make, and the curves pointing at them.

    A group keeps the id that its first curve points at, unless an earlier group has taken it.
    """
    by_id = {curve.id: curve for curve in curves}
    fresh = count(max((curve.group or 0 for curve in curves), default=0) + 1)
    groups: dict[int, Group] = {}
    for measure, sets in ((_parallel, rows), (_tree, _trees(curves))):
        for members in (members for members in sets if len(members) > 1):
            former = by_id[members[0]].group
            identifier = former if former and former not in groups else next(fresh)
            groups[identifier] = measure(identifier, [by_id[member] for member in members])
    owner = {member: group.id for group in groups.values() for member in group.curves}
    return [replace(curve, group=owner.get(curve.id)) for curve in curves], [groups[key] for key in sorted(groups)]


def _trees(curves: list[Curve]) -> list[list[int]]:
    children = defaultdict(list)
    for curve in curves:
        children[curve.parent].append(curve.id)
    trees = [[root] for root in children[None]]
    for tree in trees:
        for member in tree:
            tree.extend(children[member])
    return trees


def _parallel(identifier: int, curves: list[Curve]) -> Group:
    chords = np.array([curve.points[-1] - curve.points[0] for curve in curves])
    direction = unit(np.copysign(1, dot(chords, chords[0])) @ chords)
    centres = np.array([curve.points.mean(0) for curve in curves])
    return Group(
        id=identifier,
        kind="parallel",
        curves=[curve.id for curve in curves],
        length=sum(curve.length for curve in curves),
        spacing=float(np.median(abs(cross(unit(chords[1:]), np.diff(centres, axis=0))))),
        direction=round(float(np.degrees(np.arctan2(direction[1], direction[0]))), 2) % 180,
    )


def _tree(identifier: int, curves: list[Curve]) -> Group:
    starts = defaultdict(list)
    for curve in curves[1:]:
        starts[curve.parent].append(curve.points[0])
    forks = [fork for curve in curves for fork in _forks(curve, starts[curve.id])]
    return Group(
        id=identifier,
        kind="tree",
        curves=[curve.id for curve in curves],
        length=sum(curve.length for curve in curves),
        root=curves[0].id,
        branch_points=np.array(forks) if forks else None,
    )


def _forks(parent: Curve, starts: list[np.ndarray]) -> list[np.ndarray]:
    """Where its children leave a curve. One child at its very end only continues it."""
    forks: list[np.ndarray] = []
    for start in starts:
        alone = (norm(np.array(starts) - start) < _SAME_PLACE).sum() == 1
        at_end = norm(parent.points[[0, -1]] - start).min() < _SAME_PLACE / 2 and parent.tortuosity is not None
        if not (alone and at_end) and all(norm(start - fork) >= _SAME_PLACE for fork in forks):
            forks.append(start)
    return forks
