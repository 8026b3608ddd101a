"""Paths for one pen: few of them, in an order that wastes little travel."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np


def joined_and_ordered(lines: Sequence[np.ndarray], gap: float) -> list[list[np.ndarray]]:
    """Paths, each a run of lines that the pen draws without lifting.

    From the top left, the pen goes on to the nearest end of a line that is still to be drawn, and stays down if that is within
    `gap`. A new path first grows backwards too, so that it does not start in the middle of a run.
    """
    if not lines:
        return []
    ends = _Ends(lines)
    paths: list[list[np.ndarray]] = []
    place = np.zeros(2)
    while (first := ends.take_nearest(place, np.inf)) is not None:
        forwards = ends.follow(first, gap)
        backwards = ends.follow(first[::-1], gap)[1:]
        path = [line[::-1] for line in reversed(backwards)] + forwards
        if np.hypot(*(path[-1][-1] - place)) < np.hypot(*(path[0][0] - place)):
            path = [line[::-1] for line in reversed(path)]
        paths.append(path)
        place = path[-1][-1]
    return paths


class _Ends:
    """The two ends of each line that has not been drawn yet."""

    def __init__(self, lines: Sequence[np.ndarray]) -> None:
        self.lines = lines
        self.x, self.y = np.array([line[[0, -1]] for line in lines], float).reshape(-1, 2).T.copy()

    def take_nearest(self, place: np.ndarray, reach: float) -> np.ndarray | None:
        """The line with an end nearest to `place`, turned to start there."""
        squares = (self.x - place[0]) ** 2 + (self.y - place[1]) ** 2
        if not squares.min() < reach**2:
            return None
        index, is_last = divmod(int(squares.argmin()), 2)
        self.x[2 * index : 2 * index + 2] = np.inf
        return self.lines[index][::-1] if is_last else self.lines[index]

    def follow(self, line: np.ndarray, gap: float) -> list[np.ndarray]:
        run = [line]
        while (further := self.take_nearest(run[-1][-1], gap)) is not None:
            run.append(further)
        return run
