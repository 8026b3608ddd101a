"""The course of a hidden contour between two terminators, and its strain. The numbers were set on drawn scenes."""

from __future__ import annotations

import math

import numpy as np

from imparse.geometry.elastica import elastica, wrapped
from imparse.geometry.polylines import arc_lengths
from imparse.runtime.kernel import kernel

from .contours import CURVATURE, HEADING, RUN, STRAIGHT, X, Y

_CORNER = 0.5  # the slope of the linear part of (6.8): what a corner's turn costs for each radian
_STRAIGHT_RUN = 40  # units that two straight ends must have between them to be taken for a polygon's sides
_CONVERGING, _PARALLEL, _DIVERGING = 0.4, 2.7, 3.5  # the turns, in radians, from which straight sides count as such
_OVERSHOOT = 3  # units by which a corner may lie behind a terminator, whose place is no surer than that
_LOOK_AHEAD = 4  # units: the room for a square end stops so far short of the occluder's far side
_LONGEST_END, _MOST_ROOM = 3, 100  # the room that counts, in widths of the bar and in units
_CURVING = 1.5  # curvature in view explains a hidden turn up to so many times what it would make if it went on
_CONVEX_FREE = 0.7  # the share of a convex arc's bending that is free, since outlines must close
_CONCAVE_FREE = 0.8  # and of a concave one's, if the curvature in view explains it
_BENT_SIDES = 4  # bending counts so many times between straight sides
_STRAIGHTENING, _MOST_STRAIGHTENING = 0.5, 2.0  # for each radian of expected turn that the hidden part lacks, and in all
_CONCAVITY = 0.5  # for each radian of concave turn


@kernel
def node_at(nodes: np.ndarray, x: float, y: float) -> int:
    return nodes[min(max(int(y + 0.5), 0), nodes.shape[0] - 1), min(max(int(x + 0.5), 0), nodes.shape[1] - 1)]


@kernel
def in_view(node: int, seen: np.ndarray) -> bool:
    return node < 0 or node == seen[0] or node == seen[1] or node == seen[2] or node == seen[3]


@kernel
def _along(end: np.ndarray, distance: float) -> tuple[float, float]:
    return end[X] + distance * math.cos(end[HEADING]), end[Y] + distance * math.sin(end[HEADING])


@kernel
def hidden_contour(
    nodes: np.ndarray, tail: np.ndarray, head: np.ndarray, seen: np.ndarray, unit: float
) -> tuple[np.ndarray, float]:
    """The course of a contour from where it vanishes to where it emerges, and its strain.

    Straight sides run on to their corner, and parallel ones to a square end half way through the room that there is.
    Anything else is an elastica. `seen` holds the four regions that cannot hide it: its own two, and those that it borders.
    """
    chord = math.atan2(head[Y] - tail[Y], head[X] - tail[X])
    turn = wrapped(head[HEADING] - chord) - wrapped(tail[HEADING] - chord)
    straight = tail[STRAIGHT] > 0 and head[STRAIGHT] > 0 and tail[RUN] + head[RUN] > _STRAIGHT_RUN
    onward, back = _straight_runs(nodes, tail, head, turn, seen, unit)
    if straight and min(onward, back) > -_OVERSHOOT * unit:
        path = np.empty((4, 2))
        path[0, 0], path[0, 1] = tail[X], tail[Y]
        path[1, 0], path[1, 1] = _along(tail, onward)
        path[2, 0], path[2, 1] = _along(head, -back)
        path[3, 0], path[3, 1] = head[X], head[Y]
        return path, _CORNER * abs(turn) / 2
    path, bending = elastica(tail[X], tail[Y], tail[HEADING], head[X], head[Y], head[HEADING])
    expected = (tail[CURVATURE] + head[CURVATURE]) / 2 * arc_lengths(path)[-1] / unit
    return path, _strain(bending, turn, expected, straight)


@kernel
def _straight_runs(
    nodes: np.ndarray, tail: np.ndarray, head: np.ndarray, turn: float, seen: np.ndarray, unit: float
) -> tuple[float, float]:
    """How far each of two straight sides runs on behind the occluder; minus infinity if they neither meet nor end square."""
    x, y = head[X] - tail[X], head[Y] - tail[Y]
    cos, sin = math.cos(tail[HEADING]), math.sin(tail[HEADING])
    lead, width = x * cos + y * sin, y * cos - x * sin
    if _CONVERGING < turn < _PARALLEL:
        return (x * math.sin(head[HEADING]) - y * math.cos(head[HEADING])) / math.sin(turn), width / math.sin(turn)
    if not (_PARALLEL <= turn < _DIVERGING and width > 0):
        return -np.inf, -np.inf
    onward, back = max(lead, 0.0), max(-lead, 0.0)
    room = 0.0
    while room < min(_LONGEST_END * width, _MOST_ROOM * unit):
        reach = room + _LOOK_AHEAD * unit
        if in_view(node_at(nodes, *_along(tail, onward + reach)), seen):
            break
        if in_view(node_at(nodes, *_along(head, -back - reach)), seen):
            break
        room += unit
    return onward + room / 2, back + room / 2


@kernel
def _strain(bending: float, turn: float, expected: float, straight: bool) -> float:
    """An elastica's bending, less what the `expected` turn of the visible contour explains."""
    explained = min(max(_CURVING * expected * turn / (turn**2 + 1e-9), 0.0), 1.0)
    free = _CONVEX_FREE + (1 - _CONVEX_FREE) * explained if turn > 0 else _CONCAVE_FREE * explained
    surplus = max(bending - free * turn**2, 0.0) * (_BENT_SIDES if straight else 1)
    straightening = min(_STRAIGHTENING * max(abs(expected) - _CURVING * abs(turn), 0.0), _MOST_STRAIGHTENING)
    return surplus + straightening + _CONCAVITY * max(-turn, -expected, 0.0)
