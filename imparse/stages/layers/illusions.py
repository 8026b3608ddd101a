"""Proposals of illusory surfaces, as in Kanizsa's figure: notches in separate shapes that line up into one closed contour."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np

from imparse.geometry.elastica import elastica
from imparse.geometry.polylines import key_points

from .contours import Contours

_MOST_SHAPES = 60
_SHORTEST_LIP, _LONGEST_GAP = 8, 8  # in units, and in lengths of the lips that the gap joins
_MISALIGNMENT = 0.3  # radians


class _Notch(NamedTuple):
    shape: int
    ground: int
    points: np.ndarray
    """From one sharp convex corner to the next, with the shape on the right."""


class Illusion(NamedTuple):
    ground: int
    """The region that it is cut from."""
    ring: np.ndarray
    gaps: int


def propose_illusions(contours: Contours) -> list[Illusion]:
    islands = np.flatnonzero((contours.following == np.arange(len(contours.region))) & (contours.across >= 0))
    islands = islands[np.argsort(-contours.lengths[islands], kind="stable")[:_MOST_SHAPES]]
    notches = [notch for side in islands.tolist() for notch in _notches(contours, side)] if len(islands) > 2 else []
    after, illusions = _continuations(notches[: 4 * _MOST_SHAPES]), []
    while after:
        cycle = [next(iter(after))]
        while cycle[-1] in after:
            cycle.append(after.pop(cycle[-1]))
        cycle = cycle[cycle.index(cycle[-1]) : -1]
        if len({notches[i].shape for i in cycle}) > 2:
            illusions.append(Illusion(notches[cycle[0]].ground, _ring([notches[i].points for i in cycle]), len(cycle)))
    return [illusion for illusion in illusions if cv2.contourArea(illusion.ring.astype(np.float32), True) < 0]


def _notches(contours: Contours, side: int) -> list[_Notch]:
    """The concave stretches of an outline that have a sharp corner and a long lip at each end."""
    ring = contours.points[contours.starts[side] : contours.starts[side + 1]]
    places = ring @ [1, 1j]
    turns = np.angle((np.roll(places, -5) - places) * (places - np.roll(places, 5)).conj())
    corners = np.flatnonzero((turns > 0.9) & (turns >= np.max([np.roll(turns, k) for k in range(-4, 5)], 0)))
    notches = []
    for first, last in zip(corners, np.roll(corners, -1), strict=True):
        stretch = ring[(first + np.arange(2, (last - first) % len(ring) - 1)) % len(ring)]
        if len(stretch) > 2 * _SHORTEST_LIP and turns[(first + np.arange(5, len(stretch) - 1)) % len(ring)].sum() < -2.5:
            notches.append(_Notch(contours.region[side], contours.across[side], stretch))
    return notches


def _lip(points: np.ndarray) -> complex:
    """The first straight stretch of a notch, as a vector."""
    end = np.flatnonzero(key_points(np.ascontiguousarray(points), 0.04 * np.hypot(*np.ptp(points, axis=0)) + 0.7))[1]
    return complex(*(points[max(int(0.85 * end), 1)] - points[0]))


def _continuations(notches: list[_Notch]) -> dict[int, int]:
    """For each notch, the nearest one that its last lip points at, and that points back."""
    if not notches:
        return {}
    entries, exits = (np.array([complex(*notch.points[end]) for notch in notches]) for end in (0, -1))
    inward, outward = np.array([_lip(n.points) for n in notches]), -np.array([_lip(n.points[::-1]) for n in notches])
    shapes, grounds = np.array([notch[:2] for notch in notches]).T
    chords = entries - exits[:, None]
    astray = np.maximum(abs(np.angle(outward[:, None] * chords.conj())), abs(np.angle(inward * chords.conj())))
    fit = (astray < _MISALIGNMENT) & (abs(chords) < _LONGEST_GAP * np.minimum(abs(outward)[:, None], abs(inward)))
    gaps = np.where(fit & (shapes[:, None] != shapes) & (grounds[:, None] == grounds), abs(chords), np.inf)
    return {i: int(gaps[i].argmin()) for i in range(len(notches)) if np.isfinite(gaps[i].min())}


def _ring(notches: list[np.ndarray]) -> np.ndarray:
    parts = []
    for notch, then in zip(notches, notches[1:] + notches[:1], strict=True):
        leaving, arriving = float(np.angle(-_lip(notch[::-1]))), float(np.angle(_lip(then)))
        (x, y), (to_x, to_y) = notch[-1], then[0]
        parts += [notch, elastica(x, y, leaving, to_x, to_y, arriving)[0]]
    return np.concatenate(parts)
