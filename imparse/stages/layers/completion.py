"""Completed outlines: the contours that a surface owns, joined behind the surfaces in front of it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from imparse.geometry.borders import Border, find_borders, rings_of
from imparse.geometry.rasters import fill

from .contours import Contours
from .cutouts import window_around
from .guesses import guess_hidden
from .links import hidden_contour
from .order import Order
from .prior import window_of

_VISIBLE, _HIDDEN = 1, 2
_MOST_OPEN, _MOST_BACKDROPS = 200, 4
_MOST_STUFF = 12  # stretches that are continued, the largest first
_SMALLEST_BACKDROP = 0.01  # of the picture
_WORK = 12  # frames' worth of pixels that may be searched for hidden parts, larger surfaces first
_STRAIN = 8.0  # beyond this, an open contour is closed by its chord; set on drawings
_REFUTED = 0.25  # the share of a completed piece that would be in view, over which it is not there; set on drawings
Outline = tuple[list[np.ndarray], list[np.ndarray]]


def complete_surfaces(
    contours: Contours, order: Order, joins: dict[int, int] | None, areas: np.ndarray, stuff: Sequence[int] = ()
) -> list[Outline]:
    """Each surface's rings and hidden contours.

    `joins` takes a vanishing side to the side with which it is paired. Without it, the shape prior completes all but the `stuff`.
    """
    owners = np.r_[order.surfaces, -1].astype(np.int32)
    visible, surface, across = owners[contours.nodes], owners[contours.region], owners[contours.across]
    by_surface = np.split(np.argsort(surface, kind="stable"), np.bincount(surface).cumsum()[:-1])
    outlines: dict[int, Outline] = {}
    spreading = _largest(stuff, areas, _MOST_STUFF) or _largest(_hindmost(visible, order), areas, _MOST_BACKDROPS)
    backdrops, work = _backdrops(visible, order, spreading), 0
    for index in np.argsort(-areas, kind="stable").tolist():
        sides, nearer = by_surface[index], order.in_front_of(index)
        sides = sides[across[sides] != index]
        owned, courses = sides[~nearer[across[sides]]], [contours.courses[side] for side in sides]
        if index in backdrops:
            outlines[index] = _outline(visible == index, backdrops[index], np.zeros(2))[0], []
        elif len(owned) == len(sides) or index in stuff or work > _WORK * visible.size:
            outlines[index] = rings_of(Border(0, 1, course) for course in courses)[1], []
        else:
            if joins is None:
                place = window_of(cv2.boundingRect(np.concatenate(courses).clip(0).astype(np.float32)), visible.shape)
                window, corner = visible[place], np.array([place[1].start, place[0].start])
                hidden = guess_hidden(window == index, nearer[window])
            else:
                loops = list(_loops(contours, owned.tolist(), joins))
                place, corner = window_around(courses + loops)
                window = visible[place]
                hidden = _unrefuted(fill(window.shape, [loop - corner for loop in loops]) & (window != index), nearer[window])
            outlines[index], work = _outline(window == index, hidden, corner), work + window.size
    return [outlines[index] for index in range(len(areas))]


def _hindmost(visible: np.ndarray, order: Order) -> list[int]:
    """The surfaces that reach the frame and hide nothing."""
    framed = np.unique(np.concatenate([visible[0], visible[-1], visible[:, 0], visible[:, -1]]))
    return np.setdiff1d(framed, [-1, *(relation.front - 1 for relation in order.occludes)]).tolist()


def _largest(surfaces: Sequence[int], areas: np.ndarray, count: int) -> list[int]:
    return [i for i in sorted(surfaces, key=lambda i: -areas[i])[:count] if areas[i] > _SMALLEST_BACKDROP * areas.sum()]


def _backdrops(visible: np.ndarray, order: Order, chosen: list[int]) -> dict[int, np.ndarray]:
    """The hidden pixels of surfaces with no contour to continue. Each goes to the closest that is known to lie behind it."""
    closest, owner = np.full(visible.shape, np.inf, np.float32), np.full(visible.shape, -1, np.int8)
    for slot, index in enumerate(chosen):
        distance = cv2.distanceTransform((visible != index).view(np.uint8), cv2.DIST_L2, 5) if len(chosen) > 1 else 0
        closer = order.in_front_of(index)[visible] & (distance < closest)
        np.copyto(closest, distance, where=closer)
        np.copyto(owner, slot, where=closer)
    return {index: owner == slot for slot, index in enumerate(chosen)}


def _loops(contours: Contours, owned: list[int], joins: dict[int, int]) -> Iterator[np.ndarray]:
    """The owned sides chained into rings. Terminators that the sampler left open are closed in pairs, the nearest first."""
    members = set(owned)
    after = {side: joins[side] for side in owned if joins.get(side) in members}
    free = members - set(after.values())
    after |= {side: then for side in owned if side not in after and (then := int(contours.following[side])) in free}
    closed = _nearest_pairs(contours, sorted(members - set(after)), sorted(members - set(after.values())))
    after |= closed
    while after:
        side, parts = next(iter(after)), []
        while side in after:
            then = after.pop(side)
            parts.append(contours.courses[side])
            if then != contours.following[side]:
                seen = np.r_[contours.region[[side, then]], contours.across[[side, then]]]
                path, strain = hidden_contour(contours.nodes, contours.tails[side], contours.heads[then], seen, contours.unit)
                parts += [path] if side not in closed or strain < _STRAIN else []
            side = then
        yield np.concatenate(parts)


def _unrefuted(added: np.ndarray, covered: np.ndarray) -> np.ndarray:
    """The `covered` part of what a completion adds, without the pieces that would plainly show if they were there."""
    _, pieces = cv2.connectedComponents(added.view(np.uint8), connectivity=4)
    shown = np.bincount(pieces.ravel(), ~covered.ravel()) > _REFUTED * np.bincount(pieces.ravel())
    return added & covered & ~shown[pieces]


def _nearest_pairs(contours: Contours, vanishing: list[int], emerging: list[int]) -> dict[int, int]:
    if len(vanishing) > _MOST_OPEN:
        return dict(zip(vanishing, emerging, strict=True))
    gaps = np.linalg.norm(contours.tails[vanishing, None, :2] - contours.heads[emerging, :2], axis=2)
    pairs = {}
    for _ in vanishing:
        row, column = divmod(int(gaps.argmin()), len(emerging))
        pairs[vanishing[row]] = emerging[column]
        gaps[row], gaps[:, column] = np.inf, np.inf
    return pairs


def _outline(visible: np.ndarray, hidden: np.ndarray, corner: np.ndarray) -> Outline:
    """Trace the two masks as one shape, without the hidden scraps that touch nothing visible."""
    count, parts = cv2.connectedComponents((visible | hidden).view(np.uint8), connectivity=4)
    if count > 2:
        hidden &= (np.bincount(parts[visible], minlength=count) > 0)[parts]
    borders = find_borders(visible * np.uint8(_VISIBLE) + hidden * np.uint8(_HIDDEN))
    borders = [Border(b.left, b.right, b.points + corner) for b in borders if min(b.left, b.right) <= 0 < max(b.left, b.right)]
    rings = rings_of(Border(min(b.left, 1), min(b.right, 1), b.points) for b in borders)[1]
    return rings, [b.points for b in borders if _HIDDEN in (b.left, b.right)]
